"""Speed beside the peers (``python -m bench``) and held-out accuracy (``bench.accuracy``)."""
