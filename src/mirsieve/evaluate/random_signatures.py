"""A signature's place among random ones of the same size and like abundance, treated alike.

Where an outcome moves much of the transcriptome, most lists of miRNAs predict it (Venet, Dumont and
Detours 2011, PLoS Computational Biology 7:e1002240). So beating chance shows little, and a
signature should also beat its random twins. Fixed weights are given to the random miRNAs unchanged.
Where a signature's weights are learned in folds, theirs are learned in the same folds.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.evaluate.evaluation import Tested
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.predictions import centred
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit

N_RANDOM = 1000
LEVEL = 0.05  # a signature beats the random ones if a smaller share of them do as well
# miRNAs of like abundance. With fewer, even the best single miRNA could hardly reach `LEVEL`.
_BAND = 50
_PENALTY = 10.0  # of the ridge, in patients; enough to steady a few correlated miRNAs
_TIE = 1e-7  # figures this close are equal but for rounding


@dataclass(frozen=True, eq=False)
class AmongRandom:
    """A signature's figure and those of its random twins, of which there may be none.

    The figure is an AUC or a C-index or, for a quantity, the correlation with it.
    """

    observed: float
    random: Floats

    @property
    def p(self) -> float:
        """The share of all, the signature included, that do at least as well as it does."""
        if not len(self.random) or math.isnan(self.observed):
            return math.nan
        n_as_good = int((self.random >= self.observed - _TIE).sum())
        return (1 + n_as_good) / (1 + len(self.random))

    @property
    def beats(self) -> bool:
        """Whether it does better than nearly all of them."""
        return self.p < LEVEL

    def in_words(self) -> str:
        """Its place, as a sentence."""
        if math.isnan(self.p):
            return "Too few other miRNAs were measured to compare it with random signatures."
        n_as_good = round(self.p * (1 + len(self.random))) - 1
        return (
            f"Of {len(self.random):,} random signatures of the same size and like abundance, "
            f"{n_as_good:,} did at least as well (p = {self.p:.2g})."
        )


NOT_PLACED = AmongRandom(math.nan, np.empty(0))


@dataclass(frozen=True, eq=False)
class MirnaPool:
    """The miRNAs of a cohort from which signatures are made, and random ones drawn."""

    data: Dataset
    levels: Floats  # (the data's rows, miRNAs) without gaps, in an order that files do not decide
    abundance: Floats  # (miRNAs,) higher where there is more
    seed: int = 0
    n_random: int = N_RANDOM

    def place_fixed(self, columns: Ints, weights: Floats, predictor: Floats) -> AmongRandom:
        """Place a signature's ``predictor`` (rows, scores) among twins with its own weights.

        ``weights`` is (members, scores), on these ``columns`` of the levels.
        """
        order = np.argsort(columns, kind="stable")
        if not len(twins := self._draw(columns[order])):
            return NOT_PLACED
        rows = np.arange(len(predictor))
        scores = _weighted_sums(self._by_mirna, twins, weights[order])
        return AmongRandom(float(self._figure(predictor, rows)), self._figure(scores, rows))

    def place_learned(self, columns: Ints, tests: Sequence[Tested]) -> AmongRandom:
        """Place out-of-fold predictions among twins that learn a ridge in the same folds.

        Only the first repeat counts, on both sides: more would change little, at a multiple of the
        time.
        """
        if not len(twins := self._draw(np.sort(columns))):
            return NOT_PLACED
        observed, random = [], []
        for tested in tests:
            if (split := tested.split).repeat == tests[0].split.repeat:
                figure = float(self._figure(tested.predictor, split.test))
                if not math.isnan(figure):  # a small fold may have no two patients to compare
                    observed.append(figure)
                    random.append(self._figure(self._ridge_scores(twins, split), split.test))
        if not observed:
            return NOT_PLACED
        return AmongRandom(float(np.mean(observed)), np.mean(random, axis=0))

    def cross_validate(self, columns: Ints, splits: Sequence[RowSplit]) -> list[Tested]:
        """Score each split's test rows by a ridge on these columns, learned from its other rows."""
        members = np.sort(columns)[None]
        return [
            Tested(split, self._ridge_scores(members, split)[0], None, None) for split in splits
        ]

    @cached_property
    def _by_mirna(self) -> Floats:
        return np.ascontiguousarray(self.levels.T)

    @cached_property
    def _bands(self) -> list[Ints]:
        """The columns in groups of like abundance."""
        order = np.argsort(self.abundance, kind="stable")
        return np.array_split(order, max(len(order) // _BAND, 1))

    @cached_property
    def _band_of(self) -> Ints:
        numbers = np.empty(len(self.abundance), np.intp)
        for number, band in enumerate(self._bands):
            numbers[band] = number
        return numbers

    def _draw(self, columns: Ints) -> Ints:
        """(twins, members): for each member another miRNA of its band, and none twice.

        The members themselves may be drawn, which makes the p-value exact for a signature that is
        itself random. None is drawn from a table too small to fill a band, whose miRNAs were
        themselves chosen as candidates, or if they would be mostly the signature itself.
        """
        if len(self.abundance) < max(2 * len(columns), _BAND):
            return np.empty((0, len(columns)), np.intp)
        twins = np.empty((self.n_random, len(columns)), np.intp)
        bands_of_members = self._band_of[columns]
        for number in np.unique(bands_of_members).tolist():
            band, members = self._bands[number], np.flatnonzero(bands_of_members == number)
            shuffles = _shuffles(len(band), self.n_random, (self.seed, 11, number))
            # Two names of a signature may stand for one column, and then do so in its twins.
            places = np.unique(columns[members], return_inverse=True)[1]
            twins[:, members] = band[shuffles[:, places]]
        return twins

    def _ridge_scores(self, signatures: Ints, split: RowSplit) -> Floats:
        """(signatures, test rows, scores), of a ridge on miRNAs standardised in the training rows.

        It follows the outcome's usual linear target, within batches.
        """
        data, train = self.data, split.train
        is_used = np.bincount(signatures.ravel()) > 0
        used, members = np.flatnonzero(is_used), (is_used.cumsum() - 1)[signatures]
        weights, levels = data.weights[train], self._by_mirna[used]
        batches = np.zeros_like(train) if data.batches is None else data.batches[train]
        training = levels[:, train]
        mean = training @ weights / weights.sum()
        weighted = centred(training.T, batches, weights).T * np.sqrt(weights)
        products = weighted @ weighted.T
        targets = data.outcome.take(train).targets(weights) * np.sqrt(weights)[:, None]
        # A penalty in proportion to a miRNA's variance is one penalty on standardised miRNAs.
        variances = products.diagonal() / weights.sum()
        np.fill_diagonal(products, products.diagonal() + _PENALTY * variances + 1e-9)
        slopes = np.linalg.solve(
            products[members[:, :, None], members[:, None, :]], (weighted @ targets)[members]
        )
        return _weighted_sums(levels[:, split.test] - mean[:, None], members, slopes)

    def _figure(self, scores: Floats, rows: Ints) -> Floats:
        """How well each of the ``scores`` (..., rows, scores) orders these rows, within batches."""
        data = self.data
        if data.outcome.measure.key != "r2":
            return mean_concordance(*data.concordance(scores, rows))
        return correlations(data, scores[..., 0], rows)


@lru_cache(maxsize=256)
def _shuffles(size: int, n_shuffles: int, seed: tuple[int, ...]) -> Ints:
    """(shuffles, size): orders of a band, which all signatures share."""
    in_order = np.tile(np.arange(size, dtype=np.int16), (n_shuffles, 1))
    shuffles: Ints = np.random.default_rng(seed).permuted(in_order, axis=1)
    return shuffles


def correlations(data: Dataset, scores: Floats, rows: Ints) -> Floats:
    """Of a quantity with each of the ``scores`` (..., rows), within batches; 0 for a constant."""
    weights = data.weights[rows]
    batches = np.zeros_like(rows) if data.batches is None else data.batches[rows]
    values = centred(data.outcome.take(rows).targets(weights)[:, 0], batches, weights)
    deviations = centred(scores.T, batches, weights).T
    spreads = np.sqrt((deviations**2 @ weights) * (values**2 @ weights))
    coefficients: Floats = deviations @ (weights * values) / np.maximum(spreads, 1e-300)
    return coefficients


def _weighted_sums(by_mirna: Floats, signatures: Ints, weights: Floats) -> Floats:
    """(signatures, rows, scores), from ``weights`` (members, scores) or one such for each."""
    n_signatures, n_members = signatures.shape
    weights = np.broadcast_to(weights, (n_signatures, n_members, weights.shape[-1]))
    sums = np.zeros((weights.shape[-1], n_signatures, by_mirna.shape[1]))
    _add_members(by_mirna, signatures, np.ascontiguousarray(weights), sums)
    return sums.transpose(1, 2, 0)


@compiled
def _add_members(by_mirna: Floats, signatures: Ints, weights: Floats, sums: Floats) -> None:
    for score in range(len(sums)):
        for signature in range(len(signatures)):
            total = sums[score, signature]
            for member in range(signatures.shape[1]):
                levels = by_mirna[signatures[signature, member]]
                weight = weights[signature, member, score]
                for row in range(len(total)):
                    total[row] += weight * levels[row]
