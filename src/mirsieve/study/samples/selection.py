"""Which samples are used, and why each of the others is not."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from os import PathLike
from os.path import isfile

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import quantity_rule, status_rule
from mirsieve.core.options.samples import Condition, LoadOptions
from mirsieve.core.options.words import DecimalMark, File, split_names
from mirsieve.core.wording import closest, counted, listed, quoted
from mirsieve.study import tcga
from mirsieve.study.cells.columns import (
    Texts,
    distinct,
    find_column,
    known_values,
    numbers_or_none,
    rows_by_value,
    text_key,
    text_keys,
    texts,
    without_placeholders,
)
from mirsieve.study.files.inputs import plain_text
from mirsieve.study.samples.join import Join, Samples
from mirsieve.study.samples.labels import recoded
from mirsieve.study.samples.patients import patients_of

# Shares of the samples that a sheet may lack before that is pointed out, and before it is asked.
# Both are judgements: a few failed samples are usual, and a fifth suggests ids that do not match.
_NOTABLE_LOSS, _MOST_LOST = 0.05, 0.2
_FEWEST_LOST = 3  # in a tiny table, one or two samples are a fifth
_HEADER = re.compile(r"(?:sample|patient|subject)?s?[\W_]?(?:ids?|names?)?", re.IGNORECASE)
_LIMITS = {
    "from": (operator.ge, "at least"),
    "to": (operator.le, "at most"),
    "above": (operator.gt, "above"),
    "below": (operator.lt, "below"),
}

SAMPLE_LEFT_OUT = "its sample is left out: "  # starts a sheet row's reason; its sample's follows
GO_ON_WITHOUT = Answer("Go on without them", {"partial_join": True})


class Reasons:
    """For each sample, the first reason found to leave it out."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.unique = samples, samples.unique_ids
        self.reasons = [""] * len(self.unique)
        self.unwanted: set[int] = set()  # the rows that the user has ruled out by name or value
        self.not_in_sheet: set[int] = set()  # the rows that the label's sheet does not list
        self.filtered: set[str | None] = set()  # the columns that `where` has looked at

    @property
    def kept(self) -> list[int]:
        """The rows still in use."""
        return [row for row, reason in enumerate(self.reasons) if not reason]

    def drop(self, flags: Iterable[bool], reason: str) -> None:
        """Leave out the flagged samples."""
        for row, flag in enumerate(flags):
            if flag and not self.reasons[row]:
                self.reasons[row] = reason

    def leave_out(self, entries: File | Iterable[File], patients: Sequence[str]) -> None:
        """Leave out samples by id or title, or all of a patient's."""
        if not (names := _listed_ids(entries)):
            return
        namings: list[Sequence[str | None]] = [self.samples.ids, self.unique, patients]
        namings += [titles for _, titles in self.samples.names()]
        indexes = [rows_by_value((name or "").casefold() for name in naming) for naming in namings]
        rows = set()
        for name in names:
            members = next(filter(None, (index.get(name.casefold()) for index in indexes)), [])
            members = members or tcga.rows_within(name, self.samples.barcodes)
            if not members:
                raise InputError(
                    f"`leave_out=` names {name!r}, which is no sample, patient or file. "
                    f"{closest(name, sorted({*self.unique, *patients}))}"
                )
            rows.update(members)
        self.unwanted |= rows
        self.drop((row in rows for row in range(len(self.unique))), "named in `leave_out=`")

    def where(self, condition: Condition, decimal: DecimalMark | None) -> None:
        """Keep the samples that meet a condition."""
        values, column = self.samples.values_of(condition.column, "where")
        self.samples.refuse_conflicts(column, self.kept)
        meets, wanted = _meeting(condition, values, decimal)
        self.drop((not is_met for is_met in meets), f"{column or condition.column} is not {wanted}")
        self.unwanted |= {row for row, value in enumerate(values) if value and not meets[row]}
        self.filtered.add(column)

    def leave_out_types(self, options: LoadOptions) -> None:
        """Leave out the samples whose barcodes have certain types.

        Unless the options list them, they are those that only repeat their patient's outcome.
        """
        types = [kind.zfill(2) for kind in split_names(options.leave_out_types or ())]
        if options.leave_out_types is None and options.outcome_columns:
            types = self._types_beside_primary(options)
        reason = "its type is in `leave_out_types=`"
        if options.outcome_columns and set(types).isdisjoint(tcga.PRIMARY):
            reason = f"not a primary tumour, which is what {options.outcome_columns[-1]} describes"
        self.drop((len(code) > 1 and code[1] in types for code in self.samples.barcodes), reason)

    def _types_beside_primary(self, options: LoadOptions) -> list[str]:
        barcodes = self.samples.barcodes
        if all(map(tcga.is_primary, barcodes)) or any(map(tcga.is_type_column, self.filtered)):
            return []
        flags = tcga.not_primary(barcodes, *self.outcomes(options))
        return [code[1] for code in compress(barcodes, flags)]

    def outcomes(self, options: LoadOptions) -> tuple[Texts, str]:
        """The label, status or quantity of the samples in use, and its column."""
        headings = self.samples.sheet.columns  # only they show that an equals sign is a heading's
        option, spec = "label", options.outcome_columns[-1]
        if options.event is not None:
            option, spec = "event", status_rule(options.event, headings).column
        elif options.quantity is not None:
            option, spec = "quantity", quantity_rule(options.quantity, headings).column
        values, column = self.samples.values_of(spec, option)
        return text_keys(self.of_kept(values)), column or spec

    def of_kept(self, values: Texts) -> Texts:
        """The values of the samples in use, and None for the others."""
        return [
            None if reason else value for value, reason in zip(values, self.reasons, strict=True)
        ]

    def labels(self, label: str, options: LoadOptions, log: Log) -> tuple[Texts, str]:
        """Each sample's class, and the column's name. Samples without a class are left out."""
        written, column = self.samples.values_of(label, "label")
        written, column = self.of_kept(written), column or label
        self.samples.refuse_conflicts(column, self.kept)
        labels = recoded(written, column, options.recode, log) if any(written) else written
        for join in self.samples.joins:
            if column in join.sheet:
                absent = [not rows and not written[row] for row, rows in enumerate(join.rows)]
                self.not_in_sheet.update(row for row in self.kept if absent[row])
                self.drop(absent, f"not in {join.table.source.name}")
        for row in self.kept:
            if labels[row] is None:
                value = written[row]
                self.reasons[row] = (
                    f"{value!r} is in no class" if value else f"no value for {column}"
                )
        return labels, column

    def partial_joins(self, options: LoadOptions) -> Iterator[tuple[Join, str]]:
        """The sheets that lack many of the wanted samples, each with that fact in words."""
        samples = self.samples
        needed = [*options.outcome_columns, *(condition.column for condition in options.conditions)]
        columns = list(filter(None, (find_column(name, samples.sheet.columns) for name in needed)))
        # A sheet of TCGA's tumours is not expected to list the normal samples beside them.
        primary = (row for row, code in enumerate(samples.barcodes) if tcga.is_primary(code))
        wanted = [row for row in primary if row not in self.unwanted]
        for join in () if options.partial_join else samples.joins:
            lost = _lost_by(join, samples, wanted, columns)
            if len(lost) >= _FEWEST_LOST and len(lost) > _MOST_LOST * len(wanted):
                yield join, _describe_loss(lost, len(wanted), join)

    def report(self, log: Log) -> None:
        """Log what was left out, and stop if that is everything."""
        rows_by_reason = rows_by_value(self.reasons)
        lines = {}
        for reason in sorted(filter(None, rows_by_reason)):
            ids = sorted(self.unique[row] for row in rows_by_reason[reason])
            lines[reason] = f"{counted(len(ids), 'sample')} ({quoted(ids, 3)}): {reason}"
        if not self.kept:
            raise InputError(f"No sample is left. Left out {'; '.join(lines.values())}.")
        for reason, line in lines.items():
            n_unlisted = len(self.not_in_sheet.intersection(rows_by_reason[reason]))
            is_notable = n_unlisted > _NOTABLE_LOSS * len(self.unique)
            log.add("samples", f"Left out {line}.", sure=not is_notable)

    def table(self, origins: Sequence[str], patients: Sequence[str]) -> pd.DataFrame:
        """What became of every sample and every row of a sheet."""
        records = list(zip(origins, self.unique, self.reasons, strict=True))
        for join in self.samples.joins:
            ids = join.ids
            fates = ["no expression values"] * len(ids)
            for rows, reason in zip(join.rows, self.reasons, strict=True):
                for row in rows:  # of a row's several samples, one in use counts: "" sorts first
                    fates[row] = min(fates[row], reason and SAMPLE_LEFT_OUT + reason)
            matched = distinct(ids[row] for row in join.joined_rows)
            for row, name in enumerate(ids):
                passed_over = row not in join.joined_rows and name in matched
                fate = "another row with this id is used" if passed_over else fates[row]
                records.append((join.table.source.name, name or "", fate))
        frame = pd.DataFrame(records, columns=["source", "id", "reason"])
        frame.insert(2, "used", frame["reason"] == "")
        n_sheet_rows = len(frame) - len(patients)
        frame["kind"] = ["sample"] * len(patients) + ["sheet"] * n_sheet_rows
        frame["patient"] = [*patients, *[""] * n_sheet_rows]
        return frame


def select(samples: Samples, patients: Sequence[str], options: LoadOptions) -> Reasons:
    """Apply ``leave_out``, ``where`` and ``leave_out_types``."""
    reasons = Reasons(samples)
    reasons.leave_out(options.leave_out, patients)
    for condition in options.conditions:
        reasons.where(condition, options.sheet_decimal or options.decimal)
    reasons.leave_out_types(options)
    return reasons


def wanted_rows(samples: Samples, options: LoadOptions) -> list[int]:
    """The samples that pass the filters, whether or not they have an outcome."""
    return select(samples, patients_of(samples, options).names, options).kept


def sheet_ids_by_class(
    join: Join, label: str, labels: Texts, options: LoadOptions
) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """For each class, a sheet's ids that are in use, and those that are wanted but have no sample.

    ``labels`` is the class of each sample in use, and None for the others.
    """
    used: dict[str, set[str]] = defaultdict(set)
    lost: dict[str, set[str]] = defaultdict(set)
    if label not in join.table.rows:
        return used, lost
    ids, written = join.ids, text_keys(texts(join.table.rows[label]))
    class_of = {}  # by what the sheet writes, which `recode` may have changed
    for rows, name in zip(join.rows, labels, strict=True):
        for row in rows:
            if name is not None and written[row] is not None:
                class_of[written[row]] = name
                used[name].add(ids[row] or "")
    matched = {ids[row] for row in join.joined_rows}
    for row in _rows_meeting_filters(join.table.rows, options):
        if (name := ids[row]) and name not in matched and written[row] in class_of:
            lost[class_of[written[row]]].add(name)
    return used, lost


def _rows_meeting_filters(sheet: pd.DataFrame, options: LoadOptions) -> list[int]:
    """The rows of a sheet that meet ``where``; none if this sheet alone cannot tell."""
    rows = list(range(len(sheet)))
    for condition in options.conditions:
        if (column := find_column(condition.column, sheet.columns)) is None:
            return []
        try:
            decimal = options.sheet_decimal or options.decimal
            meets, _ = _meeting(condition, texts(sheet[column]), decimal)
        except InputError:  # rows without a sample need not hold numbers
            return []
        rows = [row for row in rows if meets[row]]
    return rows


def _meeting(
    condition: Condition, values: Texts, decimal: DecimalMark | None
) -> tuple[list[bool], str]:
    """Whether each value meets a condition, and what the condition asks for, in words."""
    if condition.limits:
        return _within_limits(condition, values, decimal)
    return _among_values(condition, values)


def _among_values(condition: Condition, values: Texts) -> tuple[list[bool], str]:
    keys = text_keys(values)
    if condition.was_split:
        wanted, absent = known_values(condition.values, values)
    else:
        wanted = set(map(text_key, condition.values))
        absent = [value for value in condition.values if text_key(value) not in keys]
    if absent:
        raise InputError(
            f"`where=`: no sample has {absent[0]!r} in {condition.column!r}. "
            f"{closest(absent[0], sorted(distinct(values)))}"
        )
    return [key in wanted for key in keys], " or ".join(map(str.strip, condition.values))


def _within_limits(
    condition: Condition, values: Texts, decimal: DecimalMark | None
) -> tuple[list[bool], str]:
    values = without_placeholders(values)
    numbers = numbers_or_none(values, decimal)
    if numbers is None:
        words = [value for value in sorted(distinct(values)) if numbers_or_none([value]) is None]
        raise InputError(
            f"`where=` compares {condition.column!r} with a number, but it holds "
            f"{quoted(words or sorted(distinct(values))) or 'nothing'}. Correct those cells, or "
            'list the values to keep, as in `where="COLUMN=VALUE,VALUE"`.'
        )
    meets = np.all([_LIMITS[limit][0](numbers, number) for limit, number in condition.limits], 0)
    wanted = listed(f"{_LIMITS[limit][1]} {number:g}" for limit, number in condition.limits)
    return meets.tolist(), wanted


def _lost_by(join: Join, samples: Samples, wanted: list[int], columns: list[str]) -> list[str]:
    """The wanted samples that lack one of these columns because a sheet does not list them."""
    in_sheet = [name for name in columns if name in join.sheet]
    is_blank = samples.sheet[in_sheet].isna().any(axis=1).to_numpy()
    return [samples.ids[row] for row in wanted if is_blank[row] and not join.rows[row]]


def _describe_loss(lost: list[str], n_wanted: int, join: Join) -> str:
    text = (
        f"{len(lost):,} of {n_wanted:,} samples are not in {join.table.source.name}: "
        f"{quoted(sorted(lost), 3)}."
    )
    if unused := distinct(name for row, name in enumerate(join.ids) if row not in join.joined_rows):
        text += f" Its ids without a sample are {quoted(sorted(unused), 3)}."
    return text


def _listed_ids(entries: File | Iterable[File]) -> list[str]:
    """The ids that ``leave_out`` names, directly or in files."""
    names = []
    for entry in [entries] if isinstance(entries, str | PathLike) else entries or ():
        is_file = isinstance(entry, PathLike) or isfile(str(entry))  # noqa: PTH113 (ids may be long)
        names += _ids_in_file(entry) if is_file else str(entry).split(",")
    return [name.strip() for name in names if name.strip()]


def _ids_in_file(path: File) -> list[str]:
    """One line lists ids side by side; of several lines, the first column holds them."""
    lines = [line for line in plain_text(path).splitlines() if line.strip()]
    cells = [re.split(r"[,;\t]", line) for line in lines if not line.startswith("#")]
    ids = cells[0] if len(cells) == 1 else [row[0] for row in cells]
    ids = [name.strip().strip('"') for name in ids]
    return ids[1:] if ids and _HEADER.fullmatch(ids[0]) else ids
