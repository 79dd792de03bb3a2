"""The mix of classes in which a panel will be used."""

from collections.abc import Mapping, Sequence

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.threshold import Prevalence
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import closest, quoted


def class_mix(prevalence: Prevalence | None, classes: Sequence[str]) -> Floats | None:
    """A share for each class, from the positive class's or from a share by name."""
    if prevalence is None:
        return None
    if isinstance(prevalence, str | Sequence):
        prevalence = _written_shares(split_names(prevalence))
    if isinstance(prevalence, Mapping):
        known = {name.casefold(): at for at, name in enumerate(classes)}
        shares = np.full(len(classes), np.nan)
        for name, share in prevalence.items():
            if str(name).casefold() not in known:
                raise InputError(
                    f"`prevalence=` names no class {name!r}. {closest(str(name), classes)}"
                )
            shares[known[str(name).casefold()]] = share
    else:
        shares = np.append(np.full(len(classes) - 1, np.nan), prevalence)
    if np.isnan(shares).sum() == 1:
        shares[np.isnan(shares)] = 1 - np.nansum(shares)
    if not (shares > 0).all() or abs(shares.sum() - 1) > 0.02:
        raise InputError(
            f"`prevalence=` needs a share between 0 and 1 for each of {quoted(classes)}, adding up "
            "to 1, as CLASS=SHARE. Of two classes, the positive one's is enough, such as 0.05."
        )
    mix: Floats = shares / shares.sum()
    return mix


def is_one_share(prevalence: Prevalence | None) -> bool:
    """Whether it is a share that does not name its class."""
    if isinstance(prevalence, str | Sequence):
        prevalence = _written_shares(split_names(prevalence))
    return prevalence is not None and not isinstance(prevalence, Mapping)


def _written_shares(texts: Sequence[str]) -> float | dict[str, float]:
    parts = [text.rpartition("=") for text in texts]
    try:
        shares = {name: float(share) for name, _, share in parts}
    except ValueError as error:
        raise InputError(
            f"Cannot read {mention('prevalence', ','.join(texts))}. Write a share such as 0.05, or "
            "CLASS=SHARE for each class."
        ) from error
    return shares[""] if len(parts) == 1 and "" in shares else shares
