from ._cross_validation import evaluate as evaluate
from ._evaluation import Evaluation as Evaluation
from .held_out import leave_one_out as leave_one_out
