"""Parses a shell line well enough to match it against rules.

Both directions are cautious. A line that we do not fully understand is never allowed,
and anything in it that looks like a command is tried against the deny rules.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

_TOKEN = re.compile(
    r"""
      (?P<harmless> (?<=[ \t]) (?: [12]?>&[12] | [12]?>[ \t]*/dev/null ) (?=[ \t\n;|]|&&|\Z) )
    | (?P<separator> && | \|\|? | &(?!>) | [;\n] )
    | (?P<word> (?!\#) (?: '[^']*'                          # single quotes hide everything
                         | "(?: [^"\\$`] | \\. | \$\w )*"   # double quotes do not hide $( or `
                         | \\. | \$\w | [^ \t\n'"\\$`;&|<>()] )+ )
    | [ \t]+
    """,
    re.VERBOSE | re.ASCII,
)
_RUNS_ANOTHER = {
    *("sudo", "doas", "env", "command", "builtin", "exec", "eval", "xargs", "find", "nohup"),
    *("time", "timeout", "nice", "setsid", "sh", "bash", "zsh", "dash", "busybox"),
    *("stdbuf", "ionice", "flock", "watch", "parallel", "trap", "coproc", "function", "uv"),
    *("if", "then", "elif", "else", "while", "until", "do", "!", "{"),
}


def matches(text: str, pattern: str) -> bool:
    """Whether `text` fits `pattern`, where `*` is any text. `git *` also fits plain `git`."""
    return _compiled(pattern).fullmatch(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    body, end = (pattern[:-2], "(?: .*)?") if pattern.endswith(" *") else (pattern, "")
    pieces = (re.escape(piece.replace("[*]", "*")) for piece in re.split(r"(?<!\[)\*", body))
    return re.compile(".*".join(pieces) + end, re.DOTALL)


def literal(text: str) -> str:
    """The pattern that fits `text` and nothing else."""
    return text.replace("*", "[*]")


def split_commands(line: str) -> list[str] | None:
    """The commands in a line, or None if it substitutes, redirects or does anything unusual."""
    commands: list[list[str]] = [[]]
    position = 0
    while position < len(line):
        if (token := _TOKEN.match(line, position)) is None:
            return None
        if token["separator"]:
            commands.append([])
        elif token["word"]:
            commands[-1].append(token["word"])
        position = token.end()
    return [" ".join(words) for words in commands if words]


def allows_line(line: str, patterns: Sequence[str]) -> bool:
    """Whether every command in a shell line fits one of the patterns."""
    commands = split_commands(line)
    if not commands:
        return False
    return all(any(matches(command, pattern) for pattern in patterns) for command in commands)


def possible_commands(line: str) -> Iterator[str]:
    """Everything in a line that might run as a command, however it is wrapped or quoted."""
    yield line.strip()
    unquoted = re.sub(r"\\\n|\$?['\"]|\\", "", line)
    without_redirects = re.sub(r"(?:\b\d)?[<>]+&?[ \t]*[^\s;&|()`]*", " ", unquoted)
    for piece in re.split(r"[;&|\n()`]", f"{unquoted}\n{without_redirects}"):
        words = piece.split()
        wrapped = bool(words) and (
            words[0].rpartition("/")[2] in _RUNS_ANOTHER or bool(re.search("[=<>]", words[0]))
        )
        for start, word in enumerate(words if wrapped else words[:1]):
            for program in {word, word.rpartition("/")[2]}:
                yield " ".join([program, *words[start + 1 :]])
