"""Measure, make and calibrate software effort estimates.

Public names are listed in ``__init__.pyi`` and load on first use.
"""

import lazy_loader

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    # Keep what was loaded: a lazy look-up costs more than a measure of 30 projects.
    value = globals()[name] = _load(name)
    return value
