"""Bringing the content of an older panel.json up to the current format."""

from typing import Any

FORMAT_VERSION = 2


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """Whatever is damaged is passed on, for validation to name."""
    if content["version"] == 1 and isinstance(content.get("calibration"), dict):
        calibration = content["calibration"] | {"kind": "classes"}
        content = content | {"calibration": calibration, "first_version": 1}
    return content | {"version": FORMAT_VERSION}
