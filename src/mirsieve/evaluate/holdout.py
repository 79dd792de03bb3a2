"""Patients set aside before anything is learned, and scored once."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

import numpy as np

from mirsieve.core.errors import InputError, mention
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.samples import parse_rules
from mirsieve.core.wording import closest
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.locked import LockedTest
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.scoring import score_cohort
from mirsieve.search.dataset import encode_patients
from mirsieve.search.splits import FEWEST_PATIENTS, holdout_rows
from mirsieve.study.cells.columns import column_or_pattern, distinct, known_values, text_keys
from mirsieve.study.cohort import Cohort

_FORM = 'a share between 0 and 1, such as `holdout=0.2`, or as `holdout="COLUMN=VALUE"`'


@dataclass(frozen=True, eq=False)
class SetAside:
    """The part of a cohort that is kept for testing."""

    cohort: Cohort
    rule: str  # how they were chosen, in words: "20% of the patients, chosen at random"
    n_dropped: int  # samples left out of training since their patient is held out


@dataclass(frozen=True, eq=False, repr=False)
class Holdout(Judged):
    """The final panel on patients that played no part in finding it."""

    rule: str  # as in `SetAside`
    n_dropped: int
    n_unscored: int  # samples set aside in which too little was measured to score them

    def fails(self, cross_validated: Estimate) -> bool:
        """Whether its interval lies wholly below the cross-validated one."""
        return self.performance.headline.high < cross_validated.low


def set_aside(cohort: Cohort, holdout: float | str, seed: int) -> tuple[Cohort, SetAside]:
    """Split into the samples to learn from and the rest, with no patient on both sides."""
    by_column = isinstance(holdout, str) and "=" in holdout
    train, aside = (
        _by_column(cohort, str(holdout)) if by_column else _by_share(cohort, holdout, seed)
    )
    if train.expression.empty:
        raise InputError(f"{mention('holdout', holdout)} leaves nobody to learn from.")
    try:
        outcome_of(train).require(encode_patients(train), FEWEST_PATIENTS)
    except InputError as error:
        raise InputError(
            f"{mention('holdout', holdout)} leaves too few to learn from, as a patient with any "
            f"sample held out is not trained on. Hold out a smaller part, or none. {error}"
        ) from error
    return train, aside


def _by_share(cohort: Cohort, holdout: float | str, seed: int) -> tuple[Cohort, SetAside]:
    try:
        fraction = float(holdout) if isinstance(holdout, str | Real) else np.nan
    except ValueError:
        fraction = np.nan
    if not 0 < fraction < 1:
        raise InputError(f"Cannot hold out {holdout!r}. Write it as {_FORM}.")
    aside = holdout_rows(outcome_of(cohort).strata, encode_patients(cohort), fraction, seed)
    rule = f"{100 * fraction:.3g}% of the patients, chosen at random"
    return cohort.take(~aside), SetAside(cohort.take(aside), rule, 0)


def _by_column(cohort: Cohort, rule: str) -> tuple[Cohort, SetAside]:
    ((spec, wanted),) = parse_rules(rule, _FORM)
    ids = cohort.expression.index.tolist()
    values, column = column_or_pattern(spec, ids, cohort.sheet, "The sample sheet", "holdout")
    keys, absent = known_values(wanted, values)
    if absent:
        raise InputError(
            f"`holdout=`: no sample has {absent[0]!r} in {spec!r}. "
            f"{closest(absent[0], sorted(distinct(values)))}"
        )
    aside = np.array([key in keys for key in text_keys(values)])
    shared = cohort.patients.isin(cohort.patients[aside]).to_numpy()
    words = f"those whose {column or spec} is {' or '.join(map(str.strip, wanted))}"
    return cohort.take(~shared), SetAside(cohort.take(aside), words, int((shared & ~aside).sum()))


def score_holdout(part: SetAside, panel: Panel, seed: int) -> Holdout:
    """Score the part as `predict` would, within its batches where they allow it."""
    scored = score_cohort(panel, part.cohort)
    test = LockedTest.of(panel, part.cohort, scored, seed)
    n_unscored = int((~scored.has_score).sum())
    return Holdout(**test.record(), rule=part.rule, n_dropped=part.n_dropped, n_unscored=n_unscored)
