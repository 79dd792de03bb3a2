"""Bringing the content of an older panel.json up to the current format, one format at a time.

Nothing else knows of older formats. Whatever is damaged is passed on, for validation to name.
"""

from typing import Any

FORMAT_VERSION = 3

Content = dict[str, Any]


def migrated(content: Content) -> Content:
    """The content of a panel of any released format, in the current one."""
    for step in (_from_format_1, _from_format_2)[int(content["version"]) - 1 :]:
        content = step(content)
    return content | {"version": FORMAT_VERSION}


def _from_format_1(content: Content) -> Content:
    """Format 1 knew only classes."""
    if isinstance(content.get("calibration"), dict):
        content = content | {"calibration": content["calibration"] | {"kind": "classes"}}
    return content | {"first_version": 1}


def _from_format_2(content: Content) -> Content:
    """State what the panel expects of a table, where format 2 went by the release that made it."""
    content = {"direction_known": True, "log_base": 2.0} | content
    normaliser = content.get("normaliser")
    is_on_logs = isinstance(normaliser, dict) and normaliser.get("scale") == "log"
    if content.pop("first_version", 2) == 1 and is_on_logs:
        # Release 0.1.0 went by the range alone, so its logs had any base or were differences of Ct.
        content |= {"direction_known": False, "log_base": None}
    return content
