from ._intervals import Interval as Interval
from ._ranking import holm as holm
from .bootstrapping import Intervals as Intervals
from .bootstrapping import bootstrap as bootstrap
from .comparison import Comparison as Comparison
from .comparison import Pair as Pair
from .comparison import compare as compare
