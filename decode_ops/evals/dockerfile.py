"""Reading a Dockerfile as a recipe that a sandbox can follow: files, commands and variables."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import PurePosixPath

from decode_ops.evals.needs import check_image, needs, without_installs
from decode_ops.evals.task import File, Files, Task, Unsupported

#: A placeholder for the sandbox's PATH, filled in when a command runs.
OWN_PATH = "${PATH}"
DEFAULT_WORKDIR = "/app"
_IGNORED = {"CMD", "EXPOSE", "LABEL", "MAINTAINER", "SHELL", "STOPSIGNAL", "USER", "VOLUME"}
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")


@dataclass(frozen=True)
class Run:
    command: str
    folder: str
    env: Mapping[str, str]


@dataclass
class Recipe:
    """A step is a command to run, or files to write at their absolute paths."""

    workdir: str = "/"
    env: dict[str, str] = field(default_factory=dict)
    steps: list[Run | Files] = field(default_factory=list)


def read_recipe(task: Task) -> Recipe:
    """What builds the task's environment. With no Dockerfile, its files are the workspace."""
    recipe, arguments = Recipe(), dict[str, str]()
    workdir = str(task.setting("environment.workdir") or "")
    if "environment/Dockerfile" in task.files:
        text = task.text("environment/Dockerfile")
    else:
        image = task.setting("environment.docker_image") or "python"
        text = f"FROM {image}\nWORKDIR {workdir or DEFAULT_WORKDIR}\nCOPY . ."
    instructions = list(_instructions(text))
    if "WORKDIR" not in dict(instructions):
        recipe.workdir = DEFAULT_WORKDIR
    for word, rest in instructions:
        try:
            _follow(word, rest, recipe, arguments, task)
        except (ValueError, IndexError) as error:
            raise Unsupported(f"The Dockerfile's `{word} {rest}` is malformed: {error}.") from None
    recipe.workdir = _absolute(recipe.workdir, workdir)
    recipe.env |= variables(task, "environment.env")
    return recipe


def variables(task: Task, key: str) -> dict[str, str]:
    """A table of variables in task.toml. No value is ever taken from the host's environment."""
    if not isinstance(table := task.setting(key) or {}, dict):
        raise Unsupported(f"{key} in task.toml is not a table. Correct it.")
    values = {name: str(value) for name, value in table.items()}
    for name, value in values.items():
        if found := re.fullmatch(r"\$\{(\w+)(?::-(.*))?\}", value):
            if found[2] is None:
                raise needs(f"your variable {found[1]} ({key} in task.toml)")
            values[name] = found[2]
    return values


def _instructions(text: str) -> Iterator[tuple[str, str]]:
    """Each instruction's keyword and the rest, with continued lines and here-documents joined."""
    lines, whole = iter(text.split("\n")), ""
    for line in lines:
        if line.strip()[:1] in ("", "#"):
            continue
        whole += line.rstrip()
        if whole.endswith("\\"):
            whole = whole[:-1]
            continue
        word, rest = [*whole.split(None, 1), ""][:2]
        if marker := re.search(r"(?<![<\w])<<-?['\"]?([A-Za-z_]\w*)['\"]?", rest):
            body = _here_document(lines, marker[1], "\t" if "<<-" in marker[0] else "")
            rest = body if rest == marker[0] else f"{rest}\n{body}\n{marker[1]}"
        yield word.upper(), rest
        whole = ""


def _here_document(lines: Iterator[str], end: str, indent: str) -> str:
    return "\n".join(takewhile(lambda line: line != end, (line.lstrip(indent) for line in lines)))


def _follow(word: str, rest: str, recipe: Recipe, arguments: dict[str, str], task: Task) -> None:
    known = {"PATH": OWN_PATH, "HOME": "/root"} | arguments | recipe.env

    def words() -> list[str]:
        return [_VARIABLE.sub(value_of, word) for word in _as_list(rest) or shlex.split(rest)]

    def value_of(found: re.Match[str]) -> str:
        return known.get(found[1] or found[2]) or found[3] or ""

    if word == "FROM":
        if recipe.steps:
            raise needs("a build in several stages")
        check_image(next((name for name in words() if not name.startswith("--")), ""))
    elif word == "WORKDIR":
        recipe.workdir = _absolute(recipe.workdir, " ".join(words()))
        recipe.steps.append({recipe.workdir: File(None)})
    elif word == "ENV" and "=" not in words()[0]:
        recipe.env[words()[0]] = " ".join(words()[1:])
    elif word in ("ENV", "ARG"):  # A bare `ARG NAME` keeps the value that it had before FROM.
        values = dict(pair.split("=", 1) for pair in words() if "=" in pair)
        (recipe.env if word == "ENV" else arguments).update(values)
    elif word in ("COPY", "ADD") and not rest.startswith("<<"):
        recipe.steps.append(dict(_copied(word, words(), recipe.workdir, _context(task))))
    elif word == "RUN":
        command = shlex.join(_as_list(rest)) or re.sub(r"^(--\S+\s+)+", "", rest)
        command = without_installs(command, "its Dockerfile", task.files)
        recipe.steps.append(Run(command, recipe.workdir, arguments | recipe.env))
    elif word not in _IGNORED:
        raise needs(f"its Dockerfile's `{word} {rest.splitlines()[0]}`")


def _as_list(rest: str) -> list[str]:
    """The words of an instruction in its JSON form, or none."""
    with suppress(ValueError):
        return list(map(str, json.loads(rest))) if rest.startswith("[") else []
    return []


def _copied(word: str, words: list[str], workdir: str, files: Files) -> Iterator[tuple[str, File]]:
    """Where a COPY puts each file. Of a folder, it takes the contents and not the folder itself."""
    flags = dict(flag.partition("=")[::2] for flag in words if flag.startswith("--"))
    *sources, target = [name for name in words if not name.startswith("--")]
    is_fetched = word == "ADD" and any(re.search(r"://|\.(tar|tgz)\b", name) for name in sources)
    if is_fetched or flags.keys() - {"--chown", "--chmod", "--link"}:
        raise needs(f"its Dockerfile's `{word} {' '.join(words)}`")
    if re.search(r"x|[1357]\d\d$", flags.get("--chmod", "")):
        files = {name: File(file.data, executable=True) for name, file in files.items()}
    to = _absolute(workdir, target)
    is_folder = target.endswith(("/", ".")) or to == workdir
    for source in (_absolute("/", source)[1:] for source in sources):
        if not (found := [name for name in ["", *files] if _fits(name, source)]):
            raise Unsupported(f"The Dockerfile copies {source}, which environment/ lacks. Add it.")
        for name in found:
            if name and files[name].data is not None:
                path = posixpath.join(to, posixpath.basename(name)) if is_folder else to
                yield path, files[name]
                continue
            yield to, File(None)
            for path in (path for path in files if path.startswith(f"{name}/") or not name):
                yield posixpath.join(to, path.removeprefix(name).lstrip("/")), files[path]


def _context(task: Task) -> Files:
    """The build context: the files of environment/ that .dockerignore does not exclude."""
    files = task.under("environment")
    rules = task.text("environment/.dockerignore").split("\n") if ".dockerignore" in files else []
    is_kept = dict.fromkeys(files, True)
    for rule in (rule.strip() for rule in rules if rule.strip()[:1] not in ("", "#")):
        pattern = _absolute("/", rule.removeprefix("!"))[1:]
        for name in files:
            if any(_fits(str(p), pattern) for p in [name, *PurePosixPath(name).parents[:-1]]):
                is_kept[name] = rule[0] == "!"
    return {name: file for name, file in files.items() if is_kept[name]}


def _fits(path: str, pattern: str) -> bool:
    if "**" in pattern:
        return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
    is_level = path.count("/") == pattern.count("/") and bool(path) == bool(pattern)
    return is_level and fnmatchcase(path, pattern)


def _absolute(folder: str, path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(folder, path)).lstrip("/")
