"""Extractive question answering with attention that can be seen, edited and tested."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported when it is first used, so that the
# command line can print its help without waiting for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
