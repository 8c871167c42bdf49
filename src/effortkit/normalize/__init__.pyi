from .johnson import JohnsonSB as JohnsonSB
from .johnson import johnson_sb as johnson_sb
from .normality import MardiaTest as MardiaTest
from .normality import PearsonTest as PearsonTest
from .normality import mardia_test as mardia_test
from .normality import pearson_test as pearson_test
from .outliers import Outliers as Outliers
from .outliers import mahalanobis_outliers as mahalanobis_outliers
