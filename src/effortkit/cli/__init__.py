"""The command line."""

from ._group import main

__all__ = ["main"]
