"""How alike the samples' profiles are, and which are so alike that they must be one person's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Scale

Profiles = NDArray[np.float32]  # a row of length 1 for each sample; a product of two is a likeness

_MOST_MIRNAS = 200  # the most abundant, whose levels depend least on depth
_FEWEST_MIRNAS = 5
_MOST_DAMPED = 20
_ENOUGH_ROWS = 1000  # to learn what is usual
_BLOCK = 512
MOST_PER_PERSON = 12
_WIDESPREAD_SHARE, _WIDESPREAD_SETS = 0.25, 5


@dataclass(frozen=True, eq=False)
class Views:
    """Profiles with their leading principal components damped.

    A tissue, a subtype or a batch makes strangers alike in a few directions, while a person
    differs from others in all. Where a few people give many samples each, though, they are the
    leading components.
    """

    light: Profiles
    heavy: Profiles


@dataclass(frozen=True)
class _Claim:
    """One sample's view of the set that it belongs to."""

    likeness: float  # the least within the set
    distance: float  # the greatest within it, as a share of that to the nearest outsider

    def meets(self, limits: "_Claim") -> bool:
        return self.likeness >= limits.likeness and self.distance <= limits.distance


# Strangers in real cohorts reach a likeness of 0.8 and a distance of 0.3, but only a few of them.
_ALONE, _WIDESPREAD = _Claim(0.75, 0.25), _Claim(0.4, 0.7)


def views_of(values: pd.DataFrame, scale: Scale, order: Ints) -> Views | None:
    """Each sample's departures from the usual levels; None if too few miRNAs are measured.

    The rows come in the given ``order``, on which alone the result depends.
    """
    step = -(-len(order) // _ENOUGH_ROWS)
    stored = values.to_numpy()
    by_name = np.argsort(values.columns.to_numpy())
    some = _logs(stored[order[::step]][:, by_name], scale)
    usable = np.flatnonzero(np.isfinite(some).mean(axis=0) >= 0.8)
    usable = usable[np.nanstd(some[:, usable], axis=0) > 0]
    if len(usable) < _FEWEST_MIRNAS:
        return None
    usual = np.nanmean(some[:, usable], axis=0)
    abundant = np.argsort(-usual, kind="stable")[:_MOST_MIRNAS]
    x = _logs(stored[np.ix_(order, by_name[usable[abundant]])], scale) - usual[abundant]
    seen = np.isfinite(x)
    x[~seen] = 0
    x -= x.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    x *= seen
    x = (x / x.std(axis=0).clip(1e-6)).clip(-3, 3)
    x -= x.mean(axis=0)
    variances, axes = np.linalg.eigh((x.T @ x).astype(np.float64))
    variances = variances.clip(1e-9)
    x[seen.mean(axis=1) < 0.5] = 0  # failed samples resemble each other

    def damped(n_leading: int) -> Profiles:
        ceiling = variances[-1 - min(n_leading, _MOST_DAMPED)]
        scores = x @ (axes * np.minimum(1, ceiling / variances)).astype(np.float32)
        scores /= np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-6)
        return np.asarray(scores)

    n_samples, n_mirnas = x.shape
    return Views(
        light=damped(min(max(n_samples // 40, 2), max(n_mirnas // 10, 1))),
        heavy=damped(min(max(n_samples // 10, 2), n_mirnas // 4)),
    )


def _logs(values: Floats, scale: Scale) -> NDArray[np.float32]:
    if scale in ("counts", "linear"):
        values = np.log2(values, out=np.full(values.shape, np.nan), where=values > 0)
    return (-values if scale == "ct" else values).astype(np.float32)


def clear_sets(views: Views) -> Ints:
    """A number shared by samples that are far more like each other than like any other; else -1.

    One such set must be nearly identical. Looser ones count where they make up much of the cohort.
    """
    codes = np.full(len(views.light), -1)
    for number, members in enumerate(_widespread(views.light) or _alone(views.heavy)):
        codes[list(members)] = number
    return codes


def _widespread(profiles: Profiles) -> list[frozenset[int]]:
    n_samples = len(profiles)
    least = max(_WIDESPREAD.likeness, _by_chance(profiles, n_samples / 5))
    limits = replace(_WIDESPREAD, likeness=least)
    some = _claims(profiles, np.arange(n_samples)[:: -(-n_samples // _BLOCK)])
    looks = [claim for claims in some.values() for claim in claims]
    if np.mean([claim.meets(limits) for claim in looks]) < _WIDESPREAD_SHARE:
        return []
    claims = some if len(looks) == n_samples else _claims(profiles, np.arange(n_samples))
    clear = _agreed(claims, limits)
    if len(clear) < _WIDESPREAD_SETS or sum(map(len, clear)) < _WIDESPREAD_SHARE * n_samples:
        return []
    # The clear sets show how alike one person's samples are here.
    usual = np.median([claim.likeness for members in clear for claim in claims[members]])
    return _agreed(claims, _Claim(0.65 * float(usual), 0.85))


def _alone(profiles: Profiles) -> list[frozenset[int]]:
    if profiles.shape[1] < 2 * _FEWEST_MIRNAS:  # two strangers can agree on a few by luck
        return []
    least = max(_ALONE.likeness, _by_chance(profiles, len(profiles) ** 2))
    claims = _claims(profiles, np.flatnonzero(_nearest(profiles) >= least))
    return _agreed(claims, replace(_ALONE, likeness=least))


def _claims(profiles: Profiles, rows: Ints) -> dict[frozenset[int], list[_Claim]]:
    """A sample's own set ends at the steepest drop among its nearest neighbours."""
    n_near = max(min(MOST_PER_PERSON, len(profiles) // 3), 2)
    claims: dict[frozenset[int], list[_Claim]] = {}
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        likeness = profiles[block] @ profiles.T
        likeness[np.arange(len(block)), block] = -1
        for row, to_all in zip(block.tolist(), likeness, strict=True):
            near = np.argpartition(to_all, -n_near)[-n_near:]
            near = near[np.argsort(-to_all[near])]
            end = int(np.diff(to_all[near]).argmin())
            inside, outside = to_all[near[end : end + 2]].tolist()
            claim = _Claim(inside, (1 - inside) / max(1 - outside, 1e-6))
            claims.setdefault(frozenset([row, *near[: end + 1].tolist()]), []).append(claim)
    return claims


def _agreed(claims: dict[frozenset[int], list[_Claim]], limits: _Claim) -> list[frozenset[int]]:
    """The sets that most of their members see, and that clearly."""
    return [
        members
        for members, own in claims.items()
        if 2 * sum(one.meets(limits) for one in own) > len(members)
    ]


def _by_chance(profiles: Profiles, n_pairs: float) -> float:
    """The likeness that so many pairs of strangers all but never reach, given how they scatter."""
    some = profiles[:: -(-len(profiles) // _BLOCK)]
    among = np.arctanh((some @ some.T)[np.triu_indices(len(some), 1)].clip(-0.999, 0.999))
    spread = 1.4826 * np.median(np.abs(among - np.median(among)))
    return float(np.tanh(spread * np.sqrt(2 * np.log(20 * n_pairs))))


def _nearest(profiles: Profiles) -> NDArray[np.float32]:
    """Each sample's likeness to the one most like it."""
    best = np.full(len(profiles), -1, dtype=np.float32)
    for start in range(0, len(profiles), _BLOCK):
        own = slice(start, start + _BLOCK)
        likeness = profiles[own] @ profiles[start:].T
        np.fill_diagonal(likeness, -1)
        best[own] = np.maximum(best[own], likeness.max(axis=1))
        best[start:] = np.maximum(best[start:], likeness.max(axis=0))
    return best
