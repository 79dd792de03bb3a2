"""The keywords of each public function, for type checkers and editors.

Written by scripts/write_keywords.py from the option groups. Edit those, and run it again.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from mirsieve.core.options.analyses import Derivations, Metric, Prevalence
from mirsieve.core.options.outcomes import (
    TimeFormat,
    TimeUnit,
    Visits,
)
from mirsieve.core.options.reading import Candidates, LogBase, StatedScale
from mirsieve.core.options.words import (
    Balance,
    DecimalMark,
    File,
    Missing,
    Names,
    Normalisation,
    Ranking,
    Rules,
    Selection,
    SignatureScale,
)


class LoadKeywords(TypedDict, total=False):
    """The options of `load`, `inspect` and `predict`."""

    accept: Names
    columns: Rules
    sheet_table: Names | None
    sheet_samples_in: Names | None
    id_match: Names | None
    id_through: Names | None
    derive: Mapping[str, str] | None
    label: str | None
    recode: Rules | None
    positive: int | str | None
    class_order: Names | None
    group: str | None
    same_patient: Rules | None
    ignored_repeats: str | None
    shared_ids: Literal["same-patients", "coincidence"] | None
    batch: str | None
    where: Rules
    leave_out: File | Iterable[File]
    leave_out_types: Names | None
    partial_join: bool
    time: Names | Mapping[str, Any]
    event: str | Mapping[str, Any] | None
    time_unit: TimeUnit | None
    time_format: TimeFormat | None
    visits: Visits | None
    trust: Literal["event-time", "status"] | None
    quantity: str | Mapping[str, Any] | None
    scale: StatedScale | Sequence[StatedScale] | None
    log_base: int | LogBase | Sequence[LogBase] | None
    missing: Missing | Sequence[Missing] | None
    undetected: float | str | Sequence[float | str] | None
    aliases: File | None
    species: str | Sequence[str] | None
    candidates: Candidates | Sequence[Candidates] | None
    keep: Names
    reference_columns: Names
    id_column: str | Sequence[str] | None
    id_pattern: str | None
    sample_column: int | str | None
    mirna_column: str | None
    value_column: str | None
    layout: Rules | Sequence[Mapping[str, object]] | None
    sheet_layout: Rules | Sequence[Mapping[str, object]] | None
    ignore_columns: Names
    missing_words: Names
    encoding: str | None
    decimal: DecimalMark | None
    sheet_decimal: DecimalMark | None


class ReadExpressionKeywords(TypedDict, total=False):
    """The options of `read_expression`."""

    sample_column: int | str | None
    mirna_column: str | None
    value_column: str | None
    layout: Rules | Sequence[Mapping[str, object]] | None
    ignore_columns: Names
    missing_words: Names
    encoding: str | None
    decimal: DecimalMark | None


class ReadSamplesKeywords(TypedDict, total=False):
    """The options of `read_samples`."""

    id_column: str | Sequence[str] | None
    sheet_layout: Rules | Sequence[Mapping[str, object]] | None
    ignore_columns: Names
    missing_words: Names
    encoding: str | None


class FitKeywords(TypedDict, total=False):
    """The options of `fit`."""

    permutations: int
    folds: int
    repeats: int
    holdout: float | str | None
    covariates: Names
    subgroups: Names
    analyses_tried: int
    seed: int
    jobs: int | None
    scheduler: str | None
    max_size: int | None
    model: Any
    selection: Selection | None
    assay: bool
    references: Names
    include: Names
    exclude: Names
    only: Names
    platform: Any
    normalise: Normalisation | None
    balance: Balance
    prune: float | None
    min_cv: float | None
    p_cutoff: float | None
    sensitivity: float | None
    specificity: float | None
    prevalence: Prevalence | None


class ValidateKeywords(LoadKeywords, total=False):
    """The options of `validate`."""

    covariates: Names
    subgroups: Names
    seed: int


class BenchmarkKeywords(LoadKeywords, total=False):
    """The options of `benchmark`."""

    derived_from: Derivations
    reference: str | None
    signature_scale: SignatureScale | None
    covariates: Names
    seed: int


class RecalibrateKeywords(LoadKeywords, total=False):
    """The options of `recalibrate`."""

    sensitivity: float | None
    specificity: float | None
    prevalence: Prevalence | None


class RunKeywords(LoadKeywords, total=False):
    """The options of `run`."""

    seed: int
    jobs: int | None
    scheduler: str | None


class PlanKeywords(TypedDict, total=False):
    """The options of `plan`."""

    width: float | None
    beat: float | None
    metric: Metric
    expected: float | None
    share: float | None
    power: float


class ExploreKeywords(TypedDict, total=False):
    """The options of `explore`."""

    as_stored: bool


class RankKeywords(TypedDict, total=False):
    """The options of `rank_cohort`."""

    as_stored: bool
    method: Ranking
    normalise: Normalisation | None
    covariates: Names


class CompareKeywords(TypedDict, total=False):
    """The options of `compare`."""

    max_size: int | None
    normalise: Normalisation | None
    balance: Balance
    folds: int
    repeats: int
    seed: int
    jobs: int | None
    scheduler: str | None
