"""Allow and deny rules, such as `bash(git *)`, `edit(src/*)` or plain `web_fetch`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from decode_lite.base.errors import UsageError
from decode_lite.base.messages import Call
from decode_lite.base.parts import Parts
from decode_lite.permissions.commands import (
    allows_line,
    literal,
    matches,
    possible_commands,
    split_commands,
)

_RULE = re.compile(r"\s*(\w+)\s*(?:\((.+)\))?\s*", re.DOTALL)
_SAME_AS = {"write": "edit"}  # Either can do the other's job, so one rule covers both.


@dataclass(frozen=True)
class Rules:
    """The calls that the person has allowed or denied in advance."""

    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    parts: Parts = field(default_factory=Parts, repr=False, compare=False)

    def __post_init__(self) -> None:
        for rule in (*self.allow, *self.deny):
            parse_rule(rule)

    def allows(self, call: Call) -> bool:
        """Whether the allow rules cover all that the call does."""
        patterns, subject = _patterns(self.allow, call), _subject(call)
        if call.name != "bash":
            return any(matches(subject, pattern) for pattern in patterns)
        if "*" in patterns or literal(subject) in patterns:
            return True
        return self.parts.use(allows_line)(subject, patterns)

    def denies(self, call: Call) -> bool:
        """Whether a deny rule covers any of what the call does."""
        if not (patterns := _patterns(self.deny, call)):
            return False
        subjects = [_subject(call)]
        if call.name == "bash":
            subjects += possible_commands(subjects[0])
        else:  # A rule for a folder covers what is in it.
            subjects += [subjects[0][: slash.start()] for slash in re.finditer("/", subjects[0])]
        # Letter case is ignored because on macOS `.ENV` is `.env`.
        return any(matches(s.lower(), pattern.lower()) for s in subjects for pattern in patterns)


def parse_rule(rule: str) -> tuple[str, str]:
    """A rule's tool and pattern."""
    if not isinstance(rule, str) or (found := _RULE.fullmatch(rule)) is None:
        raise UsageError(f"{rule!r} is not a rule. Write tool or tool(pattern), as in bash(git *).")
    tool, pattern = found[1].lower(), (found[2] or "*").strip()
    if tool == "web_fetch" and "/" in pattern:
        raise UsageError(f"{rule!r} would never match. Name a host, as in web_fetch(example.com).")
    if tool == "bash":
        pattern = pattern.replace("\xa0", " ")  # A rule pasted from a web page must still match.
    else:
        pattern = re.sub(r"^\./|(?<=/)$", lambda edge: "" if edge[0] else "*", pattern)
    return _SAME_AS.get(tool, tool), pattern


def rules_for(call: Call) -> list[str]:
    """The narrowest rules that allow this call again."""
    subject = _subject(call)
    subjects = (split_commands(subject) if call.name == "bash" else None) or [subject]
    tool = _SAME_AS.get(call.name, call.name)
    if not subject and tool not in ("bash", "web_fetch"):
        return [tool]
    return [f"{tool}({literal(each)})" for each in subjects if each]


def _patterns(rules: Sequence[str], call: Call) -> list[str]:
    tool = _SAME_AS.get(call.name, call.name)
    patterns = [pattern for name, pattern in map(parse_rule, rules) if name == tool]
    if tool != "bash":  # As in glob, `**/` may stand for no folder at all.
        patterns += [pattern.replace("**/", "") for pattern in patterns if "**/" in pattern]
    return patterns


def _subject(call: Call) -> str:
    """What a rule's pattern is matched against: the command, the host or the path."""
    if call.name == "bash":
        return str(call.args.get("command", "")).strip()
    if call.name == "web_fetch":
        try:
            return (urlsplit(str(call.args.get("url", ""))).hostname or "").rstrip(".")
        except ValueError:
            return ""
    return posixpath.normpath(str(call.args["path"])) if "path" in call.args else ""
