"""Turn micrographs into measured objects and phases."""

import lazy_loader

__version__ = "0.1.0"

# The names come from __init__.pyi and load on first use, which keeps this import instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
