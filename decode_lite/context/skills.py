"""Skills: instructions that cost one line of the window until they are needed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from unicodedata import normalize

from decode_lite.base.errors import ToolError
from decode_lite.base.front_matter import split_front_matter
from decode_lite.context.memory import Reader
from decode_lite.sandbox.protocol import Workspace

FOLDER = ".decode/skills"
_NAME = re.compile(r"(?=.{1,64}$)[^\W_]+(-[^\W_]+)*")  # The letters may be of any script.
_MAX_DESCRIPTION_CHARS = 1024


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str

    def __str__(self) -> str:
        return f"Skill {self.name}, whose files are in {FOLDER}/{self.name}/:\n\n{self.body}"


@dataclass
class Skills:
    """A workspace's skills by name, and a line about each one that had to be skipped."""

    usable: dict[str, Skill] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def expand(self, line: str) -> str:
        """A line that starts with `/name`, with that skill's text in place of its name."""
        first, *rest = line.split(maxsplit=1) or [""]
        skill = self.usable.get(first[1:].lower()) if first.startswith("/") else None
        return "\n\n".join([str(skill), *rest]) if skill else line


def catalogue(skills: Mapping[str, Skill]) -> str:
    """All that the model is told of the skills until it loads one."""
    lines = [f"- {skill.name}: {skill.description}" for skill in skills.values()]
    heading = "# Skills\nWhen one of these fits the task, load it first with the skill tool."
    return "\n".join([heading, *lines]) if lines else ""


def load_skills(workspace: Workspace, read: Reader) -> Skills:
    skills = Skills()
    try:
        paths = [path.removeprefix(f"{FOLDER}/").split("/") for path in workspace.files(FOLDER)]
    except ToolError:
        return skills
    for folder in dict.fromkeys(path[0] for path in paths if len(path) > 1):
        names = (p[1] for p in paths if p[0] == folder and p[1:] and p[1].lower() == "skill.md")
        path = f"{FOLDER}/{folder}/{next(names, 'SKILL.md')}"
        try:
            skill = parse_skill(folder, read(path))
            skills.usable[skill.name] = skill
        except ValueError as error:
            skills.skipped.append(f"Skipped the skill {path}: {error}.")
    return skills


def parse_skill(folder: str, text: str) -> Skill:
    """The skill in a SKILL.md. Raises `ValueError` if it breaks the format's rules."""
    if not text.strip():
        raise ValueError("the file is missing, empty or not readable")
    fields, body = split_front_matter(text)
    name = normalize("NFKC", folder)  # macOS may store one letter of a file's name as several.
    if normalize("NFKC", str(fields.get("name"))) != name:
        raise ValueError(f"its `name` must be the name of its folder, {folder}")
    if not _NAME.fullmatch(name) or name != name.lower():
        raise ValueError("a name is 1 to 64 lowercase letters and digits, with single hyphens")
    about = fields.get("description")
    if not isinstance(about, str) or not 0 < len(about.strip()) <= _MAX_DESCRIPTION_CHARS:
        raise ValueError(f"it needs a `description` of 1 to {_MAX_DESCRIPTION_CHARS} characters")
    return Skill(name, " ".join(about.split()), body)
