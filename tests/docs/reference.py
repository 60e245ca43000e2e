"""Writes the second half of docs/commands.md from the parser: `python -m tests.docs.reference`."""

from argparse import _SubParsersAction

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
    sections = [PAGE.read_text(encoding="utf-8").split(MARK)[0] + MARK + "\n## Agent flags"]
    sections += [_list(shared.values()), "## Every command"]
    for name, parser in parsers.items():
        sections += _section(name, parser, shared)
    return "\n\n".join(sections) + "\n"


def _section(name, parser, shared):
    taken = _agent_flags(parser)
    own = [a for a in parser._actions if a.dest not in ("help", "json") and a not in taken.values()]
    notes = [f"{parser.description[0].upper()}{parser.description[1:]}."]
    also = ["`--json`"] if "--json" in parser._option_string_actions else []
    if taken:
        lacking = [flag for flag in shared if flag not in taken]
        if len(lacking) > len(taken):
            also.append(f"the [agent flags](#agent-flags) {_spelt(taken)}")
        else:
            also.append(
                "the [agent flags](#agent-flags)" + f" but {_spelt(lacking)}" * any(lacking)
            )
    if also:
        notes.append(f"It takes {' and '.join(also)}.")
    for group in parser._mutually_exclusive_groups:
        if flags := [action.option_strings[0] for action in group._group_actions]:
            notes.append(f"Give at most one of {_spelt(flags)}.")
    return [f"### `{name}`", " ".join(notes), *([_list(own)] if own else [])]


def _agent_flags(parser):
    groups = [group for group in parser._action_groups if group.title == "agent"]
    return {action.option_strings[0]: action for group in groups for action in group._group_actions}


def _spelt(flags):
    return ", ".join(f"`{flag}`" for flag in flags)


def _list(actions):
    return "\n".join(f"- `{_spelling(action)}`: {_meaning(action)}" for action in actions)


def _spelling(action):
    value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
    value = {0: "", "?": f"[{value}]", "*": f"[{value}...]"}.get(action.nargs, value)
    return " ".join([*action.option_strings, value]).strip()


def _meaning(action):
    notes = [action.help] if action.help else []
    if action.required and action.option_strings:
        notes.append("required")
    if action.default and str(action.default) not in (action.help or ""):
        notes.append(f"default: {action.default}")
    return "; ".join(notes)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
