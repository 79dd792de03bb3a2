"""Everything that a user can choose about how a panel is found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.analyses import SearchOptions, ThresholdOptions
from mirsieve.core.options.schema import OptionGroup
from mirsieve.core.options.words import Normalisation, split_names
from mirsieve.core.wording import closest, quoted
from mirsieve.mirnas import columns_of, match_typed
from mirsieve.mirnas.names import stem
from mirsieve.study.clinical import clinical_names, clinical_table
from mirsieve.study.cohort import Cohort


@dataclass(kw_only=True, eq=False)
class Recipe(ThresholdOptions, SearchOptions, OptionGroup):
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
        """The method asked for. `assay` and `references` imply normalising to references."""
        return "reference" if self.assay or self.references else self.normalise

    def with_references(self, cohort: Cohort) -> tuple[Self, Cohort]:
        """Take up the cohort's usual references, and put named controls among its columns."""
        recipe = self.or_references(cohort.usual_references)
        named = (recipe.references, recipe.include, recipe.only)
        return recipe, cohort.with_controls([name for some in named for name in split_names(some)])

    def without_clinical(self, cohort: Cohort) -> tuple[Self, pd.DataFrame]:
        """Split ``include``: the recipe with only its miRNAs, and a table of its clinical ones."""
        clinical = clinical_names(cohort, self.include)
        mirnas = [name for name in split_names(self.include) if name not in clinical]
        return replace(self, include=mirnas), clinical_table(cohort, clinical, "include")

    def or_references(self, usual: Sequence[str]) -> Self:
        """With these references, unless others or another normalisation were asked for."""
        if self.normalise in (None, "reference") and not self.references:
            return replace(self, references=tuple(usual))
        return self

    def columns(self, option: str, names: Sequence[str]) -> Ints:
        """The columns of the miRNAs that an ``option`` names, found as a signature's members are.

        To exclude a miRNA that the table has only under other forms is to exclude all of those.
        """
        if not (typed := split_names(getattr(self, option))):
            return np.empty(0, np.intp)
        matches, columns = match_typed(typed, names), []
        for name in typed:
            if name not in matches:
                related = [other for other in names if stem(other) == stem(name)]
                advice = f"Closest: {quoted(related)}." if related else closest(name, names)
                raise InputError(f"{mention(option)}: the table has no miRNA {name!r}. {advice}")
            columns.append(matches[name].name)
            if option == "exclude" and not matches[name].is_same:
                columns += columns_of(matches[name].name, names)
        return np.unique([names.index(column) for column in columns])
