"""The settings of a run. A flag overrides the environment, which overrides the default."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.home import decode_home, from_env

LATEST = "latest"
MIN_WINDOW = 4_000
SANDBOXES = ("auto", "none", "bubblewrap", "docker", "podman", "modal")


class Mode(StrEnum):
    """How much the agent may do without asking."""

    DEFAULT = "default"  # read freely, ask for the rest
    EDIT = "edit"  # change files too
    PLAN = "plan"  # read only, and do not ask
    BYPASS = "bypass"  # anything that no rule denies


@dataclass(frozen=True)
class Limits:
    """When to give up on a run. A `timeout_s` of None means no time limit."""

    max_requests: int = 50
    timeout_s: float | None = None

    def __post_init__(self) -> None:
        if self.max_requests < 1:
            raise UsageError(f"--max-requests is {self.max_requests}; it must be 1 or more.")
        if self.timeout_s is not None and not 0 < self.timeout_s < math.inf:
            raise UsageError(f"--timeout is {self.timeout_s}; give a number of seconds above 0.")


@dataclass(frozen=True)
class Settings:
    """Everything about a run that a flag can set."""

    dir: Path = field(default_factory=Path.cwd)
    model: str = field(default_factory=lambda: from_env("DECODE_MODEL") or "practice")
    base_url: str | None = field(default_factory=lambda: from_env("DECODE_BASE_URL"))
    api_key: str | None = field(default_factory=lambda: from_env("DECODE_API_KEY"), repr=False)
    #: Added to the agent's instructions.
    system: str = ""
    #: None is `build`, or on a resume the persona that the session had.
    persona: str | None = None
    #: In tokens. None is the model's own, if that is known.
    context_window: int | None = None
    mode: Mode = Mode.DEFAULT
    #: One of `SANDBOXES`.
    sandbox: str = "none"
    #: A repository to clone and work in, in place of `dir`.
    repo: str | None = None
    limits: Limits = Limits()
    #: A session's id, or `LATEST` for the newest one in `dir`.
    resume: str | None = None
    #: Whether a session that stopped in plan mode resumes in it, rather than in the default mode.
    keep_plan: bool = True
    #: Whether the allow rules in the project's own settings count. Deny rules always do.
    trust_project: bool = True
    #: Whether AGENTS.md files in the folders above the workspace are read.
    inherit_notes: bool = True
    #: Notes to put before the workspace's own, as a replay does with those that it inherited.
    notes: tuple[str, ...] = ()
    #: What OpenTelemetry is sent: off, spans, or content too.
    otel: str = field(default_factory=lambda: from_env("DECODE_OTEL") or "off")
    home: Path = field(default_factory=decode_home)
    #: Python files whose public functions are tools, and JSON files that name MCP servers.
    tool_files: tuple[Path, ...] = ()
    mcp_files: tuple[Path, ...] = ()
    #: The project of which the workspace is a private copy. Sessions and notes go by its path.
    copy_of: Path | None = None

    def __post_init__(self) -> None:
        if self.context_window is not None and self.context_window < MIN_WINDOW:
            raise UsageError(
                f"--context-window is {self.context_window}; the instructions and tools alone "
                f"need much of that. Give {MIN_WINDOW} tokens or more."
            )
