"""Values from JSON that another program wrote, where anything may be missing or mistyped."""

import json
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]
_YEAR_3000 = 32_503_680_000


def dig(value: Any, *keys: str) -> Any:
    """The nested value at these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def count(value: Any, *keys: str) -> int:
    found = dig(value, *keys)
    return found if type(found) is int and 0 < found < 10**12 else 0


def objects(value: Any, *keys: str) -> list[Record]:
    found = dig(value, *keys)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def words(content: Any) -> str:
    """The text of a message, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (text(block, "text") for block in objects(content))))


def parsed(value: Any) -> Any:
    """What a JSON string holds. Anything else comes back as it is."""
    try:
        return json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return value


def moment(value: Any) -> float:
    """Seconds since 1970 from ISO 8601, seconds or milliseconds, or else 0."""
    try:
        if isinstance(value, str):
            when = datetime.fromisoformat(value)
            value = when.replace(tzinfo=when.tzinfo or UTC).timestamp()
        seconds = float(value / 1000 if value > _YEAR_3000 else value)
    except (TypeError, ValueError, OverflowError):
        return 0
    return seconds if 0 < seconds < _YEAR_3000 else 0
