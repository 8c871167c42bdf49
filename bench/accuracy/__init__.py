"""Held-out figures. ``python -m bench.accuracy.NAME`` prints a table of the docs."""
