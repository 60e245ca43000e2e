"""The core of the edit tool: change exactly the place that was meant, or nothing."""

import difflib


def replace_once(text: str, old: str, new: str) -> str:
    """`text` with its one occurrence of `old` replaced. Raises `ValueError` unless there is one."""
    if not old:
        raise ValueError("`old` is empty. Quote the text to replace, or use write for a new file.")
    first = text.find(old)
    if first < 0:
        raise ValueError(f"`old` was not found.{_nearest(text, old)} Copy it exactly from a read.")
    second = text.find(old, first + 1)  # Unlike str.count, this sees matches that overlap.
    if second >= 0:
        lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (first, second))
        raise ValueError(
            f"`old` occurs {max(2, text.count(old))} times, first on lines {lines}. "
            "Include more of the text around the one that you mean."
        )
    return text[:first] + new + text[first + len(old) :]


def _nearest(text: str, old: str) -> str:
    wanted = old.strip().partition("\n")[0][:200]
    close = difflib.get_close_matches(wanted, [line[:200] for line in text.split("\n")[:5000]], 1)
    return f" The nearest line is {close[0]!r}." if close else ""
