"""One data model for any agent's transcript. Times are seconds since 1970, or 0 if unknown."""

from dataclasses import dataclass, field


@dataclass
class ToolUse:
    """One tool call and its result."""

    name: str
    #: read, edit, shell or other, whatever the agent calls its tools.
    kind: str = "other"
    #: The arguments as JSON with sorted keys, so that identical calls have identical text.
    args: str = "{}"
    command: str = ""
    #: The files that it read or changed, as absolute paths where the folder is known.
    paths: list[str] = field(default_factory=list)
    #: For an edit, the text that it took out and the text that it put in.
    old: str = ""
    new: str = ""
    output: str = ""
    #: False if the tool failed or was refused, or the command's exit code was not 0.
    ok: bool = True
    started: float = 0
    latency_s: float | None = None


@dataclass
class Turn:
    """One user message, and all that the agent did in response."""

    prompt: str
    answer: str = ""
    calls: list[ToolUse] = field(default_factory=list)
    started: float = 0
    latency_s: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    error: str = ""


@dataclass
class Trace:
    """One session. `agent` is decode, claude, codex, hermes or opencode."""

    agent: str
    session_id: str
    cwd: str = ""
    model: str = ""
    turns: list[Turn] = field(default_factory=list)
