from .backtesting import Backtest as Backtest
from .backtesting import backtest as backtest
from .conformal import Conformal as Conformal
from .entropy_error import EntropyErrorModel as EntropyErrorModel
from .entropy_evaluation import EntropyEvaluation as EntropyEvaluation
from .totals import Total as Total
from .track_record import TrackRecord as TrackRecord
