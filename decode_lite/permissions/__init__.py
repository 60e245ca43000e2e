"""The gate: whether a tool call runs, is refused, or waits for the person."""

from decode_lite.permissions.commands import allows_line, matches
from decode_lite.permissions.decision import Decision, decide, is_edit, is_read_only
from decode_lite.permissions.rules import Rules

__all__ = ["Decision", "Rules", "allows_line", "decide", "is_edit", "is_read_only", "matches"]
