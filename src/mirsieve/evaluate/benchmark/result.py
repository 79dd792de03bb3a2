"""What `benchmark` returns, with its tables and its methods paragraph."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import plain
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.wording import closest, counted
from mirsieve.evaluate.benchmark.scorecard import NotScored, Scorecard
from mirsieve.evaluate.benchmark.summary import AcrossCohorts, Difference, Summary, transformed
from mirsieve.evaluate.benchmark.verdict import benchmark_verdict
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.evaluation import flat_tables
from mirsieve.evaluate.methods import Provenance
from mirsieve.evaluate.random_signatures import N_RANDOM
from mirsieve.evaluate.signatures import FOLDS, REPEATS
from mirsieve.outcomes.calibration import Measure
from mirsieve.panel import Panel
from mirsieve.panel.signature import Signature
from mirsieve.study.cohort import Cohort

POOLED = "(pooled)"  # in place of a cohort's name


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """Panels and signatures, each in every cohort.

    Attributes
    ----------
    verdict : Verdict
        Its ``status`` is holds, inconclusive or no evidence.
    table : DataFrame
        A row per ``signature`` and ``cohort``: its ``estimate`` (an AUC, a C-index or R squared)
        from ``low`` to ``high``, ``random_p``, and whether it is ``pooled``.
    pooled : DataFrame
        A row per ``signature``: its random-effects ``estimate``, ``low`` and ``high``,
        ``prediction_low`` and ``prediction_high`` for a new cohort, ``i2`` (from 0 to 1) and its
        ``conclusion``.
    differences : DataFrame
        Each signature less the ``reference`` on the same patients, by cohort and pooled.
    added_value : DataFrame
        What each adds to the ``covariates`` in each cohort; empty if none were named.
    signatures : mapping of str to Panel or Signature
        What was understood, by name.
    cohorts : mapping of str to Cohort
    results : mapping of str to AcrossCohorts
        For each signature, the judged predictions in each cohort.
    reference : str
        The signature that the others are compared with.
    covariates : tuple of str
    measure : Measure
        What the estimates are.
    warnings : tuple of str
    provenance : Provenance
    """

    signatures: Mapping[str, Panel | Signature]
    cohorts: Mapping[str, Cohort]
    results: Mapping[str, AcrossCohorts]
    reference: str
    paired: tuple[Difference, ...]
    covariates: tuple[str, ...]
    measure: Measure
    warnings: tuple[str, ...]
    provenance: Provenance

    @property
    def cohort(self) -> Cohort:
        """The first of the cohorts."""
        return next(iter(self.cohorts.values()))

    @cached_property
    def verdict(self) -> Verdict[str]:
        """What the figures come to."""
        signatures, reference = list(self.results.values()), self.results[self.reference]
        return benchmark_verdict(signatures, reference, self.paired, self.measure, self.covariates)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each signature in each cohort."""
        return pd.DataFrame(
            {"signature": name, "cohort": cohort, **_cell(result, across.set_aside.get(cohort))}
            for name, across in self.results.items()
            for cohort, result in across.results.items()
        )

    @cached_property
    def pooled(self) -> pd.DataFrame:
        """Each signature over the cohorts that it was not derived from."""
        return pd.DataFrame(
            {
                "signature": name,
                **_summary_columns(across.summary),
                "n_cohorts": len(across.independent),
                "n_above_chance": across.n_above_chance,
                "n_beats_random": across.n_beats_random,
                "conclusion": across.conclusion,
            }
            for name, across in self.results.items()
        )

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each signature less the reference."""
        rows = [row for difference in self.paired for row in _difference_rows(difference)]
        return pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)

    def difference(self, signature: str, against: str) -> pd.DataFrame:
        """Compare any two on the same patients.

        Parameters
        ----------
        signature, against : str
            Their names. The second's figure is subtracted from the first's.

        Returns
        -------
        DataFrame
            As ``differences``.

        Raises
        ------
        InputError
            If there is no signature of such a name.
        """
        for name in (signature, against):
            if name not in self.results:
                raise InputError(f"There is no signature {name!r}. {closest(name, self.results)}")
        difference = Difference.of(self.results[signature], self.results[against])
        return pd.DataFrame(_difference_rows(difference), columns=_DIFFERENCE_COLUMNS)

    @cached_property
    def added_value(self) -> pd.DataFrame:
        """The score's adjusted effect per standard deviation, its test, and the gain."""
        return pd.DataFrame(
            {
                "signature": name,
                "cohort": cohort,
                "covariates": ", ".join(card.covariates),
                "n_patients": card.added.n_patients,
                **_limits(card.added.effect, "effect", "effect_"),
                "p_value": card.added.p_value,
                "adds": card.added.adds,
                **_limits(card.gain, "gain", "gain_"),
                "note": card.added.reason,
            }
            for name, across in self.results.items()
            for cohort, card in across.scored.items()
            if card.added is not None
        )

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every score that was judged, with its ``signature`` and ``cohort``."""
        tables = {
            (name, cohort): card.predictions
            for name, across in self.results.items()
            for cohort, card in across.scored.items()
        }
        stacked = pd.concat(tables, names=["signature", "cohort", None])
        return stacked.reset_index(level=[0, 1]).reset_index(drop=True)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, written from this run."""
        cards = [card for across in self.results.values() for card in across.scored.values()]
        scorings = {card.account.scoring for card in cards}
        scale = "the logit scale"
        if self.measure.key == "r2":
            scale = "Fisher's z of the score's correlation with the quantity"
        sentences = [
            f"With mirsieve {self.provenance.versions['mirsieve']}, we judged "
            f"{counted(len(self.results), 'signature')} in {counted(len(self.cohorts), 'cohort')} "
            f"by the {self.measure.name}"
            f"{' of the best rising line through the scores' if self.measure.key == 'r2' else ''}, "
            "with 95% intervals and the patient as the independent unit.",
            *(sentence for scoring, sentence in _SCORINGS.items() if scoring in scorings),
            f"In each cohort, each was set against {N_RANDOM:,} random signatures of its size, "
            "each member drawn from about 50 miRNAs of like abundance. These were given its own "
            "weights or, where it was judged out of fold, ridge weights learned in the same folds.",
        ]
        if self.paired:
            sentences.append("Differences between signatures were paired by patient.")
        if self.covariates:
            sentences.append(
                "Added value was judged by a score test of the signature's score in "
                f"{cards[0].outcome.terms.regression} on the clinical variables, with a robust "
                "variance, and its size by the cross-validated change in accuracy."
            )
        if len(self.cohorts) > 1:
            sentences.append(
                f"Cohorts were pooled by a random-effects model on {scale}, with REML and the "
                "Hartung-Knapp interval, its variance not allowed below the usual one. Prediction "
                "intervals have two degrees of freedom fewer than there are cohorts. Cohorts from "
                "which a signature is known to be derived, or which lack most of its weight, were "
                "not pooled."
            )
        return " ".join([*sentences, "Nothing was adjusted for multiple comparisons."])

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table worth a file, by name."""
        return flat_tables(
            {
                "benchmark": self.table,
                "pooled": self.pooled,
                "differences": self.differences,
                "added_value": self.added_value,
            }
        )

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        summary = {
            "measure": self.measure.key,
            "verdict": self.verdict,
            "signatures": [
                model.identity() | {"name": name} for name, model in self.signatures.items()
            ],
            "cohorts": {name: cohort.in_brief() for name, cohort in self.cohorts.items()},
            "reference": self.reference,
            **{name: table.to_dict("records") for name, table in self.tables().items()},
            "warnings": self.warnings,
            "methods": self.methods,
            "provenance": self.provenance,
        }
        return {key: plain(value) for key, value in summary.items()}

    def __repr__(self) -> str:
        return (
            f"<Benchmark: {counted(len(self.results), 'signature')} in "
            f"{counted(len(self.cohorts), 'cohort')}. {self.verdict.headline}>"
        )

    def _repr_html_(self) -> str:
        headline, sentences = self.verdict.headline, " ".join(self.verdict.sentences)
        table = self.pooled.to_html(index=False, float_format="{:.2f}".format, na_rep="")
        return f"<p><b>{escape(headline)}</b> {escape(sentences)}</p>{table}"


_SCORINGS = {
    "as published": "Published weights were not refitted, and absent miRNAs were left out.",
    "cross-validated": (
        f"Signatures of names alone were given ridge weights in {FOLDS}-fold cross-validation, "
        f"repeated {REPEATS} times, in each cohort."
    ),
    "locked": "Locked panels scored only patients who were not recognised as having trained them.",
    "out of fold": "In its own cohort, a panel was judged by its out-of-fold predictions.",
}
_DIFFERENCE_COLUMNS = ["signature", "against", "cohort", "estimate", "low", "high", "n_patients"]


def _limits(estimate: Estimate, name: str = "estimate", prefix: str = "") -> dict[str, float]:
    return {name: estimate.value, f"{prefix}low": estimate.low, f"{prefix}high": estimate.high}


def _summary_columns(summary: Summary) -> dict[str, float]:
    low, high = summary.prediction.limits
    prediction = {"prediction_low": low, "prediction_high": high}
    return {**_limits(summary.estimate), **prediction, "i2": summary.i2}


def _cell(result: Scorecard | NotScored, set_aside: str | None) -> dict[str, object]:
    """A row of the table. ``transformed`` and its error are what is pooled."""
    if isinstance(result, NotScored):
        blank = {"random_p": math.nan, "n_patients": 0, "scoring": "not scored", "pooled": False}
        return {**_limits(UNKNOWN), **blank, "note": result.reason}
    account, random = result.account, result.among_random.random
    value, error = transformed(result)
    why = [f"Not pooled: {set_aside}."] if set_aside else []
    return {
        **_limits(result.figure),
        "random_p": result.among_random.p,
        "n_patients": result.n_patients,
        "scoring": account.scoring,
        "pooled": set_aside is None,
        "random_median": float(np.median(random)) if len(random) else math.nan,
        "absent": ", ".join(account.absent),
        "absent_share": account.absent_share,
        "within_batches": result.within_batches,
        "transformed": value,
        "transformed_error": error,
        "note": " ".join([*why, *account.sentences]),
    }


def _difference_rows(difference: Difference) -> list[dict[str, object]]:
    gaps, n_patients = dict(difference.by_cohort), dict(difference.n_patients)
    if len(difference.independent) > 1:
        gaps[POOLED] = difference.summary.estimate
        n_patients[POOLED] = sum(n_patients[name] for name in difference.independent)
    names = {"signature": difference.signature, "against": difference.against}
    return [
        {**names, "cohort": cohort, **_limits(gap), "n_patients": n_patients[cohort]}
        for cohort, gap in gaps.items()
    ]
