"""Allow and deny rules, such as `bash(git *)`, `edit(src/*)` or plain `web_fetch`."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from difflib import get_close_matches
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

_RULE = re.compile(r"\s*([\w*-]+)\s*(?:\((.+)\))?\s*", re.DOTALL)
_SAME_AS = {"write": "edit"}  # Either can do the other's job, so one rule covers both.
#: A pattern for one of these is matched against the path alone.
PATH_TOOLS = ("read", "write", "edit", "grep", "lsp")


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
            subjects = [subject] if subject else _arguments(call) or [""]
            return all(any(matches(each, pattern) for pattern in patterns) for each in subjects)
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
        named = (
            f"{k}{s}{text}" for k, v in call.args.items() for text in texts_in(v) for s in "=:"
        )
        for text in [*values, *named] if (values := _arguments(call)) else ():
            subjects += [" ".join(piece.split()) for piece in [text, *re.split(r"[;\n]", text)]]
        # Letter case is ignored because on macOS `.ENV` is `.env`.
        return any(matches(s.lower(), pattern.lower()) for s in subjects for pattern in patterns)

    def unmatchable(self, tools: Mapping[str, bool]) -> Iterator[str]:
        """A warning for each rule that no call can match. `tools` says which take arguments."""
        for rule in dict.fromkeys([*self.deny, *self.allow]):
            tool, pattern = parse_rule(rule)
            if not (named := [name for name in tools if _covers(tool, name)]):
                names = {*tools, *(name.rpartition("__")[0] for name in tools)}
                close = [name for name in tools if name.endswith(f"__{tool}")][:1]
                close = close or get_close_matches(tool, names, 1)
                cause = "no tool has that name." + "".join(f" Did you mean {c}?" for c in close)
            elif pattern != "*" and not any(tools[name] for name in named):
                cause = "that tool has no arguments. Leave out the pattern."
            elif tool in PATH_TOOLS and re.match(r"/|~/|\.\./", pattern):
                cause = "write the path from the top of the workspace, as in read(src/*)."
            elif tool == "web_fetch" and pattern.startswith("domain:"):
                cause = "write the host alone, as in web_fetch(example.com)."
            else:
                continue
            yield f"The rule {rule} can match nothing: {cause}"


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


def _covers(named: str, tool: str) -> bool:
    """Whether a rule's name fits a tool. `mcp__SERVER` covers all the tools of that server."""
    tool = _SAME_AS.get(tool, tool).lower()
    return matches(tool, named) or (named.startswith("mcp__") and tool.startswith(f"{named}__"))


def _arguments(call: Call) -> list[str]:
    """Every value that the call carries, for a tool with no one argument that says what it does."""
    return [] if call.name in ("bash", "web_fetch", *PATH_TOOLS) else texts_in(call.args)


def texts_in(value: object) -> list[str]:
    """Each string and number inside a value, however deep."""
    value = value.model_dump() if hasattr(value, "model_dump") else value
    value = vars(value) if is_dataclass(value) else getattr(value, "value", value)
    if isinstance(value, dict | list | tuple | set | frozenset):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in texts_in(each)]
    return [] if value is None else [str(value)]


def _patterns(rules: Sequence[str], call: Call) -> list[str]:
    patterns = [pattern for name, pattern in map(parse_rule, rules) if _covers(name, call.name)]
    if call.name != "bash":  # As in glob, `**/` may stand for no folder at all.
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
