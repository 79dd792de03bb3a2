"""Whether what was added to every sample in one amount was read as one amount."""

import math

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import examine_level, following
from mirsieve.mirnas.names import is_spike_in

_DEVIATIONS, _LEAST_DEPARTURE = 3.5, 2.0  # the latter in cycles, or doublings
_MOST_SPREAD = 1.0
_LEAST_COUNT, _LAST_CYCLE = 100, 33  # beyond these a probe reads background: nothing was added
_MANY = 0.05


def run(context: Context) -> Finding | None:
    """Spike-ins that vary widely, fail in some samples, or follow the outcome."""
    logs = _logs(context)
    if logs.columns.empty:
        return None
    terms, departures = context.data.outcome.terms, logs - logs.median()
    spreads = 1.4826 * departures.abs().median()
    is_far = departures.abs() > np.maximum(_DEVIATIONS * spreads, _LEAST_DEPARTURE)
    failed = is_far | (logs.isna() & (context.data.missing == "low"))
    samples = sorted(logs.index[failed.any(axis=1)])
    loose = list(spreads.index[spreads > _MOST_SPREAD])
    factors = [
        examine_level(name, logs[name].to_numpy(), context)
        for name in logs.columns
        if logs[name].nunique() > 1
    ]
    flagged = following(factors)
    parts = []
    if flagged:
        names = listed((one.name for one in flagged), 3)
        parts.append(f"What was read of {names}, added in one amount, goes with {terms.noun}.")
        parts.append(flagged[0].in_words(terms))
    if loose:
        parts.append(f"Samples commonly differ more than twofold in {listed(loose, 3)}.")
    if samples:
        parts.append(
            f"A spike-in is missing or far from its usual level in "
            f"{counted(len(samples), 'sample')} ({listed(samples, 3)}): check their extraction."
        )
    status: Status = "note" if parts else "ok"
    if any(one.weakens_panel for one in flagged) or len(samples) > _MANY * len(logs):
        status = "warning"
    table = pd.DataFrame({"spread": spreads, "samples_off": failed.sum()}).rename_axis("spike_in")
    table["p_value"] = pd.Series({one.name: one.p_value for one in factors}, dtype=float)
    return Finding(
        "spike_ins",
        "Spike-ins",
        status,
        " ".join(parts) or f"Steady in every sample: {listed(logs.columns, 3)}.",
        in_verdict=status == "warning",
        confounders=("the spike-ins",) if any(one.explains_panel for one in flagged) else (),
        summary={"samples": samples, "varying": loose, "following": [one.name for one in flagged]},
        tables={"spike_ins": table},
    )


def _logs(context: Context) -> pd.DataFrame:
    """In log2 where the base is known, of the spike-ins that most samples clearly hold."""
    cohort, data = context.cohort, context.data
    controls = pd.DataFrame() if cohort.controls is None else cohort.controls.iloc[data.origin]
    values = controls[sorted(filter(is_spike_in, controls.columns))]
    values = values.loc[:, values.notna().mean() > 0.5]
    if values.columns.empty:
        return values
    own, of_mirnas = values.median(), cohort.expression.mean()
    if data.scale == "ct":
        return values.loc[:, own <= _LAST_CYCLE]
    if data.scale == "log":
        return values.loc[:, own >= of_mirnas.quantile(0.25)] * math.log2(
            cohort.units.log_base or 2
        )
    values = values.loc[:, own >= min(_LEAST_COUNT, of_mirnas.quantile(0.9))]
    logs = pd.DataFrame(np.log2(values.where(values > 0)))
    if data.scale == "counts":  # a deeper library reads more of everything
        return logs.sub(np.log2(np.nansum(data.values, axis=1) / 1e6), axis=0)
    return logs
