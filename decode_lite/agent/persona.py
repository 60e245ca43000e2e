"""A persona is a job description: some instructions, and the tools that the job needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.front_matter import split_front_matter
from decode_lite.base.text import read_text

DEFAULT_PERSONA = "build"
_FIELDS = ("description", "tools", "without", "base_prompt", "opening", "nudge", "lenient")
BUILT_IN = Path(__file__).parent / "personas"


@dataclass(frozen=True)
class Persona:
    """`tools` and `without` hold tool names, in which `*` stands for any text."""

    name: str
    description: str = ""
    tools: Sequence[str] = ("*",)
    without: Sequence[str] = ()
    prompt: str = ""
    #: Whether the instructions that personas share come before `prompt`.
    base_prompt: bool = field(default=True, repr=False)
    #: For a weak model: a command that the harness runs for it first, and what it is told, once,
    #: if it would stop with no file changed.
    opening: str = field(default="", repr=False)
    nudge: str = field(default="", repr=False)
    #: Whether a call written as JSON, or a whole corrected file, counts as a real call.
    lenient: bool = field(default=False, repr=False)


def visible_tools(persona: Persona, names: Sequence[str]) -> list[str]:
    """The tools that this persona's model is shown, in the order of `names`."""

    def fits(name: str, patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    return [name for name in names if fits(name, persona.tools) and not fits(name, persona.without)]


def persona_files(root: Path, home: Path) -> dict[str, Path]:
    """Each persona's file. A project can add personas, but not replace ours or the user's."""
    folders = (root / ".decode/personas", BUILT_IN, home / "personas")
    files = (path for folder in folders for path in sorted(folder.glob("*.[mM][dD]")))
    return {path.stem.lower(): path for path in files if path.is_file() and not path.is_symlink()}


def load_persona(name: str, root: Path, home: Path) -> Persona:
    files = persona_files(root, home)
    if name.lower() not in files:
        raise UsageError(f"There is no persona {name!r}. Choose from: {', '.join(sorted(files))}.")
    return read_persona(files[name.lower()])


def read_persona(path: Path) -> Persona:
    try:
        fields, prompt = split_front_matter(read_text(path))
        # A misspelt `tools` must not quietly give the persona every tool.
        if unknown := set(fields) - {"name", *_FIELDS}:
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(_FIELDS)}")
        tools, without = _names(fields.get("tools", "*")), _names(fields.get("without", []))
    except (OSError, ValueError) as error:
        raise UsageError(f"The persona {path} cannot be used: {error}. Correct it.") from None
    about, opening, nudge = (str(fields.get(k) or "") for k in ("description", "opening", "nudge"))
    aids = (fields.get("base_prompt") is not False, opening, nudge, fields.get("lenient") is True)
    return Persona(path.stem.lower(), about, tools, without, prompt, *aids)


def _names(value: object) -> list[str]:
    if not isinstance(value, str | list):
        raise ValueError("`tools` and `without` must list tool names")
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    return [str(name).lower() for name in names]
