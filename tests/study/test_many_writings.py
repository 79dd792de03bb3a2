"""One known cohort, written in many layouts, codings and languages.

Loading gives the truth, or asks a question one of whose answers leads to the truth. Any other
cohort, and any other error, is a failure.
"""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.decisions import OpenQuestionsError, Question

N_WRITINGS = int(os.environ.get("MIRSIEVE_WRITINGS", "40"))
N_SAMPLES = 36
STEMS = (
    "21-5p 16-5p 22-3p 24-3p 26a-5p 27a-3p 29a-3p 30d-5p 92a-3p 93-5p 99a-5p 100-5p 103a-3p "
    "125b-5p 126-3p 143-3p 145-5p 146a-5p 148a-3p 150-5p 155-5p 181a-5p 191-5p 192-5p 200c-3p "
    "205-5p 210-3p 221-3p 222-3p 223-3p 375-3p 451a 486-5p 9-5p"
)
MIRNAS = [f"hsa-miR-{stem}" for stem in STEMS.split()]


@dataclass(frozen=True)
class Language:
    sample: str
    mirna: str
    value: str
    label: str
    classes: tuple[str, str]
    status: str
    statuses: tuple[str, str]  # censored, event
    answers: tuple[str, str]  # no, yes
    alive: str
    days: str
    dates: tuple[str, str, str]  # start, death, last seen
    date_format: str
    separator: str = ","
    decimal: str = "."


LANGUAGES = {
    "English": Language(
        *("Sample", "miRNA", "Value", "Diagnosis", ("Healthy", "Cancer")),
        *("Status", ("Alive", "Dead"), ("no", "yes"), "Alive", "Days"),
        *(("Surgery", "Death", "Last seen"), "%m/%d/%Y"),
    ),
    "German": Language(
        *("Probe", "Mikro-RNA", "Wert", "Gruppe", ("gesund", "krank")),
        *("Vitalstatus", ("lebt", "verstorben"), ("nein", "ja"), "lebend", "Tage"),
        *(("OP-Datum", "Todestag", "zuletzt gesehen"), "%d.%m.%Y", ";", ","),
    ),
    "French": Language(
        *("Échantillon", "microARN", "Valeur", "Groupe", ("témoin", "malade")),
        *("Statut", ("vivant", "décédé"), ("non", "oui"), "en vie", "Jours"),
        *(("Chirurgie", "Décès", "Dernières nouvelles"), "%d/%m/%Y", ";", ","),
    ),
    "Spanish": Language(
        *("Muestra", "microARN", "Valor", "Grupo", ("sano", "enfermo")),
        *("Estado", ("vivo", "fallecido"), ("no", "sí"), "vivo", "Días"),
        *(("Cirugía", "Muerte", "Última visita"), "%d-%m-%Y", "\t", ","),
    ),
    "Chinese": Language(
        *("样本", "名称", "表达量", "分组", ("对照", "病例")),
        *("生存状态", ("存活", "死亡"), ("否", "是"), "存活", "天数"),
        *(("手术日期", "死亡日期", "末次随访"), "%Y/%m/%d"),
    ),
}


@dataclass(frozen=True)
class Truth:
    values: pd.DataFrame
    scale: str
    is_case: np.ndarray
    died: np.ndarray
    days: np.ndarray


def known_cohort(scale, ids):
    random = np.random.default_rng(0)
    logs = random.normal(9, 2.5, len(MIRNAS)) + random.normal(0, 0.8, (N_SAMPLES, len(MIRNAS)))
    values = {"counts": (2**logs).round(), "ct": (37 - logs).round(2), "log": logs.round(2)}[scale]
    lives, followed = random.exponential(1200, N_SAMPLES), random.uniform(300, 3000, N_SAMPLES)
    days = np.minimum(lives, followed).astype(int) + 1
    table = pd.DataFrame(values.astype(int) if scale == "counts" else values, ids, MIRNAS)
    return Truth(table, scale, random.permutation(N_SAMPLES) % 2 == 1, lives < followed, days)


class Writer:
    """Draws one way of writing the cohort, and remembers what it drew."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.drawn = np.random.default_rng(seed), folder, []
        self.words = LANGUAGES[self.choose(*LANGUAGES)]
        self.encoding = self.choose("utf-8", "utf-8-sig", "utf-16")

    def choose(self, *choices):
        self.drawn.append(choices[self.random.integers(len(choices))])
        return self.drawn[-1]

    def save(self, table, name, kind, title=False):
        path = self.folder / f"{name}.{kind}"
        path.parent.mkdir(exist_ok=True)
        if kind == "xlsx":
            table.to_excel(path, index=False, startrow=2 * title)
        else:
            text = table.to_csv(index=False, sep=self.words.separator, decimal=self.words.decimal)
            path.write_text("Study 12, March\n\n" * title + text, encoding=self.encoding)
        return path

    def expression(self, values):
        words = self.words
        values = values.rename_axis(index=words.sample, columns=words.mirna)
        layout = self.choose("rows", "columns", "annotated", "long", "file each")
        if layout == "file each":
            for name, row in values.iterrows():
                self.save(row.rename(words.value).reset_index(), f"runs/{name}", "csv")
            return self.folder / "runs"
        table = (values if layout == "rows" else values.T).reset_index()
        if layout == "annotated":
            table.insert(1, "Chr", [f"chr{1 + row % 9}" for row in range(len(table))])
        if layout == "long":
            table = values.stack().rename(words.value).reset_index()
        return self.save(
            table, "values", self.choose("csv", "csv", "xlsx"), self.choose(False, True)
        )

    def status(self, died):
        words = self.words
        heading, censored, event = self.choose(
            (words.status, *words.statuses),
            (words.status, f"1={words.statuses[0]}", f"0={words.statuses[1]}"),
            (words.status, 1, 2),
            (words.status, 0, 1),
            (words.status, 1, 0),
            (words.statuses[1], *words.answers),
            (words.statuses[1], None, "x"),
            (words.alive, *words.answers[::-1]),
            (words.alive, 1, 0),
        )
        return {heading: [event if dead else censored for dead in died]}

    def times(self, days, died):
        words = self.words
        form = self.choose("days", "grouped", "split", "dates", "eight digits", "day numbers")
        if form == "days":
            return {words.days: days}
        if form == "grouped":
            mark = "," if words.decimal == "." else "."
            return {words.days: [f"{day:,}".replace(",", mark) for day in days]}
        start = pd.Series(pd.date_range("2008-01-14", periods=N_SAMPLES, freq="53D"))
        start, end = (
            {
                "split": pd.Series(days, dtype="Int64"),
                "dates": dates.dt.strftime(words.date_format),
                "eight digits": dates.dt.strftime("%Y%m%d"),
                "day numbers": (dates - pd.Timestamp("1899-12-30")).dt.days.astype("Int64"),
            }[form]
            for dates in (start, start + pd.to_timedelta(days, "D"))
        )
        columns = dict(zip(words.dates, (start, end.where(died), end.mask(died)), strict=True))
        return dict(list(columns.items())[form == "split" :])

    def study(self):
        """The truth, its files, and the options that name the outcome's columns."""
        words = self.words
        pattern = self.choose("S{:02}", "{}", "Pat_{:03}", "2021-{:03}")
        ids = [pattern.format(101 + number) for number in range(N_SAMPLES)]
        truth = known_cohort(self.choose("counts", "ct", "log"), ids)
        if self.choose("classes", "survival", "survival") == "classes":
            columns = {words.label: np.array(words.classes)[truth.is_case * 1]}
            options = {"label": words.label}
        else:
            times, status = self.times(truth.days, truth.died), self.status(truth.died)
            # A heading cannot name both the status and a date.
            status = {f"{name}?" if name in times else name: status[name] for name in status}
            columns, options = times | status, {"time": list(times), "event": next(iter(status))}
        sheet = pd.DataFrame({words.sample: ids} | columns).sample(frac=1, random_state=self.random)
        shape = self.choose("plain", "plain", "titled", "sideways", "ids last")
        if shape == "sideways":
            sheet = sheet.astype(object).set_index(words.sample).T.rename_axis(words.sample)
            sheet = sheet.reset_index()
        if shape == "ids last":
            sheet = sheet.iloc[:, ::-1]
        sheet_file = self.save(sheet, "sheet", self.choose("csv", "csv", "xlsx"), shape == "titled")
        return truth, (self.expression(truth.values), sheet_file), options


def differences(cohort, truth, classes):
    """The ways in which a cohort is not the truth."""
    if sorted(cohort.expression.index) != sorted(truth.values.index):
        return [f"samples {list(cohort.expression.index[:3])} of {len(cohort.expression)}"]
    if sorted(cohort.expression.columns) != sorted(MIRNAS):
        return [f"miRNAs {sorted(set(cohort.expression.columns) ^ set(MIRNAS))[:3]}"]
    order = cohort.expression.index.get_indexer(truth.values.index)
    agrees = {
        "values": np.allclose(cohort.expression[MIRNAS].iloc[order], truth.values),
        f"scale {cohort.scale}": cohort.scale == truth.scale,
        "patients": cohort.patients.nunique() == N_SAMPLES,
    }
    if cohort.numeric is None:
        agrees["labels"] = ((cohort.labels.iloc[order] == classes[1]) == truth.is_case).all()
    else:
        agrees["events"] = (cohort.numeric.events[order] == truth.died).all()
        agrees["times"] = np.allclose(cohort.numeric.times[order], truth.days)
    return [name for name, holds in agrees.items() if not holds]


def faults(files, options, truth, classes, n_asked=0):
    """Nothing, if these options or some answers to the questions that they raise give the truth."""
    try:
        return differences(ms.load(*files, **options), truth, classes)
    except (OpenQuestionsError, Question) as error:
        question = getattr(error, "questions", [error])[0]
    if n_asked == 4:
        return [f"asked again and again: {question}"]
    wrong = []
    for answer in question.answers:
        try:
            wrong.append(faults(files, {**options, **answer.options}, truth, classes, n_asked + 1))
        except ms.InputError as error:
            wrong.append([str(error)])
        if not wrong[-1]:
            return []
    return [f"no answer is right: {question} {wrong}"]


@pytest.mark.parametrize("seed", range(N_WRITINGS))
def test_the_truth_or_a_question_that_leads_to_it(seed, tmp_path):
    writer = Writer(seed, tmp_path)
    truth, files, options = writer.study()
    assert faults(files, options, truth, writer.words.classes) == [], writer.drawn
