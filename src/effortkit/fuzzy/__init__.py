"""Fuzzy sets, c-means, partitions fitted by a genetic algorithm, entropy and Mamdani inference."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
