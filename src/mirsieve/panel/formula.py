"""Parsing a signature as papers print it: a weighted sum, a ratio, or a list. Nothing is run.

The text is cut into tokens. A list is recognised by the order of its tokens' kinds. Anything else
must be a formula, which recursive descent reduces to one weight for each miRNA and an intercept.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import SignatureScale
from mirsieve.mirnas import entries
from mirsieve.panel.signature import Signature

_MOST_CHARACTERS = 100_000
_MOST_NESTING = 30  # brackets and signs within one another; far below Python's recursion limit

# Typographic variants, each replaced by one character, so that places in the text stay the same.
_VARIANTS = {
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\ufe63\uff0d\u00ad",
    "\u00d7": "\u2217\u22c5\u2219\u2022\u2715\u2716\u2a2f\uff0a",
    " ": "\u00a0\u2002\u2003\u2005\u2009\u200a\u200b\u202f\u3000\ufeff\r\"'\u201c\u201d",
    "+": "\uff0b",
    "=": "\uff1d",
    "/": "\u2215\u2044\u00f7",
    "(": "\uff08",
    ")": "\uff09",
    ",": "\uff0c\u3001",
    "2": "\u2082",
    "\u0394": "\u2206\u25b3",
}
_PLAIN = str.maketrans({variant: plain for plain, some in _VARIANTS.items() for variant in some})
_EXPONENT = str.maketrans(
    "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079\u207b", "0123456789-"
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}

# A star before a number multiplies; any other is the old mark of a precursor's minor product.
_ARM = r"(?:[-\u2212._][35]p)?(?:\*(?!\s*[(\[]?\s*[-\u2212]?\.?\d|\s*\(\s*[-\u2212]))?"
_LETTER = r"(?:(?!x[\d(])[a-z])"  # an x before a number multiplies
# A copy number follows the same separator as the miRNA's number, and starts no coefficient.
_NAME = re.compile(
    r"MI(?:MAT)?\d{7}|(?:[a-z]{3,4}[-\u2212._]|hsa ?|mmu ?|rno ?)??(?:micro-?rna|mirna|mir|let)"
    r"(?P<separator>[-\u2212._ ]?)(?:(?:bart|bhrf|ul|us|k|h)(?=\d))?"
    rf"[1-9]\d*(?:{_LETTER}{{1,2}}(?!{_LETTER}))?"
    rf"(?:(?:-|(?<=\w)(?! )(?P=separator))[1-9]\d?(?![\dp]|[.,\u00b7]\d+(?![\dp])))?{_ARM}",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?P<digits>\d+(?:[.,\u00b7]\d+)?|\.\d+)"
    r"(?:e(?P<e>[-+\u2212]?\d+)"
    r"|\s*[\u00d7*x]\s*10(?:\^|\*\*|(?=[-\u2212]\d+(?![.\d])|[\u207b\u00b2\u00b3\u2074-\u2079]))"
    r"(?P<bracket>\()?(?P<power>[-\u2212\u207b]?[\d\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+)"
    r"(?(bracket)\)))?",
    re.IGNORECASE,
)
_SCALES: dict[SignatureScale, str] = {
    "log10": r"log_?10|lg",
    "log2": r"log(?:_?2)?(?:-transformed)?",
    "ln": r"ln",
    "ct": r"(?:\u0394 ?|delta[- ]?|d){0,2}c[tq]",
    "standardised": r"z(?:[- ]?scores?)?|standardi[sz]ed",
    "linear": r"linear|2(?:\^|\*\*)?[-\u2212](?:\u0394|d)c[tq]",  # pasting flattens the power
}
_FILLERS = (
    r"expression|expr|levels?|values?|of|the|relative|normali[sz]ed|ratio|abundance|intercept"
)
_DIRECTIONS = {
    1.0: r"(?:up(?:-?regulated)?|over-?expressed|high(?:er)?|increased|risky?|positive)\b|\u2191",
    -1.0: r"(?:down(?:-?regulated)?|under-?expressed|low(?:er)?|decreased|protective|negative)\b"
    r"|\u2193",
}
_WORD_END = r"(?:_|(?![a-z])|(?=(?:hsa|has|mir|let)))"
# Each kind of token is one character, so that a regular expression can describe a list.
_TOKENS = {
    " ": rf"[ \t]+|(?:{_FILLERS}){_WORD_END}|[.,;](?=\s*$)",
    "e": rf"e(?:xp)?{_WORD_END}",  # "expression" in most papers, but the exponential in some
    "s": rf"(?:{'|'.join(_SCALES.values())}){_WORD_END}",
    "d": "|".join(_DIRECTIONS.values()),
    "*": rf"[\u00d7*\u00b7]|x{_WORD_END}",
    "n": _NAME.pattern,
    "9": _NUMBER.pattern,
    "+": r"[-+\u2212]",
    "/": r"/",
    "(": r"[(\[{]",
    ")": r"[)\]}]",
    ":": r"[:=]",
    ",": r"[,;&]|and\b",
    "\n": r"\n",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _TOKENS.items()}
_FIRST_NAME = re.compile(rf"(?<![a-z])(?:exp|e|x)?(?:{_NAME.pattern})", re.IGNORECASE)
# As in "miR-218-5p, -142-3p and -150", where the first name's beginning holds for all.
_SHORTENED = re.compile(
    rf"-(?!1\b)[1-9]\d*[a-z]{{0,2}}(?:-[1-9](?!p))?{_ARM}(?= *(?:[,;\n]|and\b|\.?\s*$))"
)
# As in "risk:", "logit(p = HCC) =", "ln(p/(1-p)) =" or "index = logit(p) =".
_LABEL = re.compile(r"(?m)^((?:[^=:(\n]|\((?:[^()\n]|\([^()\n]*\))*\))+)[=:](?:[^=\n]*=)?")
_BULLET = re.compile(rf"(?im)^ *(?:[-*\u00d7]|\d+[.)])[ \t]+(?=(?:{_NAME.pattern})[^*\u00d7\n]*$)")
_ITEM = re.compile(r"(?:d:?)?n+|\+n|n:?(?:d|\+?9|\((?:d|\+?9)\))")
_EXAMPLE = "Write a sum such as 0.4 * miR-21 - 0.3 * miR-126, a ratio, or a list of names."


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


class _Misprint(Exception):
    """What could not be understood, and at which character."""

    def __init__(self, start: int, problem: str) -> None:
        self.start, self.problem = start, problem


def parse_signatures(text: str, source: str, name: str) -> list[Signature]:
    """The signatures in a text. A line that starts with ``NAME =`` or ``NAME:`` begins another.

    ``source`` is how messages call the text, and ``name`` is given to a signature without one.

    >>> parse_signatures("risk = (0.4 x expression of has-mir-21) - 0,3miR-126", "", "")
    [<Signature 'risk': 0.4 * log2(hsa-mir-21) - 0.3 * log2(miR-126)>]
    """
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"{source} is over {_MOST_CHARACTERS:,} characters, and so no signature.")
    plain = _without_marks(text.translate(_PLAIN))
    try:
        return [
            _signature(label or name, list(_tokens(plain[:end], start)), end)
            for label, start, end in _labelled_parts(plain)
        ]
    except _Misprint as misprint:
        place = _place(text, misprint.start)
        raise InputError(f"{source} is not understood at {place}: {misprint.problem}") from None


def names_a_mirna(text: str) -> bool:
    """Whether a miRNA's name stands anywhere in the text."""
    return bool(_FIRST_NAME.search(text.translate(_PLAIN)))


def member_name(printed: str) -> str:
    """A name with plain hyphens, and hsa for its common misprint.

    >>> member_name(" has\u2011mir\u2011137")
    'hsa-mir-137'
    """
    name = printed.translate(_PLAIN).replace("\u2212", "-").strip()
    return re.sub(r"(?i)^has(?=[-._ ]?(?:mir|let))", "hsa", name)


def direction_of(word: str) -> float | None:
    """1 for a word such as "up" or "risk", -1 for "down" or "protective"; otherwise None."""
    signs = (sign for sign, words in _DIRECTIONS.items() if re.fullmatch(words, word, re.I))
    return next(signs, None)


def _without_marks(text: str) -> str:
    """Blank comments, and a list's bullets or numbers if every line that names a miRNA has one."""

    def blank(mark: re.Match[str]) -> str:
        return " " * len(mark[0])

    text = re.sub(r"(?m)^ *#.*", blank, text)
    lines = [line for line in text.splitlines() if names_a_mirna(line)]
    return _BULLET.sub(blank, text) if len(lines) > 1 and all(map(_BULLET.match, lines)) else text


def _place(text: str, start: int) -> str:
    line_start = text.rfind("\n", 0, start) + 1
    rest = text[start:].partition("\n")[0].rstrip()[:30]
    line_number = text.count("\n", 0, start) + 1
    line = f"line {line_number}, " if "\n" in text.strip() else ""
    return f"{line}character {start - line_start + 1} ({repr(rest) if rest else 'its end'})"


def _labelled_parts(text: str) -> list[tuple[str, int, int]]:
    """Each signature's label, and where its formula or list starts and ends."""
    labels = [
        label
        for label in _LABEL.finditer(text)
        if not names_a_mirna(label[0]) and not _heads_a_list(label)
    ]
    ends = [*(label.start() for label in labels), len(text)]
    parts = [
        (label[1].strip(), label.end(), end) for label, end in zip(labels, ends[1:], strict=True)
    ]
    return [("", 0, ends[0]), *parts] if text[: ends[0]].strip() or not parts else parts


def _heads_a_list(label: re.Match[str]) -> bool:
    """Whether it gives the direction of the names after it: "risk" may also name a formula."""
    if direction_of(label[1].strip()) is None:
        return False
    next_line = label.string[label.end() :].lstrip().partition("\n")[0]
    return not re.search(r"[=/+\u00d7]|\d[.\u00b7]\d|\d ?\*|\s[-\u2212]\s", next_line)


def _tokens(text: str, position: int) -> Iterator[_Token]:
    beginning, previous = "", ""  # the last name up to its number, and the last token's kind
    while position < len(text):
        if previous == "," and beginning and (shortened := _SHORTENED.match(text, position)):
            yield _Token("n", beginning + shortened[0], position)
            position, previous = shortened.end(), "n"
            continue
        kind, match = _token_at(text, position)
        if kind == "n" and match["separator"] is not None:
            beginning = text[position : match.start("separator")]
        if kind != " ":
            previous = kind
            yield _Token(kind, match[0], position)
        position = match.end()


def _token_at(text: str, position: int) -> tuple[str, re.Match[str]]:
    for kind, pattern in _PATTERNS.items():
        if match := pattern.match(text, position):
            return kind, match
    raise _Misprint(position, f"this is no miRNA, number or operator. {_EXAMPLE}")


def _signature(name: str, tokens: list[_Token], end: int) -> Signature:
    if not any(token.kind == "n" for token in tokens):
        raise _Misprint(tokens[0].start if tokens else end, f"it names no miRNA. {_EXAMPLE}")
    if items := _list_items(tokens):
        return _from_list(name, items)
    tokens = [token for token in tokens if token.kind != "\n"]
    _refuse_joined_intercept(tokens[-1])
    total = _Parser([*tokens, _Token("$", "", end)]).whole()
    weights = tuple(total.weights.values())
    return Signature(name, tuple(total.weights), weights, total.constant, total.scale)


def _refuse_joined_intercept(last: _Token) -> None:
    """A formula that ends in "miR-126-2" subtracts 2, unless miRBase knows such a copy."""
    name = member_name(last.text)
    shorter = re.sub(r"-\d+$", "", name)
    if last.kind == "n" and shorter != name and list(entries([shorter, name])) == [shorter]:
        problem = f"miRBase has no {name}. To subtract a number, put spaces around the minus."
        raise _Misprint(last.start, problem)


def _number(token: _Token) -> float:
    parts = _NUMBER.fullmatch(token.text)
    assert parts is not None
    digits = re.sub("[,\u00b7]", ".", parts["digits"])
    power = (parts["e"] or parts["power"] or "0").translate(_EXPONENT).replace("\u2212", "-")
    return float(f"{digits}e{power}")


def _sign(token: _Token) -> float:
    return 1.0 if token.text == "+" else -1.0


# Lists


def _kinds(tokens: list[_Token]) -> str:
    return "".join(token.kind for token in tokens)


def _split(tokens: list[_Token], separators: str) -> list[list[_Token]]:
    runs = groupby(tokens, lambda token: token.kind in separators)
    return [list(run) for is_separator, run in runs if not is_separator]


def _list_items(tokens: list[_Token]) -> list[list[_Token]] | None:
    """The items of a list, each some names or one name with its weight; None for a formula."""
    items, lines = [], _split(tokens, "\n")
    for line in lines:
        is_table_row = len(lines) > 1 and re.fullmatch(r"n,(?:d|\+?9)", _kinds(line))
        if is_table_row:
            items.append([line[0], *line[2:]])
        else:
            items += _split(line, ",")
    kinds = list(map(_kinds, items))
    if "," not in _kinds(tokens) and ("+n" in kinds or kinds == ["n+9"]):
        return None  # a sum, perhaps broken over lines
    odd = [item for item, kind in zip(items, kinds, strict=True) if not _ITEM.fullmatch(kind)]
    if odd and "," in _kinds(tokens) and "*" not in _kinds(tokens):
        raise _Misprint(
            odd[0][0].start,
            "an item of a list is a miRNA's whole name, with any coefficient or direction.",
        )
    return None if odd else items


def _from_list(name: str, items: list[list[_Token]]) -> Signature:
    """A heading such as "up:" holds for the names after it, until the next."""
    if all(_kinds(item) == "n+9" and item[2].start > item[1].start + 1 for item in items):
        problem = "this may be a dash or a sign. Write miR-21: 0.4 or miR-21: -0.4."
        raise _Misprint(items[0][1].start, problem)
    members: list[tuple[_Token, float | None]] = []
    heading = None
    for item in items:
        if _kinds(item).startswith("d:"):
            heading = direction_of(item[0].text)
        weight = _item_weight(item)
        members += [
            (token, heading if weight is None else weight) for token in item if token.kind == "n"
        ]
    weights = tuple(weight for _, weight in members if weight is not None)
    if weights and len(weights) < len(members):
        raise _Misprint(
            next(token.start for token, weight in members if weight is None),
            "this miRNA has no coefficient or direction, as others have. Give one to all or none.",
        )
    return Signature(name, tuple(member_name(token.text) for token, _ in members), weights or None)


def _item_weight(item: list[_Token]) -> float | None:
    by_kind = {token.kind: token for token in item}
    if "d" in by_kind:
        return direction_of(by_kind["d"].text)
    sign = _sign(by_kind["+"]) if "+" in by_kind else None
    return (sign or 1.0) * _number(by_kind["9"]) if "9" in by_kind else sign


# Formulas


@dataclass(frozen=True)
class _Sum:
    """A weight for each miRNA, a constant, and any scale that the miRNAs are said to be on."""

    weights: dict[str, float] = field(default_factory=dict)
    constant: float = 0.0
    scale: SignatureScale | None = None
    is_ratio: bool = False  # on the log2 scale only for want of another

    @property
    def is_one_mirna(self) -> bool:
        return list(self.weights.values()) == [1.0]

    def times(self, factor: float) -> "_Sum":
        weights = {name: factor * weight for name, weight in self.weights.items()}
        return replace(self, weights=weights, constant=factor * self.constant)

    def plus(self, other: "_Sum", sign: _Token) -> "_Sum":
        scales = {part.scale or "log2" for part in (self, other) if part.weights}
        if len(scales) > 1:
            raise _Misprint(sign.start, "its terms are on different scales. Put all on one.")
        weights = dict(self.weights)
        for name, weight in other.weights.items():
            weights[name] = weights.get(name, 0.0) + weight
        is_ratio = all(part.is_ratio for part in (self, other) if part.weights)
        return _Sum(weights, self.constant + other.constant, self.scale or other.scale, is_ratio)


class _Parser:
    """Recursive descent: a sum of products of factors, each perhaps with a word for its scale."""

    def __init__(self, tokens: list[_Token]) -> None:
        self._ahead = tokens[::-1]
        self._depth = 0

    @property
    def _next(self) -> _Token:
        return self._ahead[-1]

    def whole(self) -> _Sum:
        """All the tokens as one sum."""
        total = self._sum()
        if self._next.kind == ")":
            raise _Misprint(self._next.start, "this bracket closes none that is open.")
        if self._next.kind != "$":
            raise _Misprint(self._next.start, f"a plus or a minus was expected. {_EXAMPLE}")
        return total

    def _sum(self) -> _Sum:
        total = self._product()
        while self._next.kind == "+":
            sign = self._ahead.pop()
            total = total.plus(self._product().times(_sign(sign)), sign)
        return total

    def _product(self) -> _Sum:
        product = self._quotient()
        while self._next.kind in "*n9(se":
            is_implied = self._next.kind != "*"
            start = (self._next if is_implied else self._ahead.pop()).start
            factor = self._quotient()
            _check_factors(product, factor, start, is_implied=is_implied)
            product = (
                product.times(factor.constant)
                if product.weights
                else factor.times(product.constant)
            )
        return product

    def _quotient(self) -> _Sum:
        """A ratio of two miRNAs is the difference of their logs."""
        is_bare_name = self._next.kind == "n"
        top = self._factor()
        if self._next.kind != "/":
            return top
        slash = self._ahead.pop()
        if is_bare_name and self._next.kind == "9":  # as in miR-221/222
            raise _Misprint(slash.start, "write each miRNA's whole name, or bracket the divisor.")
        bottom = self._factor()
        if not bottom.weights and bottom.constant:
            return top.times(1 / bottom.constant)
        if not all(
            part.is_one_mirna and not (part.constant or part.scale) for part in (top, bottom)
        ):
            raise _Misprint(slash.start, "a ratio must be of one miRNA's level to another's.")
        return replace(top.plus(bottom.times(-1), slash), scale="log2", is_ratio=True)

    def _factor(self) -> _Sum:
        token = self._ahead.pop()
        self._depth += 1
        if self._depth > _MOST_NESTING:
            raise _Misprint(token.start, "brackets are nested too deeply.")
        if token.kind == "+":
            factor = self._factor().times(_sign(token))
        elif token.kind in "se":
            factor = _on_scale(self._factor(), token)
        elif token.kind == "9":
            factor = _Sum(constant=_number(token))
        elif token.kind in "n(":
            is_name = token.kind == "n"
            factor = _Sum({member_name(token.text): 1.0}) if is_name else self._bracketed(token)
            if factor.weights and self._next.kind in "se":  # as in "miR-21 Ct"
                factor = _on_scale(factor, self._ahead.pop())
        else:
            raise _Misprint(token.start, "a miRNA or a number was expected.")
        self._depth -= 1
        return factor

    def _bracketed(self, opening: _Token) -> _Sum:
        inside = self._sum()
        if self._next.text != _CLOSING[opening.text]:
            raise _Misprint(opening.start, "this bracket is not closed.")
        self._ahead.pop()
        return inside


def _check_factors(first: _Sum, second: _Sum, start: int, *, is_implied: bool) -> None:
    """Refuse a product that no paper means: it comes of a lost sign or power, or a citation."""
    if first.weights and second.weights:
        raise _Misprint(start, "miRNAs are multiplied. Is a plus or a minus missing?")
    if not first.weights and not second.weights:
        raise _Misprint(start, "two numbers stand together. Is an operator or a power missing?")
    is_coefficient = first.is_one_mirna and not second.constant.is_integer()
    if is_implied and not second.weights and not is_coefficient:
        raise _Misprint(start, "a number follows without an operator. Is it a citation?")


def _on_scale(operand: _Sum, word: _Token) -> _Sum:
    """A miRNA or a ratio, with a word such as log2 or Ct that says what its weight multiplies."""
    if word.kind == "e":
        if not operand.is_one_mirna or operand.constant:
            raise _Misprint(word.start, "give only the sum inside the exponential.")
        return operand
    spelled = word.text.rstrip("_")
    scale = next(scale for scale, words in _SCALES.items() if re.fullmatch(words, spelled, re.I))
    is_log = scale in ("log2", "log10", "ln")
    is_pair = sorted(operand.weights.values()) == [-1.0, 1.0] and not operand.constant
    # The 1 of log2(x + 1) is a pseudocount, which the cohort's own stands for.
    is_level = operand.is_one_mirna and operand.constant in (0, is_log) and not operand.scale
    is_log_ratio = is_pair and operand.is_ratio and is_log
    is_difference_of_cts = is_pair and scale == "ct" and (operand.is_ratio or not operand.scale)
    if not (is_level or is_log_ratio or is_difference_of_cts):
        raise _Misprint(word.start, f"{spelled} must be that of one miRNA, or of a ratio of two.")
    return _Sum(operand.weights, scale=scale)
