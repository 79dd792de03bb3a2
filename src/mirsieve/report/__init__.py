"""Results to figures and pages. Computes no statistics."""

import lazy_loader

# `ms.plot` is looked up here, and must not cost `predict` the import of Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plot"])
