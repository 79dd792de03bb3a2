"""The options about samples: joining sheets, classes, patients, filters and roles of columns.

`LoadOptions` gathers every option of `load`. The functions after it parse the options' values.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.outcomes import AuditOptions, NumericOutcomeOptions
from mirsieve.core.options.reading import ReadingOptions, ValueOptions
from mirsieve.core.options.schema import OptionGroup, option
from mirsieve.core.options.words import File, Names, Rules, as_texts
from mirsieve.core.wording import quoted

Role = Literal["disease", "handling", "patient"]
ROLES: tuple[Role, ...] = get_args(Role)

# A comma ends a rule only after its role, since a heading may hold commas too.
_AFTER_ROLE = re.compile(rf"(=\s*(?:{'|'.join(ROLES)}))\s*,", re.IGNORECASE)


IdMatch = Literal["exact", "spelling", "affixes", "position"]

_COMPARISON = re.compile(r"([^=<>]+)([<>]=?)\s*(-?\d*\.?\d+)\s*")
_LIMITS = {">=": "from", "<=": "to", ">": "above", "<": "below"}


@dataclass(frozen=True)
class Condition:
    """One condition of ``where``: a column has one of some values, or a number within limits."""

    column: str
    values: tuple[str, ...] = ()
    limits: tuple[tuple[str, float], ...] = ()  # each is from, to, above or below, with its number
    was_split: bool = False  # at commas, which may belong to a value


@dataclass(frozen=True, kw_only=True)
class JoinOptions(OptionGroup):
    """How the sheets join the samples. Each has one value for all sheets, or one for each."""

    sheet_table: Names | None = option(
        "Sheet's table", "The table to use, where a sample sheet's file holds several.", "texts"
    )
    sheet_samples_in: Names | None = option(
        "Samples in the sheet",
        "'columns' for a sample sheet with the ids along its header. By default 'rows'.",
        "texts",
    )
    id_match: Names | None = option(
        "Matching of ids",
        "'exact'; 'spelling' to ignore case, punctuation, zeros and file endings; 'affixes' to "
        "ignore shared prefixes and endings too; or 'position' for tables without ids.",
        "texts",
    )
    id_through: Names | None = option(
        "Join through",
        "The column, of an earlier sheet or beside the values, that a sheet's ids refer to.",
        "texts",
    )
    derive: Mapping[str, str] | None = option(
        "New columns",
        "Columns to make: for each name a pattern over ids or titles, COLUMN:PATTERN, or "
        "'barcodes' for tumour or normal.",
        "table",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        choices = {"id_match": get_args(IdMatch), "sheet_samples_in": ("rows", "columns")}
        for name, words in choices.items():
            if wrong := [word for word in as_list(getattr(self, name)) if word not in words]:
                raise InputError(
                    f"`{name}=` cannot be {wrong[0]!r}. Use {quoted(words)}.", alternatives=words
                )
        if not isinstance(self.derive or {}, Mapping):
            raise InputError("`derive=` takes a pattern for each new column, by its name.")


@dataclass(frozen=True, kw_only=True)
class SampleOptions(JoinOptions):
    """Labels, patients, batches, and which samples are used."""

    label: str | None = option(
        "Classes",
        "The column that holds the classes; 'source' for the table that a sample came from.",
        "column",
    )
    recode: Rules | None = option(
        "Merge classes",
        "'stage' for early against late, or NAME=VALUE,VALUE for each class.",
        "texts",
    )
    positive: str | None = option(
        "Class to detect",
        "The class to detect. Plain names, such as tumour and normal, settle it themselves.",
    )
    class_order: Names | None = option(
        "Order of classes",
        "Where neither of two classes is the positive one: both, that of the higher scores last.",
        "texts",
    )
    group: str | None = option(
        "Patient",
        "The patient's column, or a pattern over ids or titles; 'ids' if only barcodes and "
        "repeated ids link samples; 'none' to take all samples as independent.",
        "column",
    )
    same_patient: Rules | None = option(
        "Samples of one patient",
        "PATIENT=ID,ID for each patient whose samples no column or pattern links.",
        "texts",
    )
    ignored_repeats: str | None = option(
        "Repeats that are ignored",
        "With group 'none': the evidence that samples share patients, for the verdict; or 'none'.",
    )
    shared_ids: Literal["same-patients", "coincidence"] | None = option(
        "Ids in other cohorts",
        "Whether ids that another development cohort has too name the same patients.",
        choices=Literal["same-patients", "coincidence"],
    )
    batch: str | None = option(
        "Batch",
        "The batch's column or pattern, or 'none'. By default a column named batch.",
        "column",
    )
    where: Rules = option(
        "Keep only",
        "COLUMN=VALUE,VALUE, or a comparison such as age>=65: keep only the samples that match. "
        "There may be several.",
        "texts",
        (),
    )
    leave_out: File | Iterable[File] = option(
        "Leave out",
        "Samples or patients to leave out, with commas between, or a file that lists them.",
        "texts",
        (),
    )
    leave_out_types: Names | None = option(
        "Leave out sample types",
        "The types in TCGA barcodes to leave out, such as 06,11; or 'none'. By default all but "
        "primary tumours, where the outcome is the patient's.",
        "names",
    )
    partial_join: bool = option(
        "Allow samples that the sheet lacks",
        "Go on even if more than a fifth of the samples are not in the sample sheet.",
        "flag",
        False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_conditions(self.where)
        if self.label is None and (self.recode or self.positive is not None):
            raise InputError(
                "`recode=` and `positive=` describe a label. Name it with `label=`.", option="label"
            )

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of ``where``."""
        return parse_conditions(self.where)


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(OptionGroup):
    """The roles of the sheet's columns."""

    columns: Rules = option(
        "Roles of columns",
        "COLUMN=ROLE, for a column that goes with the outcome. The role is disease if the column "
        "describes the outcome or results from it, handling if it says how samples were collected "
        "or run, and patient for a trait such as age. The last two can confound a panel.",
        "texts",
        (),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_roles(self.columns)


@dataclass(frozen=True, kw_only=True)
class LoadOptions(
    ReadingOptions, ValueOptions, NumericOutcomeOptions, SampleOptions, ColumnOptions, AuditOptions
):
    """Every keyword of ``load``."""

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """The columns that hold what is to be predicted, as the user typed them."""
        return self.numeric_columns if self.label is None else (self.label,)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column about the samples that an option names. Some may be patterns or words."""
        filtered = [condition.column for condition in self.conditions]
        return tuple(filter(None, [*self.outcome_columns, self.group, self.batch, *filtered]))


def parse_conditions(where: object) -> list[Condition]:
    """Read ``where``: text as it is typed, a mapping by column, or a list of either.

    >>> [condition.limits for condition in parse_conditions(["age>=65", {"bmi": {"to": 30}}])]
    [(('from', 65.0),), (('to', 30.0),)]
    """
    if isinstance(where, Mapping):
        return [_condition_from_values(str(column), wanted) for column, wanted in where.items()]
    if isinstance(where, Iterable) and not isinstance(where, str):
        return [condition for part in where for condition in parse_conditions(part)]
    return [] if where is None else [_condition_from_text(str(where))]


def _condition_from_text(text: str) -> Condition:
    if comparison := _COMPARISON.fullmatch(text):
        column, sign, number = comparison.groups()
        return Condition(column.strip(), limits=((_LIMITS[sign], float(number)),))
    column, _, values = text.partition("=")
    if not column.strip() or not values.strip(", "):
        raise InputError(
            f'Cannot read {text!r}. Write it as `where="COLUMN=VALUE"`, or for numbers as in '
            '`where="age>=65"`.'
        )
    return Condition(column.strip(), tuple(filter(str.strip, values.split(","))), was_split=True)


def _condition_from_values(column: str, wanted: object) -> Condition:
    is_collection = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    items = list(wanted) if is_collection else [wanted]  # type: ignore[call-overload]
    if not items:
        raise InputError(f"`where=` gives no value for {column!r}. Give one, or drop the column.")
    if not isinstance(wanted, Mapping):
        return Condition(column, tuple(map(str, items)))
    for limit, number in wanted.items():
        if limit not in _LIMITS.values() or not isinstance(number, Real):
            raise InputError(
                f"`where=` cannot limit {column!r} by {limit} = {number!r}. A range has a number "
                f"for any of {quoted(_LIMITS.values())}."
            )
    return Condition(column, limits=tuple((limit, float(wanted[limit])) for limit in wanted))


def is_stage(recode: Rules | None) -> bool:
    """Whether the recoding asked for is the built-in one of stages."""
    return recode in ("stage", ["stage"], ("stage",))


def parse_rules(rules: Rules | None, form: str) -> list[tuple[str, list[str]]]:
    """Read ``NAME=VALUE,VALUE`` rules, given as text or as a mapping.

    >>> parse_rules(["site=A,B", "sex=f"], "NAME=VALUE")
    [('site', ['A', 'B']), ('sex', ['f'])]
    """
    if isinstance(rules, Mapping):
        return [(str(name), list(as_texts(values))) for name, values in rules.items()]
    parsed = []
    for rule in [rules] if isinstance(rules, str) else rules or ():
        name, _, values = str(rule).partition("=")
        if not name.strip() or not values.strip(", "):
            raise InputError(f"Cannot read {rule!r}. Write it as {form}.")
        parsed.append((name.strip(), [value for value in values.split(",") if value.strip()]))
    return parsed


def as_list(given: Names | None) -> list[str]:
    """The texts of an option that takes one or several."""
    return [given] if isinstance(given, str) else list(map(str, given or ()))


def parse_roles(rules: Rules) -> dict[str, Role]:
    """The role of each column, from a mapping or from texts of the form ``COLUMN=ROLE``.

    >>> parse_roles(["hospital=handling, PSA, ng/ml=Disease"])
    {'hospital': 'handling', 'PSA, ng/ml': 'disease'}
    """
    if isinstance(rules, Mapping):
        return {str(column): _role(str(column), role) for column, role in rules.items()}
    roles = {}
    for text in rules if isinstance(rules, list | tuple) else [rules or ""]:
        for rule in filter(str.strip, _AFTER_ROLE.sub("\\1\0", str(text)).split("\0")):
            column, _, role = rule.rpartition("=") if "=" in rule else (rule, "", "")
            roles[column.strip()] = _role(column.strip(), role)
    return roles


def _role(column: str, given: object) -> Role:
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    if (role := str(given).strip().casefold()) in ROLES:
        return role
    fault = f"{given!r} is no role for {column!r}" if role else f"{column!r} is given no role"
    answers = [mention("columns", f"{column}={role}") for role in ROLES]
    raise InputError(f"{fault}. Give {answers[0]}, {answers[1]} or {answers[2]}.", option="columns")
