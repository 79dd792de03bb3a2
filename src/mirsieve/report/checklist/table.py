"""The items of TRIPOD+AI (2024) and REMARK, by their own numbers and in our words.

items.tsv names the ``facts`` that answer each item, and what is ``left`` even with all of them.
"""

import csv
from collections.abc import Collection, Mapping
from importlib.resources import files

import pandas as pd

ANSWERED, IN_PART, OPEN = "answered", "in part", "for the authors"


def checklist(facts: Mapping[str, str], guidelines: Collection[str]) -> pd.DataFrame:
    """A row for each item. It is answered only if the run has every fact that it needs.

    >>> row = checklist({"gaps": "None."}, ["TRIPOD+AI"]).set_index("item").loc["11"]
    >>> row["status"], row["from_this_run"]
    ('in part', 'None.')
    """
    lines = files(__package__).joinpath("items.tsv").read_text("utf-8").splitlines()
    rows = []
    for item in csv.DictReader(lines, delimiter="\t", restval=""):
        if item["guideline"] not in guidelines:
            continue
        needed, left = item["facts"].split(), item["left"]
        known = [facts[key] for key in needed if facts.get(key)]
        status = OPEN
        if known:
            status = IN_PART if left or len(known) < len(needed) else ANSWERED
        if status == IN_PART and not left:
            left = "Add what this run did not cover."
        elif needed and not known:
            left = ""  # it would speak of an answer that is not there
        own = {name: item[name] for name in ("guideline", "item", "topic", "asks")}
        rows.append(own | {"status": status, "from_this_run": " ".join(known), "to_add": left})
    return pd.DataFrame(rows)
