"""Everything that a user can choose about how a panel is found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np

from mirsieve.cohort.cohort import Cohort
from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.schema import Checked
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.threshold import Prevalence, ThresholdOptions
from mirsieve.core.options.words import Normalisation, split_names
from mirsieve.core.wording import closest, quoted
from mirsieve.models.base import Model
from mirsieve.models.catalogue import find_model


@dataclass(kw_only=True, eq=False)
class Recipe(ThresholdOptions, SearchOptions, Checked):
    """How a panel is found, checked. Every step is learned from training rows."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("prune", "p_cutoff", "sensitivity", "specificity"):
            if (value := getattr(self, name)) is not None and not 0 < value <= 1:
                raise InputError(
                    f"{mention(name)} is {value:g}. Give a number above 0 and up to 1."
                )
        if self.sensitivity is not None and self.specificity is not None:
            raise InputError(
                "One threshold meets one target: give `sensitivity=` or `specificity=`."
            )
        if (self.assay or self.references) and self.normalise not in (None, "reference"):
            raise InputError(
                f"An assay panel is measured against its references, not by {self.normalise}. "
                "Leave out `normalise=`."
            )

    @property
    def normalisation(self) -> Normalisation | None:
        """The method asked for, by any of the ways to ask."""
        return "reference" if self.assay or self.references else self.normalise

    def settled(self, cohort: Cohort) -> tuple[Self, Cohort]:
        """Take up the cohort's usual references, and put any references among its columns."""
        recipe = self.or_references(cohort.usual_references)
        return recipe, cohort.with_controls(split_names(recipe.references))

    def or_references(self, usual: Sequence[str]) -> Self:
        """With these references, unless others or another normalisation were asked for."""
        if self.normalise in (None, "reference") and not self.references:
            return replace(self, references=tuple(usual))
        return self

    def check_targets(self, classes: Sequence[str]) -> None:
        """Refuse a target for the threshold where there is no single threshold."""
        if len(classes) > 2 and (self.sensitivity or self.specificity):
            raise InputError(
                f"`sensitivity=` and `specificity=` need two classes, not {quoted(classes)}. "
                "Merge some with `recode=`."
            )

    def models(self) -> tuple[Model, ...]:
        """The models to choose among."""
        chosen = self.model
        if chosen is None or (isinstance(chosen, list | tuple) and not chosen):
            chosen = "lda" if self.selection else "guided-lda"
        several = chosen if isinstance(chosen, list | tuple) else [chosen]
        return tuple(find_model(choice) for choice in several)


def require_whole(option: str, value: object, least: int) -> None:
    """Refuse an option that is not a whole number from ``least`` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{mention(option)} is {value}. Give a whole number from {least} up.")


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
