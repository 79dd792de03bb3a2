"""Three manuscripts from real cohorts and one from noise, with their regressions checked by R.

    python benchmarks/manuscripts.py FOLDER

Each study is run into FOLDER, and LibreOffice turns its manuscript into a PDF to be read. R then
refits every ratio of the development tables from predictions.csv, levels.csv and the sample sheet,
and each is compared with the text of its cell in the Word file. Needs `Rscript` and `soffice`.
"""

import io
import re
import subprocess
import sys
import time
from pathlib import Path

import docx
import pandas as pd
from tables import show

import mirsieve as ms

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OESOPHAGUS, ORAL = "studies/oesophagus_tumour_normal", "pairs/oral_seq_to_qpcr"
CLASSES = 'label = "label"\ngroup = "patient"\n'
SURVIVAL = 'time = "days"\nevent = "died"\n'
TESTED = 'role = "validation"\n'


def cohort(name, prefix, keys):
    files = (DATA / prefix).as_posix() + ("" if prefix.endswith("_") else "/")
    paths = f'expression = "{files}expression.csv.gz"\nsamples = "{files}samples.csv"\n'
    return f"[cohorts.{name}]\n{paths}{keys}"


STUDIES = {
    "oesophagus": cohort("TCGA", f"{OESOPHAGUS}/tcga", CLASSES)
    + cohort("GSE13937", f"{OESOPHAGUS}/gse13937", CLASSES + 'scale = "log"\n')
    + cohort("GSE43732", f"{OESOPHAGUS}/gse43732", CLASSES + TESTED + 'scale = "log"\n')
    + '[benchmark]\nsignature = ["escc_mathe.csv"]\nderived_from = ["escc_mathe=GSE13937"]\n',
    "kidney": cohort("TCGA-KIRC", "outcomes/kirc_survival", SURVIVAL)
    + '[fit]\ncovariates = ["stage", "age"]\n',
    "oral": cohort("TCGA", f"{ORAL}/train_", CLASSES)
    + cohort("qPCR", f"{ORAL}/test_", CLASSES + TESTED + 'scale = "ct"\n')
    + '[fit]\nassay = true\nmax_size = 8\nplatform = "qPCR"\n',
    "noise": f'[cohorts.shuffled]\nexpression = "{DATA.as_posix()}/outcomes/kirc_survival/'
    f'expression.csv.gz"\nsamples = "shuffled.csv"\n{SURVIVAL}'
    '[fit]\ncovariates = ["stage", "age"]\n',
}

# Prints each term's ratio, limits and p-value. The score's standard error is averaged over the
# repeats and widened for the search, as docs/methods.md says.
R_PROGRAM = r"""
suppressMessages(library(survival))
arguments <- commandArgs(TRUE)
read <- function(name) read.csv(file.path(arguments[1], name), check.names = FALSE)
scores <- read("predictions.csv"); levels <- read("tables/levels.csv")
is_survival <- length(arguments) > 1
if (is_survival) {
  sheet <- read.csv(arguments[2])
  scores <- cbind(scores, sheet[match(scores$sample, sheet$sample_id), c("age", "stage")])
}
rows <- scores[match(levels$sample, scores$sample), ]
standard <- function(x, w = rep(1, length(x))) {
  x <- x - weighted.mean(x, w); x / sqrt(weighted.mean(x^2, w))
}
fit <- function(terms, data) {
  if (is_survival) {
    model <- coxph(reformulate(terms, "Surv(time, event)"), data)
    return(coef(summary(model))[, c(1, 3), drop = FALSE])
  }
  if ("batch" %in% names(data)) terms <- c(terms, "batch")
  data$y <- data$label == "tumour"
  model <- glm(reformulate(terms, "y"), binomial, data, weights = w, epsilon = 1e-12)
  coef(summary(model))[, 1:2]
}
say <- function(term, model, b, below = 1, above = 1) cat(term, model, exp(b[1]),
  exp(b[1] - qnorm(0.975) * b[2] * sqrt(below)), exp(b[1] + qnorm(0.975) * b[2] * sqrt(above)),
  2 * pnorm(-abs(b[1] / b[2] / sqrt(below))), "\n", sep = "\t")
rows$w <- if (is_survival) 1 else 1 / ave(rep(1, nrow(rows)), rows$patient, rows$label, FUN = sum)
markers <- paste0("m", seq_len(ncol(levels) - 1))
fills <- tail(read("tables/equation.csv")$if_missing, length(markers))
filled <- Map(function(x, fill) replace(x, is.na(x), fill), levels[-1], fills)
rows[markers] <- lapply(filled, standard, rows$w)
for (m in markers) {
  say(m, 1, fit(m, rows)[m, ])
  say(m, 2, fit(union(m, if (is_survival) c("age", "stage") else markers), rows)[m, ])
}
if (is_survival) {
  scores$z <- ave(scores$score, scores$`repeat`, scores$fold, FUN = standard)
  averaged <- function(terms) {
    fits <- lapply(split(scores, scores$`repeat`), function(part) fit(terms, part))
    Reduce(`+`, fits) / length(fits)
  }
  joint <- averaged(c("z", "age", "stage"))
  alone <- rbind(averaged("z"), fit("age", rows), fit("stage", rows))
  for (term in rownames(joint)) for (model in 1:2) {
    b <- list(alone, joint)[[model]][term, ]
    if (term == "z") say(term, model, b, 1.75, 3) else say(term, model, b)
  }
}
"""


def printed_ratios(manuscript):
    """The cells of the development tables: each ratio with the p-value beside it, in order."""
    cells = []
    tables = docx.Document(manuscript).tables
    for first in ("Marker", "Variable"):
        table = next((table for table in tables if table.cell(0, 0).text == first), None)
        headings, *rows = [[c.text for c in row.cells] for row in table.rows] if table else [[]]
        columns = [n for n, heading in enumerate(headings) if re.search(r"\b[OH]R\b", heading)]
        for row in rows:
            pairs = [(row[n], row[n + 1]) for n in columns if row[n] != "Reference"]
            cells += pairs + [("\N{EN DASH}", "")] * (2 - len(columns))
    return cells


def agrees(text, value):
    """Whether a number is printed so, to the digits that it has."""
    if text.startswith("<"):
        return value < float(text[1:])
    number = text.replace(",", "")
    return abs(float(number) - value) <= 0.5001 * 10 ** -len(number.partition(".")[2])


def compared_with_r(folder, sheet):
    """How many printed numbers there are, and how many differ from R's."""
    (folder / "check.R").write_text(R_PROGRAM)
    command = ["Rscript", folder / "check.R", folder, *sheet]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    in_r = pd.read_csv(io.StringIO(output), sep="\t", header=None).iloc[:, 2:6].to_numpy()
    checks = []
    for (ratio, p), values in zip(printed_ratios(folder / "manuscript.docx"), in_r, strict=True):
        if texts := re.findall(r"[\d.,]+", ratio):
            checks += [agrees(*pair) for pair in zip([*texts, p], values, strict=True)]
    return len(checks), checks.count(False)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    signatures = pd.read_csv(DATA / "signatures/signatures.csv")
    signatures.query("signature == 'escc_mathe'").to_csv(folder / "escc_mathe.csv", index=False)
    kidney_sheet = DATA / "outcomes/kirc_survival/samples.csv"
    sheet = pd.read_csv(kidney_sheet)
    shuffled = sheet.sample(frac=1, random_state=0)[["days", "died", "age", "sex", "stage"]]
    shuffled.set_axis(sheet["sample_id"]).to_csv(folder / "shuffled.csv")
    rows = []
    for name, text in STUDIES.items():
        (folder / f"{name}.toml").write_text(text)
        start = time.process_time()
        result, out = ms.run(folder / f"{name}.toml", jobs=1), folder / name
        ms.save(result, out, force=True)
        seconds = f"{time.process_time() - start:.1f}"
        profile = f"-env:UserInstallation={(folder / 'office').resolve().as_uri()}"
        convert = ["soffice", profile, "--convert-to", "pdf", "--outdir", out]
        subprocess.run([*convert, out / "manuscript.docx"], capture_output=True, check=True)
        counts = 0, 0
        if result.fit.verdict.status != "no evidence":
            counts = compared_with_r(out, [kidney_sheet] if name == "kidney" else [])
        rows.append([name, result.verdict.headline, *counts, seconds])
    show(["Study", "Verdict", "Numbers checked", "Unlike R's", "CPU seconds"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
