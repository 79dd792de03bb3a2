"""What `validate` returns."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import with_interval
from mirsieve.evaluate.locked import ExternalTest
from mirsieve.evaluate.record import flat_tables
from mirsieve.evaluate.results.checked import Checked


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult(Checked):
    """How a locked panel did on another cohort, and every check of that.

    Attributes
    ----------
    verdict
        Its ``status`` is holds, weaker, inconclusive or fails.
    performance
        On another platform it holds only what the order of the scores decides.
    standardised
        Whether those figures are of markers that were restandardised within this cohort, since
        the panel's equation could not be applied as it is.
    markers
        A row per marker: its proper ``name``, what it was ``measured_as`` and by which ``match``,
        its ``weight_share``, its ``development_effect``, its ``effect`` here with ``low`` and
        ``high``, and whether the direction ``agrees``. An effect is the mean in the group ``of``
        less that in the group ``against``, in standard deviations.
    development_table
        As ``cohort_table``, of the development cohort. It is None without the results folder.
    """

    test: ExternalTest
    standardised: bool
    markers: pd.DataFrame
    development_table: pd.DataFrame | None

    @property
    def external(self) -> bool | None:
        """Whether none of these patients trained the panel; None if that could not be checked."""
        return self.test.external

    @property
    def development(self) -> Estimate:
        """The cross-validated figure that the panel came with."""
        return self.panel.development_figure

    def figures(self) -> dict[str, object]:
        """Those that a labelled prediction has, and the development figure."""
        development = self.development if self.development.known else None
        return self.test.figures() | {"development": development, "standardised": self.standardised}

    def tables(self) -> dict[str, pd.DataFrame]:
        """With the markers and the development cohort."""
        tables = {"markers": self.markers, "development_cohort": self.development_table}
        return super().tables() | flat_tables(tables)

    def __repr__(self) -> str:
        figure = with_interval(self.performance.headline, named=False)
        return f"<ValidationResult: {self.verdict.status}; {self.outcome.measure.name} {figure}>"
