from ._base import EffortRegressor as EffortRegressor
from .analogy import Analogy as Analogy
from .atlm import ATLM as ATLM
from .lp4ee import LP4EE as LP4EE
