"""How far to trust a score: bootstrap intervals, comparison of rivals, and simulation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
