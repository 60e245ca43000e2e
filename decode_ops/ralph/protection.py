"""Which files the agent must not be able to change: whatever decides the verdict."""

import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache, cached_property
from itertools import accumulate, dropwhile
from pathlib import Path

from decode_ops.ralph.checkpoints import Checkpoint
from decode_ops.ralph.installs import installed_folder_of

_JS = ("js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx")
#: The names that pytest, unittest, node, jest, vitest, go and cargo find by themselves.
TESTS = (
    *("test", "tests", "test*.py", "*_test.*", "*.test.*", "*.spec.*", "testdata", "tests.rs"),
    *("__tests__", "__snapshots__", "__mocks__"),
    *(f"{stem}.{suffix}" for stem in ("test", "spec", "test-*", "*-test") for suffix in _JS),
)
CONFIGURATION = (
    *("PROMPT.md", ".decode", "Makefile", "GNUmakefile", "tox.ini", "noxfile.py", "setup.cfg"),
    *("pyproject.toml", "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("*.dist-info", "*.egg-info", "sitecustomize", "usercustomize"),
    *("sitecustomize.py*", "usercustomize.py*", "package.json", ".npmrc", ".mocharc.*"),
    *("jest.config.*", "jest.setup.*", "vite.config.*", "vitest.*.?s", "vitest.*.??s"),
    *("go.mod", "go.work", "Cargo.toml", ".cargo"),
)
DEFAULTS = (*TESTS, *CONFIGURATION)
_LOADED_FIRST = sys.stdlib_module_names | {
    *("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"),
}
_MODULE = re.compile(r"(\w+)(/__init__)?\.(py|pyc|([\w-]+\.)?so)")
_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|(ba|da|z)?sh|node|ruby|perl)")
_WRAPPER = re.compile(r"env|time|timeout|nice|exec|uv|poetry|pdm|npx|run|[\d.]+[smh]?|-.*|.*=.*")
_NPM_SCRIPT = re.compile(r"\b(?:npm|yarn|pnpm) (?:run )?([\w:-]+)")


@dataclass(frozen=True)
class Protection:
    """A glob protects a path if it matches the whole path, or any name or folder along it."""

    globs: Sequence[str]
    exceptions: Sequence[str] = ()
    #: The files that the verifier's reports have named as tests.
    reported: set[str] = field(default_factory=set)

    def excepts(self, path: str) -> bool:
        return _fits(path, tuple(self.exceptions))

    def covers(self, path: str, start: Checkpoint) -> bool:
        if folder := installed_folder_of(path):  # A package's own tests decide nothing.
            return "/" in folder and self.covers(folder.rpartition("/")[0], start)
        if ".git" in path.split("/") or self.excepts(path):
            return False
        return self.names_a_test(path) or _has_name(path, self._names) or _shadows(path, start)

    def names_a_test(self, path: str) -> bool:
        """Whether `path` fits a rule for tests or one of the person's, not just configuration."""
        return path in self.reported or _has_name(path, self._tests) or _fits(path, self._others)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """The defaults, which match one name only: `test*.py` is not about testbed/app.py."""
        return tuple(glob for glob in self.globs if glob in DEFAULTS)

    @cached_property
    def _tests(self) -> tuple[str, ...]:
        return tuple(glob for glob in self.globs if glob in TESTS)

    @cached_property
    def _others(self) -> tuple[str, ...]:
        return tuple(glob for glob in self.globs if glob not in DEFAULTS)


def protection_for(
    verify: str, root: Path, protect: Sequence[str] = (), unprotect: Sequence[str] = ()
) -> Protection:
    """The defaults, the scripts that the verifier runs, and the person's own globs."""
    commands = [verify]
    with suppress(OSError, ValueError, LookupError, TypeError):
        scripts = json.loads((root / "package.json").read_bytes())["scripts"]
        commands += [str(scripts[name]) for name in _NPM_SCRIPT.findall(verify) if name in scripts]
    return Protection([*DEFAULTS, *scripts_run_by("\n".join(commands)), *protect], unprotect)


def could_shadow(path: str) -> bool:
    """Whether a package with this path would be imported in place of pytest's or Python's own."""
    return path in _LOADED_FIRST


def scripts_run_by(command: str) -> list[str]:
    """The programs that a command line runs, such as check.py in `python check.py data.txt`."""
    return [script for piece in re.split(r"[;&|\n]", command) for script in _scripts(piece)]


def _scripts(command: str) -> list[str]:
    words = list(dropwhile(_WRAPPER.fullmatch, (word.strip("'\"()") for word in command.split())))
    plain = [word for word in words[1:] if word[:1] != "-"]
    if "pytest" in words and "--doctest-modules" not in words:
        return [name for word in words if (name := word.partition("::")[0]).endswith(".py")]
    if "unittest" in plain and "discover" not in plain:
        modules = [word.removesuffix(".py").split(".") for word in plain if word != "unittest"]
        return [f"{path}.py" for parts in modules for path in accumulate(parts, "{}/{}".format)]
    if {"jest", "vitest", "mocha"} & set(words[:1]) or {"node", "--test"} <= set(words):
        return [word for word in plain if word.rpartition(".")[2] in _JS]
    if words and _INTERPRETER.fullmatch(words[0]):
        return [] if {"-m", "-c"} & set(words[1:3]) else plain[:1]
    return [word for word in words[:1] if "." in word or "/" in word]


def _shadows(path: str, start: Checkpoint) -> bool:
    """`python -m` looks in the project first, so a new pytest.py or argparse.py would be run."""
    return bool((found := _MODULE.fullmatch(path)) and could_shadow(found[1]) and path not in start)


def _has_name(path: str, globs: tuple[str, ...]) -> bool:
    return any(map(_pattern(globs).match, path.lower().split("/")))


def _fits(path: str, globs: tuple[str, ...]) -> bool:
    names = path.lower().split("/")
    return any(map(_pattern(globs).match, [*names, *accumulate(names, "{}/{}".format)]))


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    forms = [glob.lower().removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs]
    forms += [form.replace("/**/", "/") for form in forms if "/**/" in form]
    return re.compile("|".join(map(translate, forms)) or "(?!)")
