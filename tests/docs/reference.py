"""Writes the second half of docs/commands.md from the parser: `python -m tests.docs.reference`."""

from argparse import SUPPRESS, _SubParsersAction

from decode_cli.parser import build_parser
from tests.docs.pages import ROOT

PAGE = ROOT / "docs/commands.md"
MARK = "<!-- The rest of this page is written by `python -m tests.docs.reference`. -->\n"


def commands(parser=None, words=()):
    """The parser of each command or action, by its words."""
    parser = parser or build_parser()
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            inner = (commands(each, (*words, name)) for name, each in action.choices.items())
            return {name: each for found in inner for name, each in found.items()}
    return {" ".join(words): parser}


def page():
    """The page as it should be."""
    parsers = commands()
    shared = _agent_flags(parsers["run"])
    sections = [
        PAGE.read_text(encoding="utf-8").split(MARK)[0] + MARK + "\n## Every command",
        "Each command's `--help` explains its arguments and gives their defaults.",
        "\n".join(_entry(name, parser, shared) for name, parser in parsers.items()),
        "## Agent flags",
        "\n".join(f"- `{_spelling(action)}`: {action.help}" for action in shared.values()),
    ]
    return "\n\n".join(sections) + "\n"


def _entry(name, parser, shared):
    taken = _agent_flags(parser)
    shown = [a for a in parser._actions if a.dest != "help" and a.help != SUPPRESS]
    own = [a for a in shown if a not in taken.values()]
    usage = " ".join([name, *map(_usage, own)])
    entry = f"- `{usage}`: {parser.description}."
    lacking = [flag for flag in shared if flag not in taken]
    if len(lacking) <= len(taken):
        return f"{entry} Takes the agent flags{f' except {_spelt(lacking)}' * any(lacking)}."
    return f"{entry} Also takes {_spelt(taken)}." if taken else entry


def _agent_flags(parser):
    groups = [group for group in parser._action_groups if group.title == "agent"]
    return {action.option_strings[0]: action for group in groups for action in group._group_actions}


def _spelt(flags):
    return ", ".join(f"`{flag}`" for flag in flags)


def _usage(action):
    if action.option_strings and not action.required:
        return f"[{_spelling(action)}]"
    return _spelling(action)


def _spelling(action):
    value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
    value = {0: "", "?": f"[{value}]", "*": f"[{value}...]"}.get(action.nargs, value)
    return " ".join([*action.option_strings, value]).strip()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
