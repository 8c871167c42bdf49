"""Measures of how good estimates are.

Each takes ``(actual, estimate)``; signed ones are positive for overestimates. With 1-D arrays
they can also be called inside ``@numba.njit`` functions.
"""

from . import absolute, relative, scoring, signs, summaries
from ._compiled_use import announce_to_compiler
from ._measure import DEFAULT_MEASURES, Measure, get_measure, measure_names
from .absolute import *  # noqa: F403
from .relative import *  # noqa: F403
from .scoring import *  # noqa: F403
from .signs import *  # noqa: F403
from .summaries import *  # noqa: F403

__all__ = ["DEFAULT_MEASURES", "Measure", "get_measure", "measure_names"]
__all__ += absolute.__all__
__all__ += relative.__all__
__all__ += scoring.__all__
__all__ += signs.__all__
__all__ += summaries.__all__

announce_to_compiler()
