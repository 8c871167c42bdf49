"""What a team's estimates say about the team, after Jorgensen's critique of accuracy measures."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
