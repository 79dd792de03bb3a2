"""How a locked panel was applied to another cohort, and what the other way would have given."""

from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.wording import counted, with_interval
from mirsieve.evaluate.checks.base import Finding
from mirsieve.evaluate.record import Judged
from mirsieve.panel.scoring import Scored

_NO_THRESHOLD = "Its threshold was not tested: recalibrate it before making calls."


def platform_finding(
    judged: Judged, scored: Scored, *, standardised: bool, other_way: Estimate = UNKNOWN
) -> Finding:
    """``other_way`` is the headline as locked if ``standardised``, and else as restandardised."""
    unscored = ""
    if n_unscored := int((~scored.has_score).sum()):
        unscored = f" Too little was measured to score {counted(n_unscored, 'sample')}."
    if scored.other_platform is None:
        return Finding(
            "platform",
            "Platform",
            "note" if unscored else "ok",
            f"The values lie where the training data did, so the panel was not changed.{unscored}",
            in_verdict=bool(unscored),
            methods="The panel was applied as it was locked, to each sample alone.",
            summary={"standardised": False},
        )
    opening = f"The table counts as another platform, since {scored.other_platform}."
    describe = _restandardised if standardised else _as_locked
    return describe(judged, other_way, opening, _NO_THRESHOLD + unscored, scored.other_platform)


def _as_locked(
    judged: Judged, restandardised: Estimate, opening: str, closing: str, cause: str
) -> Finding:
    measure = judged.outcome.measure
    excuse = "the equation fails as it is, but beats chance once its markers are restandardised"
    return Finding(
        "platform",
        "Platform",
        "note",
        f"{opening} The locked equation was applied as it is, which tests how it ranks patients. "
        f"With each marker restandardised within this cohort, the {measure.name} is "
        f"{with_interval(restandardised)}, but that is not the locked panel. {closing}",
        in_verdict=True,
        excuses_failure=excuse if restandardised.low > measure.chance else "",
        methods=(
            "The panel's equation was applied as it was locked, to each sample alone. As the "
            "platform differed, this tests discrimination only."
        ),
        summary={"standardised": False, "cause": cause, "restandardised": restandardised},
    )


def _restandardised(
    judged: Judged, as_locked: Estimate, opening: str, closing: str, cause: str
) -> Finding:
    line = (
        f"{opening} So each marker was restandardised within this cohort, without its outcomes, "
        "and these figures are of that. They test how the panel ranks patients."
    )
    if as_locked.known:
        line += (
            " Applied as it is, in units that this table need not share, the equation gives "
            f"{judged.outcome.measure.name} {with_interval(as_locked)}."
        )
    return Finding(
        "platform",
        "Platform",
        "note",
        f"{line} {closing}",
        in_verdict=True,
        condition="with its markers restandardised",
        methods=(
            "As the platform differed, each marker was given the mean and standard deviation that "
            "it had in training, without reference to the outcome; the weights were not changed. "
            "This tests discrimination only."
        ),
        summary={"standardised": True, "cause": cause}
        | {"as_locked": as_locked if as_locked.known else None},
    )
