"""Testing a locked panel on another cohort, which may come from another platform."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Unpack, overload

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.analyses import ValidateOptions
from mirsieve.core.options.keywords import ValidateKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.options.words import SignatureScale
from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.checks.catalogue import run_checks
from mirsieve.evaluate.checks.external import Transfer, external_findings, platform_finding
from mirsieve.evaluate.checks.verdict import validation_verdict
from mirsieve.evaluate.evaluation import Judged, Tested
from mirsieve.evaluate.locked import (
    ExternalTest,
    LockedTest,
    check_splits,
    covariates_of,
    external_test,
    marker_table,
    stratum_sizes,
)
from mirsieve.evaluate.methods import Provenance
from mirsieve.evaluate.results import ValidationResult
from mirsieve.evaluate.signature_result import SignatureResult
from mirsieve.evaluate.standard import StandardTables
from mirsieve.evaluate.subgroups import Subgroups, subgroup_columns
from mirsieve.evaluate.tables import cohort_table
from mirsieve.panel import Panel
from mirsieve.panel.clinical import clinical_values
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_sources import SignatureSource
from mirsieve.panel.transfer import Applied, applied, equation_applies
from mirsieve.search.splits import FEWEST_PATIENTS
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs
from mirsieve.workflows.new_samples import (
    NameMap,
    load_for_signature,
    load_labelled,
    name_map,
    panel_or_signature,
)
from mirsieve.workflows.validate_signature import validate_signature


@overload
def validate(
    panel: Panel,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    **options: Unpack[ValidateKeywords],
) -> ValidationResult: ...
@overload
def validate(
    panel: SignatureSource,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    signature_scale: SignatureScale | None = None,
    **options: Unpack[ValidateKeywords],
) -> ValidationResult | SignatureResult: ...
@takes(LoadOptions, ValidateOptions)
def validate(
    panel: Panel | SignatureSource,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    signature_scale: SignatureScale | None = None,
    **options: Unpack[ValidateKeywords],
) -> ValidationResult | SignatureResult:
    """Test a locked panel or a published signature on other patients, and say whether it holds.

    Its equation is applied unchanged wherever it can be. Otherwise each marker is restandardised
    within the new cohort, without its outcomes. On another platform either way tests the ranking,
    and not the threshold. A signature keeps its weights; one of names alone is cross-validated.

    Parameters
    ----------
    panel : Panel, Signature, str, path or DataFrame
        A panel, its file, or the folder that holds it. The folder that a fit was saved to also
        shows who trained the panel. Or one signature, in any form that `read_signatures` takes.
    expression : str, path, DataFrame, list of these, or Cohort
        The new cohort's values.
    samples : str, path, DataFrame or list of these, optional
        Its sample sheet, unless the outcome is with the values.
    names : dict, str or path, optional
        A map from the table's miRNA names to the panel's, or a table of those two columns.
    signature_scale : {"log2", "log10", "ln", "linear", "ct", "standardised"}, optional
        What a signature's weights multiply, if it does not say so itself.
    **options

    Returns
    -------
    ValidationResult or SignatureResult
        The verdict, the figures with their intervals, each marker's effect, and the checks.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open.
    InputError
        If the panel cannot be read or applied to the table, or the patients do not differ in its
        outcome.

    Examples
    --------
    >>> from mirsieve import fit, load
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_mirnas=60, effect=2.0)
    >>> first, second = truth.draw((30, 30)), truth.draw((30, 30), seed=1)
    >>> cohort = load(first.counts, first.sheet, label="diagnosis")
    >>> panel = fit(cohort, permutations=0, repeats=1).panel
    >>> array = np.log2(second.counts + 1) / 2
    >>> result = validate(panel, array, second.sheet, label="diagnosis")
    >>> result.verdict.status, result.auc > 0.9, result.standardised
    ('holds', True, True)
    """
    panel, chosen = panel_or_signature(panel, signature_scale), picked(ValidateOptions, options)
    if isinstance(panel, Signature):
        cohort = load_for_signature(panel, expression, samples, names, options)
        return validate_signature(panel, cohort, chosen)
    pairs = name_map(panel, names, options.get("aliases"))
    cohort = load_labelled(panel, expression, samples, pairs, options)
    used, other_way = _applications(panel, cohort, pairs)
    standardised = used.panel is not panel
    test = external_test(panel, cohort, used.scored, chosen.seed)
    if not test.performance.headline.known:
        raise InputError(
            f"These patients do not differ in {test.data.outcome.name}, so the panel cannot be "
            "tested on them. Give a cohort that does, or loosen `where=`."
        )
    context = _context(used, test, cohort, chosen)
    data = context.data
    markers = marker_table(panel, used, data, used.scored.levels[test.rows], chosen.seed)
    transfer = Transfer(panel, test, markers, used.scored.other_platform)
    judged, other_figure = Judged(**test.record()), UNKNOWN
    if other_way is not None:
        suffix = "_as_locked" if standardised else "_restandardised"
        judged, other_figure = _with_other_scores(
            test, panel, cohort, other_way, suffix, chosen.seed
        )
    platform = platform_finding(
        judged, used.scored, standardised=standardised, other_way=other_figure
    )
    findings = (platform, *external_findings(transfer), *run_checks(context))
    groups = subgroup_columns(test.cohort, chosen.subgroups).iloc[data.origin]
    development = panel.development()
    provenance = Provenance.of(
        cohort.sources, chosen.seed, {"covariates": list(context.covariates)}
    )
    return ValidationResult(
        **judged.record(),
        panel=panel,
        test=test,
        standardised=standardised,
        markers=markers,
        cohort_table=cohort_table(test.cohort, data, [*data.clinical, *context.covariates]),
        development_table=development.characteristics if development else None,
        subgroups=Subgroups(groups, judged),
        standard=StandardTables.of(context, used.scored.levels[test.rows], groups),
        checks=findings,
        verdict=validation_verdict(judged, panel, findings),
        methods=" ".join(_methods(transfer, findings, provenance)),
        provenance=provenance,
    )


def _applications(
    panel: Panel, cohort: Cohort, names: Mapping[str, str]
) -> tuple[Applied, Applied | None]:
    """The panel as it is applied for the headline, and as it could also be applied, if at all.

    The locked equation comes first wherever it applies; the other way restandardises each marker.
    """
    restandardised = applied(panel, cohort, names)
    if restandardised.as_locked is not None and equation_applies(panel, cohort):
        return restandardised.as_locked, restandardised
    return restandardised, restandardised.as_locked


def _with_other_scores(
    test: ExternalTest, panel: Panel, cohort: Cohort, other_way: Applied, suffix: str, seed: int
) -> tuple[Judged, Estimate]:
    """The record with the other way's scores as further columns, and their headline."""
    same_samples = np.isin(np.arange(len(cohort.patients)), test.rows)
    other = LockedTest.of(panel, cohort, other_way.scored, seed, same_samples)
    scores = other.predictions.set_index("sample").filter(regex="^score").add_suffix(suffix)
    judged = replace(Judged(**test.record()), predictions=test.predictions.join(scores, "sample"))
    return judged, other.performance.headline


def _context(used: Applied, test: ExternalTest, cohort: Cohort, chosen: ValidateOptions) -> Context:
    """What the checks of a fit need, made for a cohort that only tests."""
    panel, scored = used.panel, used.scored
    clinical = {name: column[test.rows] for name, column in clinical_values(panel, cohort).items()}
    data = replace(test.data, clinical=clinical)
    if stratum_sizes(data).min() < FEWEST_PATIENTS:  # too few to fit clinical variables alone
        data = test.data
    alone = panel.scores(scored.levels[test.rows])
    return Context(
        judged=test,
        data=data,
        panel=panel,
        tests=[test.tested],
        splits=check_splits(data, chosen.seed),
        covariates=covariates_of(test.cohort, data, chosen.covariates),
        seed=chosen.seed,
        mirna_tests=[Tested.of_cohort(panel.calibration, alone, calibrated=scored.calibrated)],
    )


def _methods(
    transfer: Transfer, findings: Sequence[Finding], provenance: Provenance
) -> Iterator[str]:
    """The sentences of the methods paragraph."""
    panel, cohort = transfer.panel, transfer.test.cohort
    yield (
        f"A panel of {counted(len(panel.mirnas), 'miRNA')} ({panel.model}), developed on "
        f"{counted(panel.training.n_patients, 'patient')}, was tested on "
        f"{counted(len(cohort.patients), 'sample')} of "
        f"{counted(cohort.patients.nunique(), 'patient')} with mirsieve "
        f"{provenance.versions['mirsieve']}."
    )
    yield from (finding.methods for finding in findings if finding.methods)
    yield "Intervals are 95% intervals, with the patient as the independent unit."
