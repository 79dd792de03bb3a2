"""Applying a saved panel to new samples and, given their outcome, judging it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask, plain
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.keywords import LoadKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import SignatureScale
from mirsieve.core.wording import counted, listed
from mirsieve.loading import described
from mirsieve.panel import Panel
from mirsieve.panel.clinical import read_clinical
from mirsieve.panel.notes import Note, Noted, track_record_notes
from mirsieve.panel.scoring import Scored, score_cohort
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_scoring import Levels, apply_signature
from mirsieve.panel.signature_sources import SignatureSource
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs
from mirsieve.workflows.new_samples import (
    NameMap,
    load_for,
    load_for_signature,
    name_map,
    panel_or_signature,
)

if TYPE_CHECKING:
    from mirsieve.evaluate.locked import ExternalTest
    from mirsieve.evaluate.signatures import SignatureTest
    from mirsieve.outcomes.base import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Noted):
    """What a panel or a signature says of new samples.

    Attributes
    ----------
    panel : Panel or Signature
    cohort : Cohort
        Every sample that was read.
    headline : str
        The samples scored and the tally of their calls, in a sentence.
    table : DataFrame
        As `Panel.predict` returns it, with the outcome where one was named.
    labelled : Cohort or None
        The samples whose outcome is known, if one was named.
    n_in_training : int or None
        The samples that are known to have trained the panel; None if the table cannot show it.
    """

    panel: Panel | Signature
    cohort: Cohort
    labelled: Cohort | None
    table: pd.DataFrame
    headline: str
    test: ExternalTest | SignatureTest | None
    n_in_training: int | None

    @property
    def performance(self) -> Evaluation | None:
        """Every metric, if the samples have an outcome and differ in it."""
        return self.test.performance if self.test else None

    @property
    def n_judged(self) -> int:
        """The samples behind ``performance``."""
        return len(self.test.rows) if self.test else 0

    @property
    def external(self) -> bool | None:
        """Whether none of their patients trained the panel; None if that is not known."""
        return self.test.external if self.test else None

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: the panel, the notes and any measure of it."""
        summary: dict[str, object] = {"panel": self.panel.identity(), "n_samples": len(self.table)}
        summary |= self.test.figures() if self.test else {}
        summary |= {"n_in_training": self.n_in_training, "notes": self.notes}
        return {key: plain(value) for key, value in summary.items()}

    def __repr__(self) -> str:
        judged = ""
        if test := self.test:
            judged = f", {test.outcome.measure.name} {test.performance.headline.value:.2f}"
        return f"<Prediction: {counted(len(self.table), 'sample')}{judged}>"


@takes(LoadOptions)
def predict(
    panel: Panel | SignatureSource,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    signature_scale: SignatureScale | None = None,
    **options: Unpack[LoadKeywords],
) -> Prediction:
    """Score every sample alone and, given their outcome, measure the panel on them.

    Samples unlike the training data get a score but no call. Patients who trained the panel are
    scored but left out of the measurement, unless nobody else is left. A signature gives scores
    and no calls; if it standardises its miRNAs, it does so among the samples given.

    Parameters
    ----------
    panel : Panel, Signature, str, path or DataFrame
        A panel, its file, or the folder that holds it; or one signature that has weights.
    expression : str, path, DataFrame, list of these, or Cohort
        The new samples' values.
    samples : str, path, DataFrame or list of these, optional
        A sample sheet, for the outcome or for the panel's clinical variables.
    names : dict, str or path, optional
        A map from the table's miRNA names to the panel's, or a table of those two columns.
    signature_scale : {"log2", "log10", "ln", "linear", "ct", "standardised"}, optional
        What a signature's weights multiply, if it does not say so itself.
    **options

    Returns
    -------
    Prediction
        A row for each sample, what needs attention, and any measure of the panel.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open.
    InputError
        If the panel cannot be read, or the table lacks miRNAs that it needs.

    Examples
    --------
    >>> from mirsieve import PanelClassifier
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_mirnas=60, effect=3.0)
    >>> study, new = truth.draw((20, 20)), truth.draw((2, 1), seed=1)
    >>> panel = PanelClassifier().fit(study.counts, study.sheet["diagnosis"]).panel_
    >>> predict(panel, new.counts).headline
    'Scored 3 samples: 2 normal and 1 tumour.'
    """
    panel = panel_or_signature(panel, signature_scale)
    if isinstance(panel, Signature):
        return _predict_signature(panel, expression, samples, names, options)
    pairs = name_map(panel, names, options.get("aliases"))
    cohort, labelled = load_for(panel, expression, samples, pairs, options)
    scored = score_cohort(panel, cohort, pairs)
    table, test = scored.table, None
    remarks = [*track_record_notes(panel), *_scoring_notes(panel, scored)]
    n_seen = None if scored.seen is None else int(scored.seen.sum())
    if problem := read_clinical(panel, cohort).problem:
        remarks.append(Note(f"No calls were made, and the scores are wrong: {problem}", warns=True))
    elif labelled is not None:
        # This loads compiled code, which scoring alone does without.
        from mirsieve.evaluate import locked
        from mirsieve.outcomes.survival.prognosis import time_unit_note

        with_outcome = scored.of_samples(labelled.expression.index)
        table = table.join(locked.known_columns(labelled))
        if locked.can_be_judged(labelled, with_outcome.has_score):
            test = locked.external_test(panel, labelled, with_outcome, seed=0)
            if test.overlap.is_sure:
                n_seen = max(n_seen or 0, int(test.overlap.sure.sum()))
        remarks += _test_notes(test, with_outcome.table.isna().any(axis=1).to_numpy())
        if other_unit := time_unit_note(panel.calibration, labelled):
            remarks.append(Note(other_unit, warns=True))
    return Prediction(
        tuple(remarks), panel, cohort, labelled, table, _headline(scored), test, n_seen
    )


def _predict_signature(
    signature: Signature,
    expression: Inputs | Cohort,
    samples: Inputs | None,
    names: NameMap | None,
    options: Mapping[str, Any],
) -> Prediction:
    """A signature's score of every sample, judged among those whose outcome is known."""
    if signature.weights is None:
        only = mention("only", ",".join(signature.mirnas))
        raise InputError(
            "The signature gives names alone, and without weights there is no score. Test it with "
            f"`validate`, or fit weights with `fit` and {only}."
        )
    cohort = load_for_signature(signature, expression, samples, names, options, with_outcome=False)
    applied = apply_signature(signature, Levels.of(cohort))
    table = pd.DataFrame({"score": applied.scores}, cohort.expression.index.rename("sample"))
    remarks = [
        Note(applied.reading_in_words()),
        Note(applied.absent_in_words(), warns=True),
        Note(applied.matches_in_words()),
        Note("A signature has no threshold here, so scores only order the samples of this table."),
    ]
    labelled, test = None, None
    if _has_outcome(expression, samples, options):
        # This loads compiled code, which scoring alone does without.
        from mirsieve.evaluate import locked, signatures

        labelled = load_for_signature(signature, expression, samples, names, options)
        scores = table["score"][labelled.expression.index].to_numpy()
        table = table.join(locked.known_columns(labelled))
        if locked.can_be_judged(labelled, np.isfinite(scores)):
            test = signatures.scores_test(scores, labelled, seed=0)
            samples_judged = counted(len(scores), "labelled sample")
            remarks.append(Note(f"On {samples_judged}, the {test.headline_in_words()}."))
        else:
            remarks += _test_notes(None, np.zeros(0, bool))
    headline = f"Scored {counted(len(table), 'sample')}, but made no calls."
    notes = tuple(note for note in remarks if note.text)
    return Prediction(notes, signature, cohort, labelled, table, headline, test, None)


def _has_outcome(
    expression: Inputs | Cohort, samples: Inputs | None, options: Mapping[str, Any]
) -> bool:
    if isinstance(expression, Cohort):
        return expression.labels is not None or expression.numeric is not None
    return bool(described(expression, samples, options)[1].outcome_columns)


def _headline(scored: Scored) -> str:
    """How many samples were scored, with a tally of the calls (the first column of text)."""
    table = scored.table
    line = f"Scored {counted(len(table), 'sample')}"
    if (n_scored := int(scored.has_score.sum())) < len(table):
        line = f"Scored {n_scored:,} of {counted(len(table), 'sample')}"
    if not scored.calibrated:
        return f"{line}, but made no calls."
    calls = table.drop(columns="flag").select_dtypes(exclude="number")
    if calls.empty:
        return f"{line}."
    column = calls.iloc[:, 0]
    tally = [f"{count:,} {name}" for name, count in column.value_counts().sort_index().items()]
    if n_withheld := n_scored - column.count():
        tally.append(f"{n_withheld:,} without a call")
    if not tally:
        return f"{line}."
    if column.name != "predicted":
        line += f". By {str(column.name).replace('_', ' ')}"
    return f"{line}: {listed(tally, 12)}."


def _scoring_notes(panel: Panel, scored: Scored) -> Iterator[Note]:
    """Notes on absent miRNAs, another platform, flagged samples and samples seen in training."""
    table = scored.table
    if scored.n_filled:
        yield Note(
            f"The table lacks {scored.n_filled:,} of the {len(panel.normaliser.over):,} miRNAs "
            "that samples are normalised over. They were given their typical levels."
        )
    if scored.other_platform:
        yield Note(
            f"The table counts as another platform, since {scored.other_platform}. Scores may keep "
            "their order, but the threshold does not carry over. For calls, recalibrate the panel "
            "on labelled samples from this platform.",
            warns=True,
        )
    elif n_flagged := int(scored.has_warning.sum()):
        yield Note(f"Doubtful: {counted(n_flagged, 'sample')}. See the column 'flag'.", warns=True)
    if scored.seen is not None and (n_seen := int(scored.seen.sum())):
        yield Note(f"Used in training the panel: {n_seen:,} of {counted(len(table), 'sample')}.")


def _test_notes(test: ExternalTest | None, is_withheld: Mask) -> Iterator[Note]:
    """Notes on how the panel did on the labelled samples, and how far that can be trusted."""
    if test is None:
        yield Note(
            "The panel cannot be measured here: the samples all have one outcome.", warns=True
        )
        return
    batches = test.cohort.batches
    line = f"On {counted(len(test.rows), 'labelled sample')}, the {test.headline_in_words()}"
    if test.tested.calls is None:
        yield Note(f"{line}, for the locked equation as it is.")
    else:
        yield Note(f"{line}.")
        calls = test.calls_in_words()
        if is_withheld[test.rows].any():
            calls += " Samples without a call are counted there by their score."
        yield Note(calls)
    if not test.within_batches and batches is not None and batches.nunique() > 1:
        yield Note(
            "The batches overlap too little in outcome to compare within them, so a difference "
            "between batches could be behind these figures.",
            warns=True,
        )
    yield Note(test.independence, warns=bool(test.overlap.shared[test.rows].any()))
