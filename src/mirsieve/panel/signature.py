"""A signature: a panel that someone typed, with coefficients, directions or names alone."""

import hashlib
import math
from dataclasses import dataclass
from typing import Literal

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import SignatureScale
from mirsieve.core.wording import counted, quoted

_TERMS: dict[SignatureScale, str] = {
    "log2": "log2({})",
    "log10": "log10({})",
    "ln": "ln({})",
    "linear": "linear({})",
    "ct": "Ct({})",
    "standardised": "z({})",
}


@dataclass(frozen=True, repr=False)
class Signature:
    """A published formula or list of miRNAs. It has no threshold and no calibration.

    Get one from `mirsieve.read_signatures`. A higher score means the positive class, a higher
    risk or a larger quantity.

    Attributes
    ----------
    name : str
    mirnas : tuple of str
        Its members, as they were printed.
    weights : tuple of float or None
        One for each member; None for names alone.
    intercept : float
    stated_scale : str or None
        What the weights multiply, if the formula or its user says so.
    remarks : tuple of str
        What was converted or set aside in reading it.
    """

    name: str
    mirnas: tuple[str, ...]
    weights: tuple[float, ...] | None = None
    intercept: float = 0.0
    stated_scale: SignatureScale | None = None
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.mirnas:
            raise InputError(f"The signature {self.name!r} names no miRNA.")
        if twice := [name for name in dict.fromkeys(self.mirnas) if self.mirnas.count(name) > 1]:
            raise InputError(
                f"The signature {self.name!r} lists {quoted(twice)} twice. List each miRNA once. "
                "A table of several signatures needs a column headed signature."
            )
        if self.weights is None:
            return
        are_numbers = all(map(math.isfinite, (*self.weights, self.intercept)))
        if len(self.weights) != len(self.mirnas) or not are_numbers or not any(self.weights):
            raise InputError(
                f"The signature {self.name!r} needs a finite weight for each miRNA, and not all 0."
            )

    @property
    def kind(self) -> Literal["coefficients", "directions", "names"]:
        """What is known of its members. Weights of 1 and -1 on no stated scale are directions."""
        if self.weights is None:
            return "names"
        are_signs = all(abs(weight) == 1 for weight in self.weights)
        is_unscaled = self.stated_scale in (None, "standardised")
        return "directions" if are_signs and is_unscaled else "coefficients"

    @property
    def scale(self) -> SignatureScale:
        """What the weights multiply: unless stated, log2 levels for coefficients, else z-scores."""
        if self.kind == "names":
            return "standardised"
        return self.stated_scale or ("log2" if self.kind == "coefficients" else "standardised")

    def formula(self) -> str:
        """What was understood, as text that reads back to the same scores.

        >>> Signature("risk", ("miR-21", "miR-126"), (0.4, -0.3), intercept=2).formula()
        '0.4 * log2(miR-21) - 0.3 * log2(miR-126) + 2'
        """
        if self.weights is None:
            return ", ".join(self.mirnas)
        terms = [
            f"{_signed(weight)} * {_TERMS[self.scale].format(name)}".replace(" 1 * ", " ")
            for name, weight in zip(self.mirnas, self.weights, strict=True)
        ]
        text = " ".join([*terms, _signed(self.intercept)] if self.intercept else terms)
        return text[2:] if text[0] == "+" else f"-{text[2:]}"

    @property
    def sha256(self) -> str:
        """The SHA-256 of its `formula`, in UTF-8."""
        return hashlib.sha256(self.formula().encode()).hexdigest()

    def identity(self) -> dict[str, str | None]:
        """How every result names it: its ``name`` and ``sha256``."""
        return {"name": self.name, "sha256": self.sha256}

    def in_brief(self) -> str:
        """Its name and size, and the start of its hash."""
        return f"{self.name} ({counted(len(self.mirnas), 'miRNA')}), SHA-256 {self.sha256[:12]}"

    def __repr__(self) -> str:
        return f"<Signature {self.name!r}: {self.formula()}>"


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.12g}"
