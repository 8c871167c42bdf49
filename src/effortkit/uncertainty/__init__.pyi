from .conformal import Conformal as Conformal
from .backtesting import Backtest as Backtest
from .backtesting import backtest as backtest
from .totals import Total as Total
from .track_record import TrackRecord as TrackRecord
