"""A study: what its file says, and reading its cohorts as it says. Nothing here guesses.

`reading.read_cohort` passes through the sub-packages in this order: ``files`` (paths to grids of
``cells``), ``tables``, ``values``, ``samples`` and ``outcomes``. It then runs the ``audit``.
"""
