"""Classes behind the `Outcome` protocol: the models, checks and calibration of a classifier.

How it is judged is in `performance`. The ``prevalence`` option is read at the end of this file.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError, mention
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import Prevalence, SearchOptions, ThresholdOptions
from mirsieve.core.options.words import Balance, Ranking, split_names
from mirsieve.core.wording import closest, counted, listed, percent, quoted
from mirsieve.learn.balance import balanced, patient_weights, patients_per_stratum
from mirsieve.learn.forward import forward_order
from mirsieve.learn.models.base import Model, Training
from mirsieve.learn.models.catalogue import find_model
from mirsieve.learn.models.discriminant import LDA
from mirsieve.learn.models.logistic import LOGISTIC
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.univariate import Evidence, class_moments
from mirsieve.outcomes.base import Terms
from mirsieve.outcomes.calibration import Calibration, ClassCalibration
from mirsieve.outcomes.classes.auc import concordance, paired_difference
from mirsieve.outcomes.classes.performance import Performance, evaluate, patients_for
from mirsieve.outcomes.classes.probabilities import calibrate, odds_ratios
from mirsieve.outcomes.classes.screening import RANKINGS
from mirsieve.outcomes.predictions import Predictions

_BALANCED: dict[Balance, str] = {
    "weights": "Classes were weighted equally",
    "oversample": "Smaller classes were oversampled within training sets",
    "none": "Classes were not reweighted",
}


@dataclass(frozen=True, eq=False)
class Classes:
    """Each row's class. Of two, the positive one is last."""

    name: str
    classes: tuple[str, ...]
    codes: Ints
    positive_is_known: bool = True  # rather than the last in the alphabet

    tail = 0.05
    measure = ClassCalibration.measure
    plain_model = replace(LDA, defaults={"shrinkage": 0.5})

    @property
    def n_scores(self) -> int:
        return len(self.classes)

    @property
    def n_contrasts(self) -> int:
        return len(self.classes) - 1

    @property
    def terms(self) -> Terms:
        classes = self.classes
        if len(classes) == 2:
            aim = f"{classes[1]} from {classes[0]}"
        else:
            aim = f"{listed(classes) if len(classes) <= 4 else f'the {len(classes)} classes'} apart"
        return Terms("tell", aim, "the class", "AUC", "logistic regression", "odds ratio")

    @property
    def strata(self) -> Ints:
        return self.codes

    @property
    def stratum_names(self) -> tuple[str, ...]:
        return self.classes

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])

    def columns(self) -> dict[str, NDArray[Any]]:
        return {"label": np.array(self.classes, dtype=object)[self.codes]}

    def weights(self, patients: Ints) -> Floats:
        return patient_weights(self.codes, patients)

    def require(self, patients: Ints, least: int) -> None:
        if len(self.classes) < 2:
            raise InputError(
                f"{self.name} has only 1 class, {quoted(self.classes)}, and a panel needs two or "
                "more to tell apart. Choose another `label=`, or loosen `where=`."
            )
        counts = patients_per_stratum(self.codes, patients, len(self.classes))
        sizes = zip(self.classes, counts, strict=True)
        if few := [f"{name!r} has {count}" for name, count in sizes if count < least]:
            raise InputError(
                f"Each class of {self.name} needs at least {least} patients, but {listed(few, 6)}. "
                "Merge classes with `recode=`, leave some out with `where=`, or add samples."
            )

    def check_threshold(self, patients: Ints, options: ThresholdOptions) -> None:
        targets = {"specificity": options.specificity, "sensitivity": options.sensitivity}
        counts = patients_per_stratum(self.codes, patients, len(self.classes))
        for code, (option, share) in enumerate(targets.items()):
            if share is None:
                continue
            if len(self.classes) > 2:
                raise InputError(
                    f"{mention(option)} needs two classes, not {quoted(self.classes)}. "
                    "Merge some with `recode=`."
                )
            self._require_positive(option)
            if (n := int(counts[code])) < patients_for(share):
                raise InputError(
                    f"{mention(option, share)} cannot be set from {counted(n, 'patient')} of "
                    f"{self.classes[code]!r}: the most that so many can show is "
                    f"{np.floor(1000 * n / (n + 1)) / 1000:g}. Ask for less, or add patients."
                )
        class_mix(options.prevalence, self.classes)
        if len(self.classes) == 2 and is_one_share(options.prevalence):
            self._require_positive("prevalence")

    def _require_positive(self, option: str) -> None:
        """Refuse an ``option`` that speaks of the positive class, if that is not known."""
        if not self.positive_is_known:
            raise InputError(
                f"{mention(option)} speaks of the class to detect, and nothing shows whether that "
                f"is {self.classes[1]!r} or {self.classes[0]!r}. Name it with `positive=`.",
                option="positive",
                alternatives=self.classes[::-1],
            )

    def models(self, search: SearchOptions, threshold: ThresholdOptions) -> tuple[Model, ...]:
        chosen = search.model
        if chosen is None or (isinstance(chosen, list | tuple) and not chosen):
            chosen = "lda" if search.selection else "guided-lda"
        return tuple(map(find_model, chosen if isinstance(chosen, list | tuple) else [chosen]))

    def targets(self, weights: Floats) -> Floats:
        return np.eye(len(self.classes))[self.codes]

    def evidence(self, x: Floats, weights: Floats, method: Ranking) -> Evidence:
        return RANKINGS[method](x, self.codes, weights, len(self.classes))

    def balanced(self, weights: Floats, how: Balance, rng: np.random.Generator) -> Floats:
        return balanced(self.codes, weights, how, rng)

    def training(
        self,
        x: Floats,
        weights: Floats,
        n_forced: int,
        n_clinical: int = 0,
        quality: Floats | None = None,
    ) -> Training:
        return Training(x, self.codes, weights, len(self.classes), n_forced, n_clinical, quality)

    def forward_order(self, x: Floats, weights: Floats, n_forced: int, most: int) -> Ints:
        return forward_order(x, self.codes, weights, len(self.classes), n_forced, most)

    def regress(self, x: Floats, weights: Floats) -> Linear:
        even = self.balanced(weights, "weights", np.random.default_rng(0))
        return cast("Linear", LOGISTIC.fit(self.training(x, even, 0), x.shape[1], {"C": 1.0})[1])

    def concordance(
        self, scores: Floats, weights: Floats, batches: Ints | None = None
    ) -> tuple[Floats, Floats]:
        return concordance(scores, self.codes, weights, batches)

    def calibrate(
        self, scores: Floats, weights: Floats, options: ThresholdOptions
    ) -> ClassCalibration:
        return calibrate(
            scores,
            self.codes,
            weights,
            prevalence=class_mix(options.prevalence, self.classes),
            sensitivity=options.sensitivity,
            specificity=options.specificity,
        )

    def marker_means(self, levels: Floats, weights: Floats) -> Floats:
        return class_moments(levels, self.codes, weights, len(self.classes)).means

    def evaluate(self, predictions: Predictions, seed: int) -> Performance:
        return evaluate(predictions, self.classes, seed)

    def difference(self, first: Predictions, second: Predictions) -> Estimate:
        return paired_difference(first, second)

    def effects(self, predictions: Predictions, covariates: Floats) -> list[Estimate]:
        return odds_ratios(predictions, covariates) if len(self.classes) == 2 else []

    def methods(self, search: SearchOptions, calibration: Calibration) -> Iterator[str]:
        class_calibration = cast("ClassCalibration", calibration)
        yield f"{_BALANCED[search.balance]}, and each patient counted once in a class."
        calls, mix = "to weigh the classes equally", "the study's mix of classes"
        if target := class_calibration.target:
            calls = f"for a {target.name} of {percent(target.share)}"
        if class_calibration.prevalence_given:
            shares = zip(self.classes, class_calibration.prevalence, strict=True)
            mix = listed((f"{100 * share:.3g}% {name}" for name, share in shares), 30)
        yield (
            f"The inner out-of-fold scores were used to calibrate probabilities, which assume "
            f"{mix}, and to set calls {calls}."
        )
        if len(self.classes) > 2:
            yield "An AUC is the mean over classes, each against the rest."


def class_mix(prevalence: Prevalence | None, classes: Sequence[str]) -> Floats | None:
    """Read the ``prevalence`` option as a share for each class; None if it was not given.

    It is the positive class's share, or shares by name. One class may be left to take the rest.
    """
    if prevalence is None:
        return None
    if isinstance(prevalence, str | Sequence):
        prevalence = _written_shares(split_names(prevalence))
    if isinstance(prevalence, Mapping):
        code_of = {name.casefold(): code for code, name in enumerate(classes)}
        shares = np.full(len(classes), np.nan)
        for name, share in prevalence.items():
            if str(name).casefold() not in code_of:
                raise InputError(
                    f"`prevalence=` names no class {name!r}. {closest(str(name), classes)}"
                )
            shares[code_of[str(name).casefold()]] = share
    else:
        shares = np.append(np.full(len(classes) - 1, np.nan), prevalence)
    if np.isnan(shares).sum() == 1:
        shares[np.isnan(shares)] = 1 - np.nansum(shares)
    if not (shares > 0).all() or abs(shares.sum() - 1) > 0.02:
        raise InputError(
            f"`prevalence=` needs a share between 0 and 1 for each of {quoted(classes)}, adding up "
            "to 1, as CLASS=SHARE. Of two classes, the positive one's is enough, such as 0.05."
        )
    mix: Floats = shares / shares.sum()
    return mix


def is_one_share(prevalence: Prevalence | None) -> bool:
    """Whether the ``prevalence`` option is a single share that does not name its class."""
    if isinstance(prevalence, str | Sequence):
        prevalence = _written_shares(split_names(prevalence))
    return prevalence is not None and not isinstance(prevalence, Mapping)


def _written_shares(texts: Sequence[str]) -> float | dict[str, float]:
    """Read ``["0.05"]`` as a number, or ``["a=0.2", "b=0.8"]`` as shares by name."""
    parts = [text.rpartition("=") for text in texts]
    try:
        shares = {name: float(share) for name, _, share in parts}
    except ValueError as error:
        raise InputError(
            f"Cannot read {mention('prevalence', ','.join(texts))}. Write a share such as 0.05, or "
            "CLASS=SHARE for each class."
        ) from error
    return shares[""] if len(parts) == 1 and "" in shares else shares
