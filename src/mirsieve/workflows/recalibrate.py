"""Recalibrating a panel for another platform or laboratory, with a few labelled samples."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, plain
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.analyses import ThresholdOptions
from mirsieve.core.options.keywords import RecalibrateKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.options.words import File
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted, with_interval
from mirsieve.evaluate.checks.external import coverage
from mirsieve.evaluate.evaluation import Judged, Tested, flat_tables, judge
from mirsieve.evaluate.locked import LockedTest, marker_table
from mirsieve.evaluate.overlap import Overlap, find_overlap
from mirsieve.outcomes.base import Evaluation, mean_concordance
from mirsieve.panel import Panel
from mirsieve.panel.clinical import clinical_values
from mirsieve.panel.development import Development
from mirsieve.panel.inputs import whole_table
from mirsieve.panel.locking import background, with_fingerprints
from mirsieve.panel.notes import Note, Noted, track_record_notes
from mirsieve.panel.scoring import Scored, prediction_table
from mirsieve.panel.track_record import Trial
from mirsieve.panel.transfer import Applied, applied, equation_applies
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.splits import outer_splits
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs
from mirsieve.workflows.new_samples import NameMap, as_panel, load_labelled, name_map

FEWEST_TO_RECALIBRATE = 10  # patients in each stratum
_FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Recalibration(Noted, Judged):
    """The new panel, and how it does on the samples given.

    Attributes
    ----------
    panel : Panel
        The new panel.
    original : Panel
        The one that was recalibrated.
    performance : Evaluation
        Of the new panel. Calls are cross-validated, but it was calibrated on these samples.
    before : Evaluation
        Of the old panel on the same samples. On another platform it has only their ranking, by
        the old equation as it is wherever that applies.
    predictions : DataFrame
        The new panel's answers, and each call again as ``..._cross_validated``.
    markers : DataFrame
        As in a validation.
    carried : bool
        Whether the samples come from another platform, whose values the new panel now reads.
    """

    panel: Panel
    original: Panel
    before: Evaluation
    markers: pd.DataFrame
    carried: bool
    headline: str
    methods: str

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        panels = {"panel": self.panel.identity(), "from_panel": self.original.identity()}
        summary = panels | self.figures() | {"before": self.before.metrics(), "notes": self.notes}
        return {key: plain(value) for key, value in summary.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of any judged predictions, and that of the markers."""
        return super().tables() | flat_tables({"markers": self.markers})

    def __repr__(self) -> str:
        return f"<Recalibration: {self.headline}>"


@takes(LoadOptions, ThresholdOptions)
def recalibrate(
    panel: Panel | File,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    **options: Unpack[RecalibrateKeywords],
) -> Recalibration:
    """Refit what turns a panel's scores into answers, keeping its miRNAs and their weights.

    It needs 10 patients of each class. The new panel reads values as these samples have them. A
    target or ``prevalence`` that the panel was made with holds unless another is given; without
    one, probabilities assume these patients' mix of classes.

    Parameters
    ----------
    panel : Panel, str or path
        A panel, its file, or the folder that holds it.
    expression : str, path, DataFrame, list of these, or Cohort
        Values from the platform where the panel will be used.
    samples : str, path, DataFrame or list of these, optional
        Their sample sheet, unless the outcome is with the values.
    names : dict, str or path, optional
        A map from the table's miRNA names to the panel's, or a table of those two columns.
    **options

    Returns
    -------
    Recalibration
        The new panel, and how well it does on these patients.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open.
    InputError
        If there are too few patients, or the panel's scores do not rank them by their outcome.

    Examples
    --------
    >>> from mirsieve import PanelClassifier
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_mirnas=60, effect=2.0)
    >>> study, new = truth.draw((20, 20)), truth.draw((15, 15), seed=1)
    >>> panel = PanelClassifier().fit(study.counts, study.sheet["diagnosis"]).panel_
    >>> array = np.log2(new.counts + 1) / 2
    >>> adapted = recalibrate(panel, array, new.sheet, label="diagnosis").panel
    >>> bool((adapted.predict(array)["predicted"] == new.sheet["diagnosis"]).mean() > 0.8)
    True
    """
    old = as_panel(panel, "no threshold or probabilities to recalibrate")
    pairs = name_map(old, names, options.get("aliases"))
    cohort = load_labelled(old, expression, samples, pairs, options)
    clinical_values(old, cohort)  # refuses another unit or coding
    # Against its references, an assay panel's markers are in doublings on any platform.
    keep_weights = old.is_assay and cohort.scale != "log"
    used = applied(old, cohort, pairs, keep_weights=keep_weights)
    overlap = find_overlap(old, cohort, used.scored)
    test = _test_on_new_patients(old, cohort, used.scored, overlap)
    is_flattered = bool(overlap.sure[test.rows].any())
    data, scores = test.data, used.scored.scores[test.rows]
    wanted = old.calibration.wanted(picked(Recipe, options), old.classes)
    data.outcome.require(data.patients, FEWEST_TO_RECALIBRATE)
    data.outcome.check_threshold(data.patients, wanted)
    _require_ranking(old, test)
    calibration = data.outcome.calibrate(scores, data.weights, wanted)
    new = _with_new_background(
        used.panel.model_copy(update={"calibration": calibration}), used, test, pairs
    )
    known = used.scored.levels[np.sort(test.rows)]
    new = new.developed_on(Development.recalibrated(old.development(), test.cohort, known))

    # How the new panel does on these patients, and how the old one did.
    calls, held_out_calls = _cross_validated_calls(data, scores, wanted)
    tested = replace(Tested.of_cohort(calibration, scores, calibrated=True), calls=calls)
    answers = prediction_table(new, scores, pd.RangeIndex(len(scores))).join(held_out_calls)
    judged = judge(test.cohort, data, [tested], answers, seed=0)
    trial = Trial(n_patients=judged.n_patients)
    if not is_flattered:
        trial = Trial(
            n_patients=judged.n_patients,
            rates=Trial.rates_among(judged.performance.metrics()),
            **Trial.entries(data.outcome.measure.key, judged.performance.headline),
        )
    markers = marker_table(old, used, data, used.scored.levels[test.rows], seed=0)
    before, as_locked = test.performance, UNKNOWN
    if used.as_locked is not None and equation_applies(old, cohort):
        same_samples = np.isin(np.arange(len(cohort.patients)), test.rows)
        before = LockedTest.of(old, cohort, used.as_locked.scored, 0, same_samples).performance
        as_locked = before.headline
    carried = not used.scored.calibrated
    transfer = ""
    if carried:
        transfer = "re-centred" if keep_weights else "restandardised"
    figures = _figures_note(judged, transfer, as_locked)
    return Recalibration(
        **judged.record(),
        remarks=(
            figures,
            *_overlap_notes(int(overlap.sure.sum()), is_flattered),
            *_remarks(old, used, judged.performance, markers),
        ),
        panel=new.model_copy(update={"recalibration": trial}),
        original=old,
        before=before,
        markers=markers,
        carried=carried,
        methods=_methods(old, test, markers, transfer),
        headline=f"Recalibrated the panel on {counted(judged.n_patients, 'patient')}.",
    )


def _test_on_new_patients(
    old: Panel, cohort: Cohort, scored: Scored, overlap: Overlap
) -> LockedTest:
    """Without the patients who trained the panel, unless too few would be left to recalibrate."""
    if overlap.sure.any():
        with suppress(InputError):
            test = LockedTest.of(old, cohort, scored, 0, ~overlap.sure)
            test.data.outcome.require(test.data.patients, FEWEST_TO_RECALIBRATE)
            return test
    return LockedTest.of(old, cohort, scored, seed=0)


def _cross_validated_calls(
    data: Dataset, scores: Floats, wanted: ThresholdOptions
) -> tuple[Ints, pd.DataFrame]:
    """Each row's call by a calibration that did not learn from it: as a code, and in words."""
    calls, parts = np.empty(len(scores), np.intp), []
    for split in outer_splits(data, _FOLDS, 1, seed=0):
        known, test = data.outcome.take(split.train), split.test
        calibration = known.calibrate(scores[split.train], data.weights[split.train], wanted)
        calls[test] = calibration.calls(scores[test])
        answers = calibration.columns(scores[test], known.classes, np.ones(len(test), bool))
        parts.append(pd.DataFrame(answers, index=test).select_dtypes(exclude="number"))
    return calls, pd.concat(parts).add_suffix("_cross_validated")


def _figures_note(judged: Judged, transfer: str, as_locked: Estimate) -> Note:
    """The new panel's figures in words. ``transfer`` is what was done to the markers, if any."""
    line = f"Among them, its {judged.headline_in_words()}"
    if transfer:
        line += f", with each marker {transfer} on this platform"
    if as_locked.known:
        line += f"; the old equation as it is had {with_interval(as_locked, named=False)}"
    return Note(f"{line}. {judged.calls_in_words()}")


def _require_ranking(panel: Panel, test: LockedTest) -> None:
    """Refuse a panel whose scores order these patients no better than chance."""
    outcome = test.data.outcome
    share = float(mean_concordance(*outcome.concordance(test.tested.predictor, test.data.weights)))
    if not share > 0.5:
        raise InputError(
            f"The panel's scores do not rank these samples by {panel.label} "
            f"({outcome.terms.concordance} {share:.2f}), and no threshold can mend that. Check "
            "`scale=`, the name map and the outcome."
        )


def _with_new_background(
    panel: Panel, used: Applied, test: LockedTest, names: dict[str, str]
) -> Panel:
    """The panel with these samples as the ones that new samples are compared with."""
    data = test.data
    if not used.scored.calibrated:
        levels = used.scored.levels[test.rows]
        training = background(levels, panel.standardiser, data.outcome, data.weights, data.patients)
        training = training.model_copy(update={"fingerprints": panel.training.fingerprints})
        panel = panel.model_copy(update={"training": training})
    table = whole_table(panel, test.cohort, names).values
    whole = Dataset.of(replace(test.cohort, expression=table, not_run=None))
    return with_fingerprints(panel, whole)


def _methods(old: Panel, test: LockedTest, markers: pd.DataFrame, transfer: str) -> str:
    """The methods paragraph."""
    parts = [
        f"A panel of {counted(len(old.mirnas), 'miRNA')} was recalibrated on "
        f"{counted(test.cohort.patients.nunique(), 'patient')} with mirsieve {__version__}.",
        transfer and f"As the platform differed, each marker was first {transfer} on it.",
        coverage(markers).methods,
        "The weights were kept, and only what turns a score into an answer was fitted again. Calls "
        f"were cross-validated in {_FOLDS} folds, by patient.",
    ]
    return " ".join(filter(None, parts))


def _overlap_notes(n_shared: int, are_used: bool) -> Iterator[Note]:
    shared = f"{counted(n_shared, 'sample')} of patients who trained the panel"
    if are_used:
        yield Note(
            f"It took {shared}, since the others are too few. That flatters these figures, so the "
            "new panel does not keep them, and makes its answers too sure. Validate it on others.",
            warns=True,
        )
    elif n_shared:
        yield Note(f"Left out {shared}.")


def _remarks(
    old: Panel, used: Applied, performance: Evaluation, markers: pd.DataFrame
) -> Iterator[Note]:
    """Notes on another platform, absent markers and weak evidence."""
    if cause := used.scored.other_platform:
        yield Note(
            f"The table counts as another platform, since {cause}. The new panel reads this "
            "platform's values, so keep the old one for the old platform."
        )
    if (measured := coverage(markers)).in_verdict:
        yield Note(measured.finding, warns=measured.status == "warning")
    if not performance.headline.low > old.calibration.measure.chance:
        yield Note("These patients do not show that the panel does better than chance.", warns=True)
    yield from (note for note in track_record_notes(old) if note.warns)
