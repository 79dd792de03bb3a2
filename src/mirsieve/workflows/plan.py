"""How many patients a validation study needs, and whether more training patients would help."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from mirsieve.core.arrays import plain
from mirsieve.core.errors import InputError, mention
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.analyses import PlanOptions
from mirsieve.core.options.keywords import PlanKeywords
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import File
from mirsieve.core.wording import area, counted, listed, percent, with_interval
from mirsieve.evaluate.study_size import MOST_PATIENTS, PlannedStudy
from mirsieve.outcomes.intervals import signed
from mirsieve.outcomes.precision import DESIGNS, rate_precision
from mirsieve.panel import Panel
from mirsieve.panel.notes import Note, Noted, track_record_notes
from mirsieve.panel.track_record import LearningCurve
from mirsieve.workflows.new_samples import as_panel

_USUAL_WIDTH = 0.1  # the figure, give or take 0.05
_WORTH_BALANCING = 0.8  # a study a fifth smaller is worth a sentence; it takes a mix of 3 to 1
_WIDTHS = (0.05, 0.1, 0.15, 0.2, 0.3)


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Noted):
    """The size of a validation study.

    Attributes
    ----------
    panel : Panel
    n_patients : int
    metric : str
        What the study measures, such as ``auc`` or ``sensitivity``.
    n_events : int or None
        The patients of the positive class or with the event; None for an outcome that has none.
    expected : float
        The figure that the panel is taken to achieve.
    table : DataFrame
        ``n_patients`` and ``n_events`` for this and other ``width``s, and any figure to ``beat``.
    learning : LearningCurve or None
        What the last doubling of the training patients gained; None if the panel does not say.
    """

    panel: Panel
    n_patients: int
    n_events: int | None
    metric: str
    expected: float
    table: pd.DataFrame
    learning: LearningCurve | None
    headline: str

    @property
    def more_would_help(self) -> bool | None:
        """Whether more training patients would give a better panel; None if that is not known."""
        return self.learning.is_rising if self.learning else None

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        names = (
            "n_patients",
            "n_events",
            "metric",
            "expected",
            "more_would_help",
            "headline",
            "notes",
        )
        summary = {"panel": self.panel.identity()}
        summary |= {name: plain(getattr(self, name)) for name in names}
        return summary | {"learning": self.learning and self.learning.model_dump(mode="json")}

    def __repr__(self) -> str:
        return f"<Plan: {self.headline}>"


@takes(PlanOptions)
def plan(panel: Panel | File, **options: Unpack[PlanKeywords]) -> Plan:
    """Find how many patients a study needs to validate a panel.

    Given both a ``width`` and a figure to ``beat``, the study does both.

    Parameters
    ----------
    panel : Panel, str or path
        A panel, its file, or the folder that holds it.
    **options

    Returns
    -------
    Plan
        The patients and events needed, and whether more training patients would help.

    Raises
    ------
    InputError
        If the panel's expected figure is not known, or no study could show what is asked.

    Examples
    --------
    >>> from mirsieve import PanelClassifier
    >>> from mirsieve.simulate import Population
    >>> study = Population(n_mirnas=60).draw((20, 20))
    >>> panel = PanelClassifier().fit(study.counts, study.sheet["diagnosis"]).panel_
    >>> size = plan(panel, expected=0.8, width=0.1)
    >>> size.n_patients, size.n_events
    (290, 145)
    """
    panel = as_panel(panel, "no outcome, accuracy or mix of patients to plan from")
    asked = PlanOptions(**options)
    measure, is_headline = panel.calibration.measure, asked.metric == "headline"
    name = measure.name if is_headline else asked.metric
    study, known = _study(panel, asked), _known_figure(panel, asked)
    least = measure.chance if is_headline else 0.0
    expected = _expected(asked, known, name, least, _origin(panel))
    width = _USUAL_WIDTH if asked.width is None and asked.beat is None else asked.width

    def needed(figure: float, design: PlannedStudy = study) -> int | None:
        return _patients_needed(design, figure, width, asked)

    if (n_patients := needed(expected)) is None:
        raise InputError(
            f"Not even {MOST_PATIENTS:,} patients would show that of a panel whose {name} is "
            f"{area(expected)}. Allow a greater `width=`, or a lower figure with `beat=`."
        )
    source = f"as in {_origin(panel)}" if asked.expected is None else "as you expect"
    remarks = [Note(f"That supposes that its {name} there is {area(expected)}, {source}.")]
    if asked.expected is None:
        n_if_low = needed(known.low) if known.low > least else None
        remarks.append(_caution(known.low, n_patients, n_if_low))
    if asked.share is None and is_headline and panel.classes:
        remarks += _mix_notes(panel, study, n_patients, needed(expected, _balanced(panel, study)))
    learning = panel.validation.learning if panel.validation else None
    remarks += [*_learning_notes(learning), *_panel_notes(panel)]
    patients = _patients_in_words(panel, study, n_patients)
    return Plan(
        remarks=tuple(remarks),
        panel=panel,
        n_patients=n_patients,
        n_events=study.events(n_patients),
        metric=measure.key if is_headline else asked.metric,
        expected=expected,
        table=_table(study, expected, width, asked),
        learning=learning,
        headline=f"Test the panel on {patients} to {_aims(name, width, asked)}.",
    )


def _patients_needed(
    study: PlannedStudy, figure: float, width: float | None, asked: PlanOptions
) -> int | None:
    """The fewest patients who meet every aim if the true figure is this; None if none would."""
    sizes = [study.for_width(figure, width)] if width else []
    if asked.beat is not None:
        sizes.append(study.to_beat(figure, asked.beat, asked.power))
    return max(filter(None, sizes)) if all(sizes) else None


def _aims(metric: str, width: float | None, asked: PlanOptions) -> str:
    """What the study is to do, in words that follow "to"."""
    aims = [f"give its {metric} a 95% interval {width:g} wide"] if width else []
    if asked.beat is not None:
        power = percent(asked.power)
        aims.append(f"show that its {metric} is above {asked.beat:g}, with {power} power")
    return " and to ".join(aims)


def _caution(lower_limit: float, n_patients: int, n_if_low: int | None) -> Note:
    """That the panel may do worse than it did, with the size then needed if it is a tenth more."""
    advice = "Panels often do worse in another laboratory: try a lower figure with `expected=`."
    if n_if_low is not None and n_if_low <= 1.1 * n_patients:
        return Note(advice)
    then = f"{n_if_low:,} are needed" if n_if_low else "no study will do"
    return Note(
        f"If it is only {area(lower_limit)}, the lower end of that interval, {then}. {advice}"
    )


def _panel_notes(panel: Panel) -> list[Note]:
    """The panel's own warnings; or all of its notes, if it was recalibrated."""
    return [note for note in track_record_notes(panel) if note.warns or panel.recalibration]


def _study(panel: Panel, asked: PlanOptions) -> PlannedStudy:
    """The design to be sized: the metric's precision, and the mix of patients."""
    design = DESIGNS[panel.calibration.measure.key]
    sizes = np.array(list(panel.training.strata.values()) or panel.calibration.mix, np.float64)
    shares = sizes / sizes.sum()
    has_events = design.has_events and len(shares) <= 2
    if asked.share is not None:
        if not has_events:
            raise InputError(
                "`share=` is for two classes or for survival, and this panel is neither. "
                "Leave it out."
            )
        shares = np.array([1 - asked.share, asked.share])
    if asked.metric == "headline":
        return PlannedStudy(design.headline(shares), shares, design.rarest(shares), has_events)
    return PlannedStudy(
        rate_precision(asked.metric, panel.classes, shares),
        shares,
        design.rarest(shares),
        has_events,
    )


def _balanced(panel: Panel, study: PlannedStudy) -> PlannedStudy:
    """The study of the headline with equally many patients of each class."""
    design = DESIGNS[panel.calibration.measure.key]
    shares = np.full(len(study.shares), 1 / len(study.shares))
    return PlannedStudy(design.headline(shares), shares, design.rarest(shares), study.has_events)


def _mix_notes(
    panel: Panel, study: PlannedStudy, n_patients: int, n_if_balanced: int | None
) -> Iterator[Note]:
    """A note if equal classes would need a much smaller study."""
    if n_if_balanced is not None and n_if_balanced < _WORTH_BALANCING * n_patients:
        option = f" ({mention('share', 0.5)})" if study.has_events else ""
        yield Note(
            f"That copies the panel's own mix of classes. With equally many of each{option}, "
            f"{counted(n_if_balanced, 'patient')} would do."
        )


def _origin(panel: Panel) -> str:
    """Where `_known_figure` comes from, to follow "in"."""
    return "its recalibration" if panel.recalibration else "cross-validation"


def _known_figure(panel: Panel, asked: PlanOptions) -> Estimate:
    """The panel's latest figure for the metric.

    A recalibrated panel reads another platform, where its development figures do not hold.
    """
    figure = panel.recalibration or panel.validation
    if figure is None:
        return UNKNOWN
    if asked.metric == "headline":
        return figure.headline
    return Estimate(*figure.rates[asked.metric]) if asked.metric in figure.rates else UNKNOWN


def _expected(asked: PlanOptions, known: Estimate, name: str, chance: float, origin: str) -> float:
    """The figure to plan for: the user's, or else the panel's. It must be above chance."""
    if asked.expected is None and not known.known:
        raise InputError(
            f"The panel does not say what its {name} was in {origin}. Say what you expect "
            "with `expected=`."
        )
    expected = known.value if asked.expected is None else asked.expected
    if not chance < expected <= 1:
        raise InputError(
            f"A study cannot be planned for a panel whose {name} is {expected:.2f}. Say what you "
            f"expect with `expected=`, above {chance:g} and up to 1."
        )
    if asked.beat is not None and not 0 <= asked.beat < expected:
        raise InputError(
            f"No study can show that a panel whose {name} is {area(expected)} beats "
            f"{asked.beat:g}. Give {mention('beat')} a figure from 0 up to that."
        )
    return expected


def _patients_in_words(panel: Panel, study: PlannedStudy, n_patients: int) -> str:
    patients, n_events = counted(n_patients, "patient"), study.events(n_patients)
    if panel.classes:
        sizes = np.diff(np.round(n_patients * study.shares.cumsum()), prepend=0)
        by_class = (f"{size:,.0f} {name}" for size, name in zip(sizes, panel.classes, strict=True))
        return f"{patients} ({listed(by_class, 6)})"
    return patients if n_events is None else f"{patients} ({counted(n_events, 'event')})"


def _table(
    study: PlannedStudy, expected: float, width: float | None, asked: PlanOptions
) -> pd.DataFrame:
    """The sizes for several widths of the interval, and for any figure to beat."""
    widths = sorted({*_WIDTHS, width or _USUAL_WIDTH})
    rows = [
        {"width": candidate, "n_patients": study.for_width(expected, candidate)}
        for candidate in widths
    ]
    if asked.beat is not None:
        n_patients = study.to_beat(expected, asked.beat, asked.power)
        rows.append({"beat": asked.beat, "power": asked.power, "n_patients": n_patients})
    table = pd.DataFrame(rows).astype({"n_patients": "Int64"})
    if study.has_events:
        table["n_events"] = (table["n_patients"] * study.shares[-1]).round().astype("Int64")
    return table[sorted(table.columns, key=lambda name: name.startswith("n_"))]


def _learning_notes(curve: LearningCurve | None) -> Iterator[Note]:
    """Whether more training patients would help, from the panel's learning curve."""
    if curve is None:
        yield Note(
            "The panel holds no learning curve, so it cannot say if more training would help."
        )
        return
    (fewer, more), (before, after), gain = curve.n_patients, curve.concordance, curve.gain
    answer = {
        True: "More training patients would probably help",
        False: "More training patients would add little",
        None: "These patients are too few to tell whether more would help in training",
    }[curve.is_rising]
    if curve.is_rising is False and abs(gain.value) < 0.005:
        yield Note(
            f"{answer}: the {curve.measure} was about the same with {fewer:,} as with {more:,}."
        )
        return
    line = (
        f"{answer}: going from {fewer:,} to {more:,} took the {curve.measure} from {area(before)} "
        f"to {area(after)}, a gain of {with_interval(gain, signed)}."
    )
    if curve.is_rising is not None and curve.next_gain >= 0.005:
        line += f" Doubling the study might add {curve.next_gain:.2f}."
    yield Note(line)
