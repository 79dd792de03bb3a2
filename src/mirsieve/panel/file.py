"""Reading panel.json, and bringing an older one up to the current format, one format at a time.

Nothing else knows of older formats. Whatever is damaged is passed on, for validation to name.
"""

import json
from pathlib import Path
from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.core.version import __version__
from mirsieve.core.wording import quoted

FORMAT_VERSION = 3
_LARGEST_FILE = 256 * 2**20  # bytes; a larger file is refused before it is read

Content = dict[str, Any]


def read_content(file: Path) -> Content:
    """The fields of a panel file in the current format, not yet validated."""
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is larger than {_LARGEST_FILE >> 20} MB")
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the panel {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file} is not a panel, or is cut off ({error}). Give the panel.json that fit wrote."
        ) from error
    if not isinstance(content, dict) or content.get("format") != "mirsieve-panel":
        raise InputError(f"{file} is not a panel. Give the panel.json that fit wrote.")
    if content.get("version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{file} has format version {quoted([content.get('version')])}, but mirsieve "
            f"{__version__} reads up to version {FORMAT_VERSION}. Upgrade mirsieve."
        )
    return migrated(content)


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
