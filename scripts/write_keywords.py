"""Write the option groups again as TypedDicts, which type checkers and editors can read.

Run it after adding or changing an option: ``python scripts/write_keywords.py``.
"""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

from mirsieve.core.options import analyses, outcomes, reading, samples, words
from mirsieve.core.options.schema import options_of

TARGET = Path(__file__).parents[1] / "src/mirsieve/core/options/keywords.py"

_NOT_OF_TABLES = ("id_column", "id_pattern", "sheet_layout", "sheet_decimal")
_NOT_OF_SHEETS = ("sample_column", "mirna_column", "value_column", "layout", "id_pattern")
# For each TypedDict: the functions that take it, their groups, and the options that they leave out.
KEYWORDS = {
    "LoadKeywords": ("`load`, `inspect` and `predict`", [samples.LoadOptions], ()),
    "ReadExpressionKeywords": ("`read_expression`", [reading.ReadingOptions], _NOT_OF_TABLES),
    "ReadSamplesKeywords": (
        "`read_samples`",
        [reading.ReadingOptions],
        (*_NOT_OF_SHEETS, "decimal", "sheet_decimal"),
    ),
    "FitKeywords": (
        "`fit`",
        [
            analyses.ValidationOptions,
            analyses.RunOptions,
            analyses.SearchOptions,
            analyses.ThresholdOptions,
        ],
        (),
    ),
    "ValidateKeywords": ("`validate`", [samples.LoadOptions, analyses.ValidateOptions], ()),
    "BenchmarkKeywords": (
        "`benchmark`",
        [samples.LoadOptions, analyses.BenchmarkOptions],
        ("signature",),
    ),
    "RecalibrateKeywords": ("`recalibrate`", [samples.LoadOptions, analyses.ThresholdOptions], ()),
    "RunKeywords": ("`run`", [samples.LoadOptions, analyses.RunOptions], ()),
    "PlanKeywords": ("`plan`", [analyses.PlanOptions], ()),
    "ExploreKeywords": ("`explore`", [analyses.ExploreOptions], ()),
    "RankKeywords": ("`rank_cohort`", [analyses.RankOptions], ()),
    "CompareKeywords": ("`compare`", [analyses.CompareOptions, analyses.RunOptions], ()),
}
# What a caller may also give, since it is read as text.
_ALSO_TAKES = {"log_base": "int", "positive": "int", "sample_column": "int"}

_HEADER = '''"""The keywords of each public function, for type checkers and editors.

Written by scripts/write_keywords.py from the option groups. Edit those, and run it again.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict
'''


def source() -> str:
    """The text of keywords.py, formatted."""
    parts = [_HEADER]
    for module in (analyses, outcomes, reading, samples, words):
        parts.append(f"from {module.__name__} import {', '.join(_type_aliases(module))}")
    for name, (functions, groups, left_out) in KEYWORDS.items():
        base = "TypedDict"
        if len(groups) > 1 and groups[0] is samples.LoadOptions:
            base, groups = "LoadKeywords", groups[1:]
        parts.append(f'class {name}({base}, total=False):\n    """The options of {functions}."""\n')
        for group in groups:
            for option, annotation in _annotations(group).items():
                if option not in left_out:
                    parts.append(f"    {option}: {annotation}")
    tidy = _ruff("\n".join(parts), "check", "--select", "I,F401", "--fix")
    return _ruff(tidy, "format")


def _type_aliases(module: object) -> list[str]:
    """The names that a module assigns. Ruff then drops those that no annotation uses."""
    statements = ast.parse(inspect.getsource(module)).body
    return [node.targets[0].id for node in statements if isinstance(node, ast.Assign)]


def _annotations(group: type) -> dict[str, str]:
    """Each option's type as its group's source spells it, so that aliases keep their names."""
    written = {}
    for parent in group.__mro__[:-1]:
        for node in ast.parse(inspect.getsource(parent)).body[0].body:
            if isinstance(node, ast.AnnAssign):
                written.setdefault(node.target.id, ast.unparse(node.annotation))
    return {
        name: f"{_ALSO_TAKES[name]} | {written[name]}" if name in _ALSO_TAKES else written[name]
        for name in options_of(group)
    }


def _ruff(text: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--stdin-filename", str(TARGET), "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    TARGET.write_text(source(), newline="\n")
