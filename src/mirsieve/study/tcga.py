"""TCGA barcodes (and TARGET's, which follow them): who the patient is, and what the sample."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from mirsieve.study.cells.columns import Texts, distinct, texts
from mirsieve.study.cells.text import heading_words

# Patient, sample type, vial, portion, analyte, plate, centre: as many as are written.
Barcode = tuple[str, ...]

_BARCODE = re.compile(
    r"(?<![A-Z])(TCGA-[A-Z\d]{2}-[A-Z\d]{4}|TARGET-\d\d-[A-Z\d]{3,})"
    r"(?:-(\d\d)(?:([A-Z])(?:-(\d\d)(?:([A-Z])(?:-([A-Z\d]{4})(?:-(\d\d))?)?)?)?)?)?(?![A-Z\d])"
)
_DASHES = str.maketrans("._ ", "---")
_PARTNER = re.compile("match|normal|control", re.IGNORECASE)  # a column naming another sample
PRIMARY = ("01", "03", "09")  # solid, peripheral blood, bone marrow


def parse(text: str | None) -> Barcode:
    """The parts of a barcode in any case or spelling; none where there is no barcode.

    >>> parse("tcga.a3.3307.01a")
    ('TCGA-A3-3307', '01', 'A')
    """
    parts = _BARCODE.search(text.upper().translate(_DASHES)) if text else None
    return tuple(filter(None, parts.groups())) if parts else ()


def match(ids: Iterable[str], others: Iterable[str]) -> dict[str, list[str]]:
    """For each barcode, the others that agree with it longest and name no different sample."""
    by_patient = defaultdict(list)
    for other in others:
        if code := parse(other):
            by_patient[code[0]].append((code, other))
    matches = {}
    for name in ids if by_patient else ():
        code = parse(name)
        agreement = {
            other: next(n for n in range(len(code), 0, -1) if code[:n] == theirs[:n])
            for theirs, other in (by_patient.get(code[0], ()) if code else ())
            if len(code) == 1 or len(theirs) == 1 or code[1] == theirs[1]
        }
        if agreement:
            longest = max(agreement.values())
            matches[name] = sorted(other for other in agreement if agreement[other] == longest)
    return matches


def rows_within(name: str, codes: Sequence[Barcode]) -> list[int]:
    """The barcodes that agree with a name as far as both go; none if the name is no barcode."""
    if not (wanted := parse(name)):
        return []
    return [
        row for row, code in enumerate(codes) if code and code[: len(wanted)] == wanted[: len(code)]
    ]


def barcodes(ids: Sequence[str], sheet: pd.DataFrame) -> list[Barcode]:
    """Each sample's barcode: its id, or else the fullest that the sheet gives for it."""
    codes = [parse(name) for name in ids]
    if all(codes) or sheet.empty:
        return codes
    in_id = list(map(bool, codes))
    for name in sorted(sheet.columns):
        values = texts(sheet[name])
        if parse(max(distinct(values), default="")) and not _PARTNER.search(name):
            choices = zip(in_id, codes, map(parse, values), strict=True)
            codes = [old if is_id else max(old, new, key=len) for is_id, old, new in choices]
    return codes


def sample_types(codes: Sequence[Barcode]) -> Texts:
    """Types 01-09 and 40-49 are tumours, 10-19 normal; controls and cell lines are neither."""
    kinds = {"0": "tumour", "4": "tumour", "1": "normal"}
    return [kinds.get(code[1][0]) if len(code) > 1 else None for code in codes]


def is_primary(code: Barcode) -> bool:
    """Whether a sample is of a primary tumour, as it is taken to be where no type is given."""
    return len(code) < 2 or code[1] in PRIMARY


def is_type_column(name: str | None) -> bool:
    """Whether a column holds the kind of sample: tumour, normal, metastasis."""
    return heading_words(name or "").startswith("sample type")


def not_primary(codes: Sequence[Barcode], labels: Texts, column: str) -> list[bool]:
    """Which samples to leave out because the label describes the patient's primary tumour.

    A label describes the sample instead if it differs between a patient's kinds of sample.
    """
    types = _types_with_inherited_labels(codes, labels)
    if is_type_column(column) or column == "source":
        types = set()
    return [not is_primary(code) and code[1] in types for code in codes]


def _types_with_inherited_labels(codes: Sequence[Barcode], labels: Texts) -> set[str]:
    """The sample types that repeat the primary tumours' labels. Normal samples decide for all."""
    primary: dict[str, set[str]] = defaultdict(set)  # each patient's labels
    others = defaultdict(list)  # for each other type, its samples' patients and labels
    for code, label in zip(codes, labels, strict=True):
        if not code or label is None:
            continue
        if is_primary(code):
            primary[code[0]].add(label)
        else:
            others[code[1]].append((code[0], label))
    classes = set().union(*primary.values())

    def is_inherited(samples: list[tuple[str, str]]) -> bool:
        paired = [label in primary[patient] for patient, label in samples if patient in primary]
        votes = paired or [label in classes for _, label in samples]
        return 2 * sum(votes) > len(votes)

    normals = [sample for kind in others if kind.startswith("1") for sample in others[kind]]
    if normals:
        return set(others) if is_inherited(normals) else set()
    return {kind for kind in others if is_inherited(others[kind])}
