"""Panels and published signatures, head to head, in every cohort of a study."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, Unpack

from mirsieve.core.decisions import Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import BenchmarkOptions
from mirsieve.core.options.keywords import BenchmarkKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import given_options, picked, takes
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import closest, counted, listed, quoted
from mirsieve.evaluate.benchmark.panels import FittedPanel, score_panel
from mirsieve.evaluate.benchmark.result import Benchmark
from mirsieve.evaluate.benchmark.scorecard import (
    BenchmarkCohort,
    NotScored,
    Scorecard,
    score_signature,
)
from mirsieve.evaluate.benchmark.summary import AcrossCohorts, Difference
from mirsieve.evaluate.benchmark.verdict import signature_warnings
from mirsieve.evaluate.methods import Provenance
from mirsieve.loading import CohortQuestionsError, load, load_each
from mirsieve.panel.signature import Signature
from mirsieve.search.workers import Progress, workers
from mirsieve.study.between_cohorts import shared_patients
from mirsieve.study.cells.columns import text_key
from mirsieve.study.clinical import clinical_table, named_column, typed
from mirsieve.study.cohort import Cohort
from mirsieve.study.file import read_study, study_address
from mirsieve.study.files.inputs import Inputs
from mirsieve.study.record import Study
from mirsieve.workflows.benchmark_inputs import (
    Entry,
    derivations,
    for_cohort,
    named_entries,
    with_one_outcome,
)

_ONLY_COHORT = "this cohort"
_MOST_ABSENT = 0.5  # of its weight; with more missing, what is tested is another signature
_MOST_SHARED = 0.1  # of a cohort's samples; fewer in another cohort hardly narrow a pooled interval


@takes(LoadOptions, BenchmarkOptions, without=("signature",))
def benchmark(
    signatures: object,
    cohorts: Mapping[str, Cohort] | Cohort | Study | Inputs,
    samples: Inputs | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[BenchmarkKeywords],
) -> Benchmark:
    """Test panels and published signatures in several cohorts, against each other and random ones.

    No weight is refitted, except for a signature of names alone. A panel scores the patients who
    trained it only through its fit's out-of-fold predictions.

    Parameters
    ----------
    signatures : dict, list, or one of what they hold
        A fit's result, a panel or its folder, or whatever `read_signatures` takes: a formula, a
        file or a table. A dict names them. With None, a study file's ``[benchmark]`` lists them.
    cohorts : dict of str to Cohort, Cohort, Study, str or path
        Cohorts by name, or a study file. It may also be one cohort's table, as `load` takes it.
    samples : str, path, DataFrame or list of these, optional
        The sample sheet of such a table.
    progress : callable, optional
        Called with a stage's name, the tasks done and their total.
    **options

    Returns
    -------
    Benchmark
        The verdict, each signature's figure in each cohort, and the pooled ones.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open, or it is not known which classes correspond.
    InputError
        If a signature is not understood, or none can be scored.

    Examples
    --------
    >>> from mirsieve import fit
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_mirnas=200, effect=2.0)
    >>> draws = {name: truth.draw((30, 30), seed=seed) for seed, name in enumerate("abc")}
    >>> cohorts = {name: load(d.counts, d.sheet, label="diagnosis") for name, d in draws.items()}
    >>> result = benchmark({"ours": fit(cohorts["a"], permutations=0, repeats=1)}, cohorts)
    >>> result.verdict.status, result.table["scoring"].tolist()
    ('holds', ['out of fold', 'locked', 'locked'])
    """
    chosen = picked(BenchmarkOptions, _written_options(cohorts) | options)
    entries = named_entries(
        chosen.signature if signatures is None else signatures, chosen.signature_scale
    )
    _check_names(entries, chosen.reference)
    has_signs = any(isinstance(entry, Signature) and entry.weights for entry in entries.values())
    loaded = with_one_outcome(_loaded(cohorts, samples, options), needs_positive=has_signs)
    derived = derivations(chosen.derived_from, list(entries), list(loaded))
    covariates = split_names(chosen.covariates)
    prepared = _prepared(loaded, covariates, chosen.seed)

    results = {}
    with workers(1, None, None):  # which holds BLAS to one thread, so that sums round alike
        shared = _shared_samples(loaded)
        for name, entry in entries.items():
            by_cohort = {cohort.name: _scored(name, entry, cohort) for cohort in prepared}
            set_aside = _not_pooled(by_cohort, derived[name], shared, loaded)
            results[name] = AcrossCohorts(name, by_cohort, set_aside)
            if progress is not None:
                progress("Scoring signatures", len(results), len(entries))
        reference = chosen.reference or _usual_reference(entries, results)
        others = [across for name, across in results.items() if name != reference]
        paired = tuple(Difference.of(across, results[reference]) for across in others)
    warnings = signature_warnings(list(results.values()))
    if not any(across.scored for across in results.values()):
        raise InputError(" ".join(["Nothing could be scored.", *warnings[:3]]))

    sources = tuple(source for cohort in loaded.values() for source in cohort.sources)
    used = {
        "derived_from": {name: sorted(names) for name, names in derived.items() if names},
        "covariates": covariates,
        "reference": reference,
        "signature_scale": chosen.signature_scale,
    }
    return Benchmark(
        signatures={
            name: entry.panel if isinstance(entry, FittedPanel) else entry
            for name, entry in entries.items()
        },
        cohorts=loaded,
        results=results,
        reference=reference,
        paired=paired,
        covariates=tuple(covariates),
        measure=prepared[0].data.outcome.measure,
        warnings=(*_cohort_warnings(prepared, entries, covariates, shared), *warnings),
        provenance=Provenance.of(sources, chosen.seed, used),
    )


def _written_options(cohorts: object) -> dict[str, Any]:
    """What a study says under ``[benchmark]``."""
    if isinstance(cohorts, Study):
        return cohorts.options("benchmark")
    address = study_address(cohorts)
    return {} if address is None else read_study(address[0]).options("benchmark")


def _loaded(cohorts: Any, samples: Inputs | None, options: Mapping[str, Any]) -> dict[str, Cohort]:
    loading = given_options(LoadOptions, options)
    if isinstance(cohorts, Cohort):
        cohorts = {_ONLY_COHORT: cohorts}
    if isinstance(cohorts, Mapping):
        are_cohorts = bool(cohorts) and all(isinstance(each, Cohort) for each in cohorts.values())
        if not are_cohorts or loading or samples is not None:
            raise InputError(
                "Give a dict of cohorts as load returns them, and give the options of loading to "
                "load; or give a study file."
            )
        return {str(name): cohort for name, cohort in cohorts.items()}
    if not isinstance(cohorts, Study) and study_address(cohorts) is None:
        return {_ONLY_COHORT: load(cohorts, samples, **loading)}
    if samples is not None:
        raise InputError("A study file names its own sample sheets. Leave out `samples=`.")
    return load_each(cohorts, **loading)


def _check_names(entries: Mapping[str, Entry], named: str | None) -> None:
    if not entries:
        raise InputError("There is nothing to test. Give panels or signatures with `signature=`.")
    if named is not None and named not in entries:
        raise InputError(f"`reference=` names no signature {named!r}. {closest(named, entries)}")


def _usual_reference(entries: Mapping[str, Entry], results: Mapping[str, AcrossCohorts]) -> str:
    """The first panel or else the first signature, of those that most cohorts could score."""
    panels = [name for name, entry in entries.items() if isinstance(entry, FittedPanel)]
    scored_panels = [name for name in panels if results[name].scored]
    return max(scored_panels or entries, key=lambda name: len(results[name].scored))


def _prepared(
    cohorts: Mapping[str, Cohort], covariates: Sequence[str], seed: int
) -> list[BenchmarkCohort]:
    """Each cohort with those of the ``covariates`` that it has. Refuses one that none has."""
    usable = {
        name: [covariate for covariate in covariates if _varies(cohort, covariate)]
        for name, cohort in cohorts.items()
    }
    for covariate in covariates:
        if not any(covariate in names for names in usable.values()):
            columns = [column for cohort in cohorts.values() for column in cohort.sheet]
            raise InputError(
                f"`covariates=`: no cohort has a column {covariate!r} that varies. "
                f"{closest(covariate, columns)}"
            )
    return [
        BenchmarkCohort(name, cohort, clinical_table(cohort, usable[name], "covariates"), seed)
        for name, cohort in cohorts.items()
    ]


def _varies(cohort: Cohort, covariate: str) -> bool:
    column = named_column(cohort, covariate)
    return column is not None and typed(column).nunique() > 1


def _scored(name: str, entry: Entry, tested_in: BenchmarkCohort) -> Scorecard | NotScored:
    try:
        if isinstance(entry, Signature):
            return score_signature(entry, tested_in)
        return score_panel(for_cohort(name, entry, tested_in.name, tested_in.cohort), tested_in)
    except Question as question:
        raise CohortQuestionsError([(tested_in.name, question)], tested_in.cohort.study) from None


def _shared_samples(cohorts: Mapping[str, Cohort]) -> dict[tuple[str, str], int]:
    """For a smaller and a larger cohort, the samples of the first whose patients are in both."""
    by_size = sorted(cohorts, key=lambda name: (len(cohorts[name].patients), name))
    shared = {}
    for smaller, larger in combinations(by_size, 2):
        pairs = shared_patients(cohorts[larger], cohorts[smaller])
        said = (cohorts[name].options.shared_ids for name in (smaller, larger))
        same = pairs.sure | pairs.by_id if "same-patients" in said else pairs.sure
        if same:
            shared[smaller, larger] = len({row for _, row in same})
    return shared


def _not_pooled(
    results: Mapping[str, Scorecard | NotScored],
    derived_from: set[str],
    shared: Mapping[tuple[str, str], int],
    cohorts: Mapping[str, Cohort],
) -> dict[str, str]:
    """For each cohort that is to be shown but not pooled, why."""
    derived = derived_from | {
        name
        for name, result in results.items()
        if (result.account if isinstance(result, Scorecard) else result).is_derived
    }
    reasons = {
        name: "most of it is not measured there"
        for name, result in results.items()
        if isinstance(result, Scorecard) and result.account.absent_share > _MOST_ABSENT + 1e-9
    }
    for (smaller, larger), n_shared in shared.items():
        if n_shared > _MOST_SHARED * len(cohorts[smaller].patients):
            repeated, other = (larger, smaller) if smaller in derived else (smaller, larger)
            reasons[repeated] = f"it shares patients with {other}"
    reasons |= dict.fromkeys(derived, "it was derived from there")
    return {name: reasons[name] for name in results if name in reasons}


def _cohort_warnings(
    prepared: Sequence[BenchmarkCohort],
    entries: Mapping[str, Entry],
    covariates: Sequence[str],
    shared: Mapping[tuple[str, str], int],
) -> Iterator[str]:
    """What was taken to correspond, and what a cohort lacks or shares."""
    class_sets = [each.cohort.classes for each in prepared]
    class_sets += [
        entry.panel.classes for entry in entries.values() if isinstance(entry, FittedPanel)
    ]
    contrasts = {frozenset(map(text_key, classes)): classes for classes in class_sets[::-1]}
    if len(contrasts) > 1:
        pairs = (f"{classes[1]!r} against {classes[0]!r}" for classes in contrasts.values())
        yield f"By their positive classes, these were taken as one question: {listed(pairs, 8)}."
    for (smaller, larger), n_shared in shared.items():
        yield f"{smaller} has {counted(n_shared, 'sample')} of patients who are also in {larger}."
    for each in prepared:
        batches = each.cohort.batches
        if batches is not None and batches.nunique() > 1 and each.data.batches is None:
            yield (
                f"In {each.name}, samples cannot be compared within batches, so its figures may "
                "reflect the batches."
            )
        if lacking := [name for name in covariates if not _varies(each.cohort, name)]:
            yield f"In {each.name}, nothing is adjusted for {quoted(lacking)}, which it lacks."
