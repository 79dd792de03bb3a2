"""How much input is accepted. Anything larger is refused before it is parsed."""

from mirsieve.core.errors import InputError

MAX_SAMPLES = 100_000
MAX_FEATURES = 500_000
MAX_VALUES = 250_000_000
MAX_LINES = 5_000_000  # long tables take a line for each value
MAX_CELLS = MAX_VALUES + MAX_LINES  # with names and annotations
MAX_BYTES = 4 * 2**30  # after unpacking
MAX_FILES = 2 * MAX_SAMPLES
MAX_NESTING = 4  # a tar.gz of gzipped files is three deep


def check(name: str, size: int, limit: int, what: str) -> None:
    """Refuse ``name`` if it has more than ``limit`` of something."""
    if size > limit:
        raise InputError(
            f"{name} is too large: it has more than {limit:,} {what}. "
            "Keep only the samples and miRNAs that you need."
        )


def check_shape(name: str, samples: int, features: int) -> None:
    """Refuse an expression table that is too large."""
    check(name, samples, MAX_SAMPLES, "samples")
    check(name, features, MAX_FEATURES, "features")
    check(name, samples * features, MAX_VALUES, "values")
