"""Guessing which new columns the samples' barcodes and names spell out."""

import re
from collections import Counter
from dataclasses import replace

from mirsieve.core.options.samples import LoadOptions
from mirsieve.study import tcga
from mirsieve.study.cells.columns import distinct, text_key, text_keys, texts
from mirsieve.study.samples.join import Samples

# What is left of AD.1, as R numbers repeats, and of control_rep7.
_CLASS_PATTERNS = (
    r"^(.+?)(?:\.[1-9]\d*)?$",
    r"^(.+?)(?:[\W_]*(?i:rep(?:l|licate|eat)?[\W_]?)?\d+)?$",
)
_BATCH_PATTERN = r"(?i)(?<![a-z])batch[\W_]?(?:\d+|[a-z](?![a-z]))"


def guess_derived(samples: Samples, has_ids: bool, options: LoadOptions) -> LoadOptions:
    """The options, with the columns that barcodes and names give. None is used unless named."""
    derive = {}
    if _wants_barcode_types(samples, options):
        derive["sample_type"] = "barcodes"
    lacks_classes = has_ids and not samples.joins and "class" not in samples.sheet
    if lacks_classes and not any(samples.barcodes) and (pattern := _class_pattern(samples)):
        derive["class"] = pattern
    if "batch_in_name" not in samples.sheet and (pattern := _batch_pattern(samples)):
        derive["batch_in_name"] = pattern
    return replace(options, derive=derive | dict(options.derive or {}))


def _wants_barcode_types(samples: Samples, options: LoadOptions) -> bool:
    """Barcodes give the sample type, unless the sheet's says more or is asked for by its values."""
    types = distinct(tcga.sample_types(samples.barcodes))
    if not types or "sample_type" not in samples.sheet:
        return bool(types)
    in_sheet = distinct(text_keys(texts(samples.sheet["sample_type"])))
    asked = text_key(f"{options.where} {options.recode} {options.positive}")
    is_named = any(value in asked for value in in_sheet - {"tumor", "normal"})
    return not is_named and not len(types) == 1 < len(in_sheet)


def _class_pattern(samples: Samples) -> str | None:
    """The pattern that leaves a few names, each of three samples or more."""
    for pattern in _CLASS_PATTERNS:
        matches = (re.search(pattern, name) for name in samples.ids)
        sizes = Counter(match[1] if match else "" for match in matches)
        # Numbered names, such as P1 and P2, are sooner patients.
        most = 4 if any(re.search(r"\d", name) for name in sizes) else 10
        has_words = not any(name.isdigit() and name not in samples.ids for name in sizes)
        if has_words and 1 < len(sizes) <= most and min(sizes.values()) >= 3:
            return pattern
    return None


def _batch_pattern(samples: Samples) -> str | None:
    """The rule for the ``batch1`` in each name, if all have one and they differ."""
    for column, names in samples.names():
        matches = [re.search(_BATCH_PATTERN, name or "") for name in names]
        if all(matches) and len({match[0] for match in matches if match}) > 1:
            return _BATCH_PATTERN if column is None else f"{column}:{_BATCH_PATTERN}"
    return None
