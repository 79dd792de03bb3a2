"""Results to figures, pages and the workbook. Computes no statistics.

`figures` draws. `content` chooses the figures and tables of a result and words their legends.
`fit_page` and `pages` put that content into the templates, and `saving` writes the files.
"""

import lazy_loader

# `ms.plot` is looked up here, and must not cost `predict` the import of Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plot"])
