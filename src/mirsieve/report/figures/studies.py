"""Forest plots of stacked studies: each one's estimate above that of all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.report.figures.canvas import Chart, styled
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.formatting import area, display_names, heading

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.rank_result import RankResult

_MOST_ROWS = 16  # of a ranking's plot, which then is about as tall as the volcano
_ONE_STUDY = "This plot needs several studies. List them as the cohorts of a study file."


@styled()
def each_study(result: Result, *, ax: Axes | None = None) -> Chart:
    """A fit's headline figure in each of its studies, and in all."""
    if (check := result.check("studies")) is None:
        raise InputError(_ONE_STUDY)
    table, measure = check.tables["studies"], result.outcome.measure
    estimates = (Estimate(*row) for row in table[["value", "low", "high"]].to_numpy())
    rows = list(map(Row, table["study"], estimates))
    rows.append(Row("All studies", result.performance.headline, strong=True))
    return forest(rows, heading(measure.name), reference=measure.chance, write=area, ax=ax)


@styled()
def effects_by_study(result: RankResult, *, ax: Axes | None = None) -> Chart:
    """The effects of the top miRNAs in each study that tested them, and pooled."""
    if (by_study := result.by_study) is None:
        raise InputError(_ONE_STUDY)
    figures, rows = [result.effect, "low", "high"], []
    mirnas = list(result.table.index[: max(_MOST_ROWS // (by_study["study"].nunique() + 2), 1)])
    for mirna, name in zip(mirnas, display_names(result.cohort, mirnas), strict=True):
        of_mirna = by_study.loc[by_study["mirna"] == mirna, ["study", *figures]]
        rows.append(Row(name))
        for study, *numbers in of_mirna.itertuples(index=False):
            rows.append(Row(study, Estimate(*numbers)))
        if len(of_mirna) > 1:
            pooled = result.table[figures].loc[mirna].to_numpy()
            rows.append(Row("Pooled", Estimate(*pooled), strong=True))
    is_ratio = result.effect == "hazard_ratio"
    return forest(rows, result.effect_title, reference=float(is_ratio), log=is_ratio, ax=ax)
