"""Which samples are used, and why each of the others is not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from os.path import isfile

import pandas as pd

from mirsieve.cohort.rules import WHERE_FORM, parse_rules
from mirsieve.cohort.samples.keys import way_out
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import File, Rules
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.readers import plain_text
from mirsieve.study import tcga
from mirsieve.study.columns import Texts, distinct, find_column, known_values, text_keys
from mirsieve.study.join import Join
from mirsieve.study.samples import Samples

_NOTABLE_LOSS, _MOST_LOST, _FEWEST_LOST = 0.05, 0.2, 3
_HEADER = re.compile(r"(?:sample|patient|subject)?s?[\W_]?(?:ids?|names?)?", re.IGNORECASE)


class PartialJoinError(InputError):
    """Too many samples are in no sheet for that to pass unasked."""


class Reasons:
    """For each sample, the first reason found to leave it out."""

    def __init__(self, samples: Samples, unique: Sequence[str]) -> None:
        self.samples, self.unique = samples, unique
        self.reasons = [""] * len(unique)
        self.unwanted: set[int] = set()  # the rows that the user has ruled out by name or value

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
        """Leave out samples by id, or all of a patient's."""
        if not (names := _listed_ids(entries)):
            return
        known: list[Sequence[str | None]] = [self.samples.ids, self.unique, patients]
        known += [titles for _, titles in self.samples.names()]
        indexes: list[dict[str, list[int]]] = [defaultdict(list) for _ in known]
        for index, values in zip(indexes, known, strict=True):
            for row, value in enumerate(values):
                index[(value or "").casefold()].append(row)
        rows = set()
        for name in names:
            found = next(filter(None, (index.get(name.casefold()) for index in indexes)), [])
            if not found and (code := tcga.parse(name)):
                codes = enumerate(self.samples.barcodes)
                found = [row for row, own in codes if own and own[: len(code)] == code[: len(own)]]
            if not found:
                raise InputError(
                    f"`leave_out=` names {name!r}, which is no sample, patient or file. "
                    f"{closest(name, sorted({*self.unique, *patients}))}"
                )
            rows.update(found)
        self.unwanted |= rows
        self.drop((row in rows for row in range(len(self.unique))), "named in `leave_out=`")

    def where(self, rules: Rules) -> set[str | None]:
        """Keep the samples that meet every condition; return the columns that were used."""
        columns = set()
        for spec, wanted in parse_rules(rules, WHERE_FORM):
            values, column = self.samples.values_of(spec, "where")
            self.samples.refuse_conflicts(column, self.kept)
            keys, absent = known_values(wanted, values)
            if absent:
                raise InputError(
                    f"`where=`: no sample has {absent[0]!r} in {spec!r}. "
                    f"{closest(absent[0], sorted(distinct(values)))}"
                )
            reason = f"{column or spec} is not {' or '.join(map(str.strip, wanted))}"
            own = text_keys(values)
            self.drop((key not in keys for key in own), reason)
            self.unwanted |= {row for row, key in enumerate(own) if key and key not in keys}
            columns.add(column)
        return columns

    def unlabelled(self, written: Texts, labels: Texts, column: str) -> None:
        """Leave out the samples that have no class."""
        for join in self.samples.joins:
            if column in join.sheet:
                absent = (not rows and not written[row] for row, rows in enumerate(join.rows))
                self.drop(absent, f"not in {join.table.source.name}")
        for row, (value, label) in enumerate(zip(written, labels, strict=True)):
            if label is None and not self.reasons[row]:
                why = f"{value!r} is in no class" if value else f"no value for {column}"
                self.reasons[row] = why

    def refuse_partial_join(self, options: LoadOptions) -> None:
        """Stop if many of the samples that the user has not left out are lacking from a sheet."""
        samples = self.samples
        wanted = [*options.outcome_columns, *dict(parse_rules(options.where, WHERE_FORM))]
        columns = list(filter(None, (find_column(name, samples.sheet.columns) for name in wanted)))
        # A sheet of TCGA's tumours is not expected to list the normal samples beside them.
        primary = (row for row, code in enumerate(samples.barcodes) if tcga.is_primary(code))
        asked = [row for row in primary if row not in self.unwanted]
        for join in () if options.partial_join else samples.joins:
            blank = samples.sheet[[name for name in columns if name in join.sheet]].isna()
            is_blank = blank.any(axis=1).to_numpy()
            lost = [row for row in asked if is_blank[row] and not join.rows[row]]
            if len(lost) >= _FEWEST_LOST and len(lost) > _MOST_LOST * len(asked):
                raise _partial_join(samples.ids, lost, len(asked), join, options)

    def report(self, log: Log) -> None:
        """Log what was left out, and stop if that is everything."""
        names = defaultdict(list)
        for name, reason in zip(self.unique, self.reasons, strict=True):
            names[reason].append(name)
        lines = {
            reason: f"{counted(len(found), 'sample')} ({quoted(sorted(found), 3)}): {reason}"
            for reason, found in sorted(names.items())
            if reason
        }
        if "" not in names:
            raise InputError(f"No sample is left. Left out {'; '.join(lines.values())}.")
        for reason, line in lines.items():
            is_many = len(names[reason]) > _NOTABLE_LOSS * len(self.unique)
            is_loss = is_many and reason.startswith("not in ")
            log.add("samples", f"Left out {line}.", sure=not is_loss)

    def table(self, origins: Sequence[str], patients: Sequence[str]) -> pd.DataFrame:
        """What became of every sample and every row of a sheet."""
        records = list(zip(origins, self.unique, self.reasons, strict=True))
        for join in self.samples.joins:
            ids = join.ids
            fates = ["no expression values"] * len(ids)
            for rows, reason in zip(join.rows, self.reasons, strict=True):
                for row in rows:
                    fates[row] = min(fates[row], reason and f"its sample is left out: {reason}")
            joined = {row for rows in join.rows for row in rows}
            matched = distinct(ids[row] for row in joined)
            for row, name in enumerate(ids):
                passed_over = row not in joined and name in matched
                fate = "another row with this id is used" if passed_over else fates[row]
                records.append((join.table.source.name, name or "", fate))
        frame = pd.DataFrame(records, columns=["source", "id", "reason"])
        frame.insert(2, "used", frame["reason"] == "")
        n_sheet_rows = len(frame) - len(patients)
        frame["kind"] = ["sample"] * len(patients) + ["sheet"] * n_sheet_rows
        frame["patient"] = [*patients, *[""] * n_sheet_rows]
        return frame


def _partial_join(
    ids: Sequence[str], lost: list[int], n_samples: int, join: Join, options: LoadOptions
) -> PartialJoinError:
    joined = {row for rows in join.rows for row in rows}
    unused = distinct(name for row, name in enumerate(join.ids) if row not in joined)
    parts = [
        f"{len(lost):,} of {n_samples:,} samples are not in {join.table.source.name}: "
        f"{quoted(sorted(ids[row] for row in lost), 3)}."
    ]
    if unused:
        parts.append(f"Its ids without a sample are {quoted(sorted(unused), 3)}.")
        advice = way_out(set(ids), len(ids) - len(lost), join.table, options)
        parts.append(advice or "If those are the same samples, spell them alike.")
    parts.append("To go on without them, give `partial_join=True`.")
    return PartialJoinError(" ".join(parts), option="partial_join")


def _listed_ids(entries: File | Iterable[File]) -> list[str]:
    names = []
    for entry in [entries] if isinstance(entries, str | PathLike) else entries or ():
        if isinstance(entry, PathLike) or isfile(str(entry)):  # noqa: PTH113 (ids may be long)
            lines = [line for line in plain_text(entry).splitlines() if line.strip()]
            cells = [re.split(r"[,;\t]", line) for line in lines if not line.startswith("#")]
            # One line lists ids side by side; of several lines, the first column holds them.
            found = cells[0] if len(cells) == 1 else [row[0] for row in cells]
            found = [name.strip().strip('"') for name in found]
            names += found[1:] if found and _HEADER.fullmatch(found[0]) else found
        else:
            names += str(entry).split(",")
    return [name.strip() for name in names if name.strip()]
