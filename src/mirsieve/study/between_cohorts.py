"""What must be settled before cohorts train together: one outcome, and who is in several.

Each question is about one cohort, and its answers are keys of that cohort's section.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice, permutations

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import DAYS_IN
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.mirnas import match_mirnas
from mirsieve.study import tcga
from mirsieve.study.cells.columns import text_key
from mirsieve.study.cohort import Cohort, FollowUp, Measurements
from mirsieve.study.samples.same_sample import (
    ProfileBasis,
    column_means,
    match_samples,
    nearest,
    profile_logs,
)

_MOST_ANSWERS = 6  # every way to pair off three classes
_UNLIKE_TIMES = 3  # a ratio of longest follow-ups; the nearest units, weeks and months, have 4.3


def questions_between(cohorts: Mapping[str, Cohort]) -> list[tuple[str, Question]]:
    """What is open between the cohorts, each with the name of the cohort that is to answer."""
    _refuse_unlike_outcomes(cohorts)
    leader = leader_of(cohorts)
    questions = [
        (name, question)
        for name, cohort in cohorts.items()
        if (question := about_classes(cohort, leader, cohorts[leader]))
    ]
    questions += _about_time_units(cohorts)
    for first, second in combinations(cohorts, 2):
        if question := _about_ids(cohorts[first], first, cohorts[second]):
            questions.append((second, question))
    return questions


def leader_of(cohorts: Mapping[str, Cohort]) -> str:
    """The cohort whose outcome names that of all, in whatever order they were given."""

    def rank(name: str) -> tuple[int, bool, int, str]:
        cohort = cohorts[name]
        return len(cohort.classes), cohort.positive_is_known, len(cohort.patients), name

    return max(cohorts, key=rank)


def _refuse_unlike_outcomes(cohorts: Mapping[str, Cohort]) -> None:
    kinds = {name: kind_of_outcome(cohort) for name, cohort in cohorts.items()}
    if len(set(kinds.values())) > 1:
        raise InputError(
            "Cohorts that train together need one outcome, but "
            f"{listed(f'{name!r} has {kind}' for name, kind in kinds.items())}. "
            "Give each the same in the study file, or pick one cohort, as in "
            f"study.toml:{next(iter(cohorts))}."
        )


def kind_of_outcome(cohort: Cohort) -> str:
    """Classes, survival, a quantity or none, in the words of a sentence."""
    if isinstance(cohort.numeric, Measurements):
        return "a quantity"
    if cohort.numeric is not None:
        return "survival"
    return "none" if cohort.labels is None else "classes"


def about_classes(cohort: Cohort, leader_name: str, leader: Cohort) -> Question | None:
    """Ask unless the cohort's classes are among the leader's, with the same one positive."""
    ours, theirs = ({text_key(name): name for name in each.classes} for each in (cohort, leader))
    unmatched = [name for key, name in ours.items() if key not in theirs]
    if unmatched:
        free = [name for key, name in theirs.items() if key not in ours]
        pairings = islice(permutations(free, len(unmatched)), _MOST_ANSWERS)
        text = (
            f"Its classes are {quoted(cohort.classes)}, and those of {leader_name!r} are "
            f"{quoted(leader.classes)}. Which is which? To leave a class out, use `where=`."
        )
        renamings = (dict(zip(unmatched, pairing, strict=True)) for pairing in pairings)
        return Question("labels", text, [_renaming(cohort, leader, new) for new in renamings])
    both_known = cohort.positive_is_known and leader.positive_is_known and len(theirs) == 2
    if not both_known or list(ours) == list(theirs):
        return None
    other, positive = leader.classes
    text = (
        f"Its positive class is {cohort.classes[-1]!r}, and that of {leader_name!r} is "
        f"{positive!r}. Do the names mean the same in both?"
    )
    swapped = dict(zip(cohort.classes, (other, positive), strict=True))
    same = Answer(f"They do, and {positive!r} is to be detected", {"positive": positive})
    return Question("labels", text, [same, _renaming(cohort, leader, swapped)])


def _renaming(cohort: Cohort, leader: Cohort, new_names: Mapping[str, str]) -> Answer:
    """The answer that recodes the cohort's classes so."""
    class_of = {
        value: new_names.get(name, name) for value, name in _classes_by_value(cohort).items()
    }
    # With the leader's values too, the answer is also right as a flag, which holds for both.
    taken = set(map(text_key, class_of))
    for value, name in _classes_by_value(leader).items():
        if text_key(value) not in taken:
            class_of[value] = name
    spelling = {text_key(name): name for name in leader.classes}
    recode = {
        name: sorted(value for value in class_of if spelling[text_key(class_of[value])] == name)
        for name in leader.classes
    }
    options: dict[str, object] = {"recode": {name: rule for name, rule in recode.items() if rule}}
    if leader.positive_is_known:
        options["positive"] = leader.classes[-1]
    return Answer(listed(f"{old!r} is {new!r}" for old, new in new_names.items()), options)


def _classes_by_value(cohort: Cohort) -> dict[str, str]:
    """Each value of the label's column, and the class that it was read as."""
    labels = pd.Series(cohort.labels)
    written = cohort.sheet.get(cohort.label or "", labels)
    return dict(zip(written.astype(str), labels, strict=True))


def _about_time_units(cohorts: Mapping[str, Cohort]) -> Iterator[tuple[str, Question]]:
    """Ask for each unknown unit of time, unless none is known and the times are alike."""
    follow_ups = {
        name: cohort.numeric
        for name, cohort in cohorts.items()
        if isinstance(cohort.numeric, FollowUp)
    }
    longest = {name: float(follow_up.times.max()) for name, follow_up in follow_ups.items()}
    unknown = [name for name, follow_up in follow_ups.items() if follow_up.unit is None]
    if not unknown or (
        len(unknown) == len(cohorts)
        and max(longest.values()) < _UNLIKE_TIMES * min(longest.values())
    ):
        return
    for name in unknown:
        text = (
            f"Its follow-up runs to {longest[name]:,.4g}, in a unit that nothing shows. It must be "
            "put in one unit with that of the other cohorts."
        )
        answers = [Answer(f"It is in {unit}", {"time_unit": unit}) for unit in DAYS_IN]
        yield name, Question("outcome", text, answers)


@dataclass(frozen=True)
class SharedPatients:
    """Pairs of rows, one of each of two cohorts, that belong to one patient."""

    sure: set[tuple[int, int]]  # by a TCGA barcode, or by being the same sample
    by_id: set[tuple[int, int]]  # two studies may also number their samples alike


def shared_patients(first: Cohort, second: Cohort) -> SharedPatients:
    """Who is in both cohorts. Ids count unless either cohort calls them a coincidence."""
    sure = _equal(_barcoded_patients(first), _barcoded_patients(second))
    sure |= _same_samples(first, second)
    by_id: set[tuple[int, int]] = set()
    if first.has_ids and second.has_ids and "coincidence" not in _said_of_ids(first, second):
        by_id = _equal(first.patients.tolist(), second.patients.tolist())
        by_id |= _equal(first.patients.index.tolist(), second.patients.index.tolist())
    return SharedPatients(sure, by_id)


def _said_of_ids(first: Cohort, second: Cohort) -> set[str]:
    return set(filter(None, (first.options.shared_ids, second.options.shared_ids)))


def _about_ids(first: Cohort, first_name: str, second: Cohort) -> Question | None:
    """Ask where most of a cohort's ids recur, as with two numberings, and nothing confirms them.

    Taking a few for one patient costs little, and is the safe side.
    """
    if _said_of_ids(first, second):
        return None
    shared = shared_patients(first, second)
    rows = sorted({row for _, row in shared.by_id})
    confirmed = {row for _, row in shared.by_id & shared.sure}
    n_smaller = min(len(first.patients), len(second.patients))
    if 2 * len(rows) <= n_smaller or 2 * len(confirmed) >= len(rows):
        return None
    text = (
        f"{counted(len(rows), 'sample has', 'samples have')} the id of a sample or a patient of "
        f"{first_name!r}, such as {quoted(sorted(set(second.patients.iloc[rows]))[:3])}. The "
        "values do not show that they are the same people."
    )
    answers = [
        Answer("They are the same patients", {"shared_ids": "same-patients"}),
        Answer("They are other people, numbered alike", {"shared_ids": "coincidence"}),
    ]
    return Question("patients", text, answers)


def _barcoded_patients(cohort: Cohort) -> list[str]:
    codes = tcga.barcodes(cohort.expression.index.tolist(), cohort.sheet)
    return [code[0] if code else "" for code in codes]


def _equal(first: list[str], second: list[str]) -> set[tuple[int, int]]:
    """For each of the second's names, its row and one of the first's that has it."""
    row_of = {name.casefold(): row for row, name in enumerate(first) if name}
    names = map(str.casefold, second)
    return {(row_of[name], row) for row, name in enumerate(names) if name in row_of}


def _same_samples(first: Cohort, second: Cohort) -> set[tuple[int, int]]:
    """The rows that are one sample measured twice, by their profiles."""
    if len(first.patients) < len(second.patients):  # the larger shows better what is usual
        return {(row, other) for other, row in _same_samples(second, first)}
    known_logs, new_logs = (profile_logs(each.expression, each.scale) for each in (first, second))
    matches = match_mirnas(known_logs.columns, new_logs.columns, near=True)
    known_name = {match.name: name for name, match in sorted(matches.items())}
    known, new = known_logs[list(known_name.values())].to_numpy(), new_logs[list(known_name)].values
    if (basis := ProfileBasis.learn(known)) is None:
        return set()
    rows = np.flatnonzero(match_samples(new, known, pd.factorize(first.patients)[0]).same)
    # A repeat is nearest to its original as it stands, or once the cohorts' means are matched.
    views = (new, new - column_means(new) + basis.usual)
    searches = [nearest(basis.profiles(view[rows]), basis.profiles(known)) for view in views]
    (as_given, correlations), (as_matched, matched_correlations) = searches
    partners = np.where(correlations >= matched_correlations, as_given, as_matched)
    return set(zip(partners.tolist(), rows.tolist(), strict=True))
