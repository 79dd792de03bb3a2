"""What each check of the panel found, as a status and a line. None where it does not apply."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from mirsieve.core.wording import area, area_with_interval, counted, listed, percent

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result

Status = Literal["ok", "note", "warning"]
Finding = tuple[Status, str]

ALPHA = 0.05
_STABLE, _UNSTABLE = 0.75, 0.4
_MANY_OUTLIERS = 0.05


def beats_shuffling(result: Result) -> bool | None:
    """What the permutation test says. None if it was skipped, or too short to say yes."""
    test = result.permutation
    if test is None or (test.n_permutations + 1) * ALPHA < 1:
        return None
    return test.p_value <= ALPHA


def permutation(result: Result) -> Finding:
    """Whether shuffled labels do as well."""
    if (test := result.permutation) is None:
        return "note", "The permutation test was skipped."
    as_good = round(test.p_value * (test.n_permutations + 1)) - 1
    line = (
        f"{as_good or 'None'} of {counted(test.n_permutations, 'search', 'searches')} "
        f"on shuffled labels did as well as the real one (p = {test.p_value:.2g})."
    )
    passed = beats_shuffling(result)
    if test.too_few:
        line += (
            f" The design allows only {counted(test.n_distinct, 'distinct shuffle')}, "
            "too few for the test to be sure of finding a real signal."
        )
    elif passed is None:
        return "note", f"{line} It takes 19 or more to reach p = {ALPHA}."
    return "ok" if passed else "warning", line


def fails_holdout(result: Result) -> bool:
    """Whether the held-out patients rule out the cross-validated AUC's whole interval."""
    held = result.holdout
    return held is not None and held.performance.auc.high < result.performance.auc.low


def holdout(result: Result) -> Finding | None:
    """How the final panel did on the patients set aside."""
    if (held := result.holdout) is None:
        return None
    auc = held.performance.auc
    line = f"On {counted(held.cohort.patients.nunique(), 'held-out patient')} ({held.rule}), "
    if not auc.known:
        line += (
            f"who are all of one class, there is no AUC; the final panel called "
            f"{percent(held.performance.accuracy.value)} of them rightly."
        )
    else:
        line += f"the final panel's AUC{' within batches' * held.within_batches} was "
        line += area_with_interval(auc)
        line += ", clearly below the cross-validated one." if fails_holdout(result) else "."
    if held.n_dropped:
        line += f" Left out of training as theirs: {counted(held.n_dropped, 'other sample')}."
    if fails_holdout(result):
        return "warning", line
    return "ok" if auc.low > 0.5 else "note", line


def target(result: Result) -> Finding | None:
    """A target for the threshold, beside what unseen patients got."""
    recipe, found = result.recipe, result.performance
    sides = [("sensitivity", found.sensitivity), ("specificity", found.specificity)]
    if (wanted := recipe.sensitivity or recipe.specificity) is None:
        return None
    (name, got), (other, cost) = sides if recipe.sensitivity else reversed(sides)
    return "warning" if got.high < wanted else "note" if got.value < wanted else "ok", (
        f"The threshold was set for a {name} of {percent(wanted)}. In unseen patients it gave "
        f"{percent(got.value)} (95% interval {percent(got.low)} to {percent(got.high)}), "
        f"at a {other} of {percent(cost.value)}."
    )


def covariates(result: Result) -> Finding | None:
    """Whether the panel adds to the clinical covariates."""
    if (found := result.covariates) is None:
        return None
    gain = found.gain
    return "ok" if gain.low > 0 else "note", (
        f"The AUC is {area(found.clinical.value)} for {listed(found.names)} alone, "
        f"{area(found.panel.value)} for the panel alone and {area(found.both.value)} for both. "
        f"Adding the panel changes it by {gain.value:+.2f} (95% interval {gain.low:+.2f} to "
        f"{gain.high:+.2f}){'' if gain.low > 0 else ', so no gain is shown'}."
    )


def stability(result: Result) -> Finding | None:
    """Whether other patients give the same miRNAs."""
    found = result.stability
    if found.index is None:
        return None
    frequencies = found.frequencies.loc[list(result.panel.markers), "frequency"]
    line = (
        f"{(frequencies >= 0.5).sum()} of the panel's {counted(len(frequencies), 'marker')} "
        f"came up in at least half of the {found.n_panels} validation searches "
        f"(stability index {found.index:.2f}: 1 if always the same, 0 by chance)."
    )
    if found.index < _UNSTABLE:
        line += " Other patients would give a largely different list."
    return "ok" if found.index >= _STABLE else "note", line


def outliers(result: Result) -> Finding | None:
    """Samples unlike their class."""
    if (found := result.outliers) is None:
        return None
    if not (samples := found.samples):
        return "ok", "No sample's profile lies far from the rest of its class."
    return "warning" if len(samples) > _MANY_OUTLIERS * len(found.table) else "note", (
        f"Far from the rest of their class: {counted(len(samples), 'sample')} "
        f"({listed(samples, 3)}). None was left out: check their quality and labels."
    )


def leakage(result: Result) -> Finding | None:
    """The wrong figure, beside the right one."""
    if (found := result.leakage) is None:
        return None
    claim = "Choosing the miRNAs on all samples and cross-validating afterwards would have claimed"
    if found.auc < result.auc + 0.01:
        return (
            "ok",
            f"{claim} an AUC of {area(found.auc)}. That method is wrong, but gains little here.",
        )
    return "note", (
        f"{claim} an AUC of {area(found.auc)}. That figure is wrong: report {area(result.auc)}."
    )


def precursors(result: Result) -> Finding | None:
    """An assay panel that qPCR cannot measure as it stands."""
    if not (result.panel.is_assay and result.panel.precursors):
        return None
    return "warning", (
        "The members are precursors, which miRNA qPCR does not measure. Find which mature arm "
        "gives each one's reads before ordering assays, or fit on a table of mature miRNAs."
    )


def privacy(result: Result) -> Finding | None:
    """A panel file that is itself patient data."""
    if not getattr(result.panel.scorer, "holds_samples", False):
        return None
    return "warning", (
        "This model stores training samples' values for its miRNAs, without their ids. "
        "Share panel.json only as you would share the data."
    )
