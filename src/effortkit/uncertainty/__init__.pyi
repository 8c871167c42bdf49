from .conformal import Conformal as Conformal
from .backtesting import Backtest as Backtest
from .backtesting import backtest as backtest
from .totals import Total as Total
from .track_record import TrackRecord as TrackRecord
from .entropy_error import EntropyErrorModel as EntropyErrorModel
from .entropy_evaluation import EntropyEvaluation as EntropyEvaluation
