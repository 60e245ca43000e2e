"""Finding what a task needs beyond Python and the shell, before a model is paid to try it."""

import re
import shutil
from importlib.metadata import distributions

from decode_lite.base.text import decode
from decode_ops.evals.task import Files, Task, Unsupported

_SETTINGS = {
    "steps": "several steps",
    "environment.gpus": "a GPU",
    "environment.tpu": "a TPU",
    "environment.mcp_servers": "an MCP server",
    "environment.healthcheck": "a running service",
    "environment.allowed_hosts": "the network",
    "agent.allowed_hosts": "the network",
    "verifier.allowed_hosts": "the network",
    "verifier.environment": "a second image for its verifier",
    "verifier.collect": "commands in other services",
}
_PLAIN_IMAGE = re.compile(r"(.*/)?(python|ubuntu|debian)(-[\d-]+)?([:@].*)?")
# Where a command starts, and then its words up to an operator or a redirection.
_START = r"(?m)(?P<before>(?:^|[;&|(]|\b(?:if|then|else|do) )[ \t!]*)(?:sudo |\w+=\S* )*"
_WORDS = r"""(?P<words>(?:\\\n|"[^"\n]*"|'[^'\n]*'|(?! \d?>)[^;&|\n>#)])*)"""
_PIP = re.compile(
    _START + r"(?:(?:python[\d.]* -m |uv )?pip[\d.]* (?:-\S+ )*install|uv add)\b" + _WORDS
)
_APT = re.compile(_START + r"apt(?:-get)? (?:-\S+ )*(?:install|update|clean|autoremove)" + _WORDS)
# Harbor's template fetches uv only to run pytest and write a CTRF report. We have pytest already.
_UV_RUN = re.compile(_START + r"(?:uvx|uv run)\b" + _WORDS[:-2] + r"*?)\s(?=pytest\s|python3?\s)")
_UV_SETUP = re.compile(
    _START + r"(?:curl [^|\n]*astral\.sh/uv/[^|\n]*\|.*?\bsh\b|uv (?:init|venv)\b" + _WORDS + ")"
)
_UV_ACTIVATE = re.compile(_START + r"""(?:source|\.) \S*bin/(?:env|activate)\b["']?""")
_DOWNLOAD = re.compile(
    _START + r"(?P<what>uvx|uv (?:sync|tool|run)"
    r"|(?:npm|yarn|conda|apk|dnf|yum|gem|cargo|go) (?:install|add|ci)"
    r"|(?:curl|wget|git clone)(?=(?:\\\n|[^;&|\n])*https?://(?!localhost|127\.)))\b"
)
# What we provide in another way, or what only Harbor's own agents use.
_GIVEN = {"pip", "setuptools", "wheel", "python3", "python3-pip", "python3-venv", "python3-pytest"}
_GIVEN |= {"python-is-python3", "ca-certificates", "coreutils", "tmux", "asciinema"}
_GIVEN |= {"curl", "uv", "pytest-json-ctrf"}


def needs(what: str) -> Unsupported:
    """The error for a task that needs a real container image."""
    return Unsupported(f"The task needs {what}, which this sandbox lacks. Run it with Harbor.")


def check_task(task: Task) -> None:
    """Raise `Unsupported` if the task is unreadable, or asks for services or hardware."""
    if task.problem:
        raise Unsupported(task.problem)
    for key, what in _SETTINGS.items():
        if task.setting(key):
            raise needs(f"{what} ({key} in task.toml)")
    if (system := str(task.setting("environment.os") or "linux")).lower() != "linux":
        raise needs(system)
    if task.setting("verifier.environment_mode") == "separate":
        raise needs(_SETTINGS["verifier.environment"])
    if {"docker-compose.yaml", "docker-compose.yml"} & task.under("environment").keys():
        raise needs("the services in its docker-compose file")


def check_image(name: str) -> None:
    """Raise `Unsupported` unless this machine's Python and shell can replace the image."""
    if not _PLAIN_IMAGE.fullmatch(name):
        raise needs(f"the image {name}")


def without_installs(script: str, where: str, files: Files) -> str:
    """`script` without its installs of available packages. Any other download is `Unsupported`."""

    def skip(found: re.Match[str]) -> str:
        is_here = shutil.which if found.re is _APT else _is_installed
        wanted = _packages(found["words"], files)
        if missing := [name for name in wanted if name not in _GIVEN and not is_here(name)]:
            raise needs(f"{', '.join(missing)} (installed by {where})")
        return found["before"] + ("" if found.re is _UV_RUN else "true ")

    if _UV_SETUP.search(script):
        script = _UV_ACTIVATE.sub(r"\g<before>true ", _UV_SETUP.sub(r"\g<before>true ", script))
    for install in (_PIP, _APT, _UV_RUN):
        script = install.sub(skip, script)
    if found := _DOWNLOAD.search(script):
        raise needs(f"the network (`{found['what']}` in {where})")
    return re.sub(r" --ctrf[ =]\S+", " ", script)


def _packages(arguments: str, files: Files) -> list[str]:
    """The names that an install asks for, with those in its requirements files."""
    wanted, words = [], [word.strip("\"'") for word in arguments.replace("\\\n", " ").split()]
    for before, word in zip(["", *words], words, strict=False):
        same = [f.data for p, f in files.items() if p.split("/")[-1] == word.split("/")[-1]]
        if before in ("-r", "--requirement") and same and same[0] is not None:
            wanted += re.findall(r"(?m)^[ \t]*([^#\s]+)", decode(same[0]).text)
        elif word and not word.startswith("-") and before not in ("-p", "--python"):
            wanted.append(word)
    return [re.split(r"[=<>~!\[;]", name)[0] for name in wanted]


def _is_installed(package: str) -> bool:
    return bool(re.match(r"\w", package)) and any(True for _ in distributions(name=package))
