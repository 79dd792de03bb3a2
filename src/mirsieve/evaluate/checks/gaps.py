"""Whether it is where the values are missing, and not what they are, that follows the outcome."""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import FALSE_ALARMS, Association, Factor, binned, examine
from mirsieve.search.dataset import Dataset

_FEWEST_GAPS = 3


def run(context: Context) -> Finding | None:
    """Wells that were not measured, in any miRNA; and those not detected, in the panel's."""
    data, terms = context.data, context.data.outcome.terms
    gaps = np.isnan(data.values)
    unmeasured = gaps if data.missing == "impute" else data.not_run
    is_marker = np.isin(data.names, context.panel.markers)
    undetected = gaps & is_marker if unmeasured is None else gaps & is_marker & ~unmeasured
    if not undetected.any() and (unmeasured is None or not unmeasured.any()):
        return None
    parts, serious, p_values = [], False, {}
    status: Status = "ok"
    if unmeasured is not None and unmeasured.any():
        p_values = _following(data, unmeasured)
        share = examine("the share of values missing", binned(unmeasured.mean(axis=1)), context)
        if p_values or share.follows_outcome(FALSE_ALARMS):
            status = "warning"
            which = f", in {counted(len(p_values), 'miRNA')} ({listed(p_values, 3)})"
            parts.append(f"Missing values go with {terms.noun}{which if p_values else ''}.")
            parts.append("Those were not measured, and were filled in with a neutral value.")
            members = [name for name in p_values if name in context.panel.markers]
            if members:
                parts.append(f"In the panel: {listed(members)}.")
                factor = _gap_in(members[0], unmeasured, context)
                serious = factor.accounts_for_panel and factor.explains_panel
    if absent := _following(data, undetected):
        factor = _gap_in(next(iter(absent)), undetected, context)
        if factor.accounts_for_panel:
            status = "warning"
        elif status == "ok":
            status = "note"
        parts.append(
            f"Gaps in the panel's {listed(absent, 3)} go with {terms.noun}, and count as not "
            'detected. If those wells were not run, give `missing="impute"`.'
        )
    rows = [(name, "not measured", p) for name, p in p_values.items()]
    rows += [(name, "not detected", p) for name, p in absent.items()]
    table = pd.DataFrame(rows, columns=["mirna", "gaps", "p_value"]).set_index("mirna")
    return Finding(
        "gaps",
        "Missing values",
        status,
        " ".join(parts) or f"There is no clear link between {terms.noun} and the gaps.",
        in_verdict=status == "warning",
        confounders=("the gaps",) if serious else (),
        summary={"not_measured": list(p_values), "not_detected": list(absent)},
        tables={"gaps": table} if rows else {},
    )


def _following(data: Dataset, gaps: Mask) -> dict[str, float]:
    """The miRNAs whose gaps follow the outcome, with their p-values, the clearest first."""
    n_gaps, test = gaps.sum(axis=0), Association.of(data)
    columns = np.flatnonzero(np.minimum(n_gaps, len(gaps) - n_gaps) >= _FEWEST_GAPS)
    found = [(test.p_value(gaps[:, at].astype(np.intp)), data.names[at]) for at in columns]
    return {name: p for p, name in sorted(found) if p < FALSE_ALARMS / len(found)}


def _gap_in(name: str, gaps: Mask, context: Context) -> Factor:
    has_gap = gaps[:, context.data.names.index(name)]
    return examine(name, pd.Categorical(np.where(has_gap, "gap", "value")), context)
