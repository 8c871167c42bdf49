from ._base import EffortRegressor as EffortRegressor
