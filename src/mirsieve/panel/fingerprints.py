"""How a panel file recognises its own samples, though it holds neither their ids nor their values.

A sample's fingerprint is a binary code of its profile (Boufounos and Rane 2011, "Secure binary
embeddings for privacy preserving nearest neighbors"). Each bit says on which side of a random,
rapidly alternating wave the profile lies. Profiles within a small radius share most bits, and any
further apart share half of them, as by chance: so codes do not even show who resembles whom.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from hashlib import blake2b, shake_128
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Scale
from mirsieve.core.records import Record, Vector
from mirsieve.mirnas.names import match_names
from mirsieve.study.samples.same_sample import (
    FEWEST_MIRNAS,
    Profiles,
    as_logs,
    column_means,
    departures,
    nearest,
    nearest_by_distance,
    profile_columns,
)

# "training" also stands for recalibrating. "platform": it guided the choice, without its outcomes.
Use = Literal["training", "platform"]

_MOST_MIRNAS = 64  # the most abundant, which another run of a sample also detects
_BITS = 192  # so that agreement by chance has a deviation of 0.08
_LEAST_AGREEMENT = 0.6  # 7.5 of those; a profile at the radius agrees as much
_RADIUS_SHARE = 0.4  # of the distance between the most alike patients
_CHANCE = 1e-12  # at most, that a profile falls within the radius of its nearest neighbour
_LEAST_RADIUS = 1e-3  # above the error of single precision
_LEAST_MEASURED = 0.9  # of the miRNAs
_HASH_STEPS = 200  # in a doubling, as formats 1 and 2 had it


class ProfileCodes(Record):
    """A code for each sample, sorted so that they say nothing of order or outcome."""

    use: Use
    mirnas: tuple[str, ...]
    usual: Vector  # each one's mean log
    spread: Vector  # of its departures from that
    radius: float = Field(gt=0)  # in those spreads
    codes: tuple[Annotated[str, Field(pattern=rf"^[A-Za-z0-9+/]{{{_BITS // 6}}}$")], ...] = Field(
        min_length=1
    )

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not len(self.mirnas) == len(self.usual) == len(self.spread) or (self.spread <= 0).any():
            raise ValueError("expected a usual level and a positive spread for each miRNA")
        return self

    @classmethod
    def of(
        cls, mirnas: Sequence[str], values: Floats, scale: Scale, patients: Ints, use: Use
    ) -> Self | None:
        """From ``values`` (samples, those miRNAs); None if they cannot tell samples apart."""
        logs = as_logs(values, scale)
        rows = _can_be_coded(logs)
        logs, firsts = logs[rows], np.unique(patients[rows], return_index=True)[1]
        if len(firsts) < 2:
            return None
        usual = column_means(logs).astype(np.float64).round(3)
        points = departures(logs, usual)
        spread = points.std(axis=0, dtype=np.float64).round(3).clip(1e-3)
        _, distances = nearest_by_distance((points[firsts] / spread).astype(np.float32))
        share = min(_RADIUS_SHARE, _CHANCE ** (1 / (len(mirnas) - 1)))
        radius = float(f"{max(share * np.quantile(distances, 0.05), _LEAST_RADIUS):.3g}")
        bits = np.packbits(_waves(points / spread / radius) > 0, axis=1)
        codes = tuple(sorted({b64encode(row.tobytes()).decode() for row in bits}))
        return cls(
            use=use, mirnas=tuple(mirnas), usual=usual, spread=spread, radius=radius, codes=codes
        )

    def recognise(self, values: Floats, scale: Scale) -> Mask:
        """Which rows of ``values`` lie within the radius of a coded sample, each judged alone."""
        logs = as_logs(values, scale)
        packed = np.frombuffer(b64decode("".join(self.codes)), np.uint8)
        signs = 2 * np.unpackbits(packed).reshape(-1, _BITS).astype(np.float32) - 1
        waves = _waves(departures(logs, self.usual) / self.spread / self.radius)
        agreement = nearest(waves, signs)[1] / np.abs(waves).sum(axis=1)
        return np.asarray(_can_be_coded(logs) & (agreement >= _LEAST_AGREEMENT))


class ExactHashes(Record):
    """What formats 1 and 2 kept: a hash of each sample's exact proportions among some miRNAs."""

    use: ClassVar[Use] = "training"
    mirnas: tuple[str, ...]
    hashes: tuple[str, ...]

    def recognise(self, values: Floats, scale: Scale) -> Mask:
        """Which rows of ``values`` have one of the hashes."""
        if scale in ("counts", "linear"):
            values = np.log2(np.where(values > 0, values, np.nan))
        steps = (values - np.fmax.reduce(values, axis=1, keepdims=True)) * _HASH_STEPS
        # The offset keeps values with few decimals off the rounding boundaries.
        rounded = np.floor(np.nan_to_num(steps, nan=1, neginf=1) + 0.318).astype("<i8")
        known = set(self.hashes)
        hashes = (blake2b(row.tobytes(), digest_size=8).hexdigest() for row in rounded)
        return np.array([text in known for text in hashes], dtype=bool)


Fingerprints = ProfileCodes | ExactHashes


def fingerprints_of(
    names: Sequence[str],
    values: Floats,
    scale: Scale,
    patients: Ints,
    members: Sequence[int] = (),
    use: Use = "training",
) -> tuple[ProfileCodes, ...]:
    """Codes over the abundant miRNAs and, for a table of them alone, over a panel's ``members``."""
    abundant = profile_columns(values, scale, _MOST_MIRNAS).tolist()
    codes = (
        ProfileCodes.of(
            [names[column] for column in columns], values[:, columns], scale, patients, use
        )
        for columns in (abundant, list(members))
        if len(columns) >= FEWEST_MIRNAS
    )
    return tuple(filter(None, codes))


def recognised(
    fingerprints: Sequence[Fingerprints], table: pd.DataFrame, scale: Scale, use: Use = "training"
) -> Mask | None:
    """The table's rows that had this ``use``; None if it lacks the miRNAs that could show it."""
    answers = []
    for fingerprint in fingerprints:
        columns = match_names(fingerprint.mirnas, table.columns) if fingerprint.use == use else {}
        if columns and len(columns) >= _LEAST_MEASURED * len(fingerprint.mirnas):
            values = table.reindex(columns=[columns.get(name) for name in fingerprint.mirnas])
            answers.append(fingerprint.recognise(values.to_numpy(np.float64), scale))
    return np.logical_or.reduce(answers) if answers else None


def _can_be_coded(logs: Profiles) -> Mask:
    """Samples with few different values, as failed ones have, may be equal by chance."""
    n_distinct = 1 + (np.diff(np.sort(logs, axis=1), axis=1) > 0).sum(axis=1)
    return np.asarray(n_distinct >= max(FEWEST_MIRNAS, logs.shape[1] // 4))


def _waves(points: Floats) -> Profiles:
    """cos(w.x + phase) for each of `_BITS` random w; at a distance d they agree by exp(-d^2 / 2).

    The numbers come from a hash, since a generator's may change with the version of NumPy.
    """
    shape = (3, points.shape[1], _BITS)
    stream = shake_128(b"mirsieve fingerprints").digest(4 * int(np.prod(shape)))
    lengths, angles, phases = (np.frombuffer(stream, "<u4").reshape(shape) + 0.5) / 2**32
    normal = np.sqrt(-2 * np.log(lengths)) * np.cos(2 * np.pi * angles)  # Box and Muller's method
    return np.asarray(np.cos(points @ normal + 2 * np.pi * phases[0]), np.float32)
