"""Whether an agent has the hook and will run it. Read-only: only the user can trust a hook."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from decode_lite.base.errors import UsageError
from decode_lite.base.text import read_text
from decode_ops.traces.hook import PROMPT, START
from decode_ops.traces.install import (
    Json,
    Plugin,
    SettingsFile,
    hook_command,
    our_handlers,
    targets,
)

HOW_TO_TRUST = {
    "codex": "Start Codex, type /hooks and trust both hooks.",
    "hermes": "Run `hermes plugins enable decode-lite`.",
}
_CODEX_EVENTS = {START: "session_start", PROMPT: "user_prompt_submit"}


@dataclass(frozen=True)
class Status:
    """The keys of `hook status --json`. `trusted` is None where the question does not arise."""

    agent: str
    state: str
    trusted: bool | None
    path: str
    error: str | None = None

    def __str__(self) -> str:
        lines = [f"{self.agent}: {self.state}{', trusted' if self.trusted else ''} ({self.path})"]
        if self.error:
            lines.append(self.error)
        if self.state == "out of date":
            fix = f"decode-lite hook install --agent {self.agent}"
            lines.append(f"It differs from this setup. Run `{fix}`.")
        if self.trusted is False:
            lines.append(f"It is not trusted yet, so it will not run. {HOW_TO_TRUST[self.agent]}")
        return "\n  ".join(lines)


def status_of(agent: str, home: Path) -> Status:
    target = targets()[agent]
    try:
        state = target.state(hook_command(home))
    except (UsageError, OSError) as error:
        return Status(agent, "unknown", None, str(target.path), str(error))
    asks = agent in HOW_TO_TRUST and state != "not installed"
    return Status(agent, state, _is_trusted(target) if asks else None, str(target.path))


def _is_trusted(target: SettingsFile | Plugin) -> bool:
    try:
        return _codex_trusts(target) if isinstance(target, SettingsFile) else _hermes_loads(target)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError):
        return False


def _codex_trusts(target: SettingsFile) -> bool:
    """Codex keeps a hash for each handler, under the file's path and the handler's position."""
    states = tomllib.loads(read_text(target.folder / "config.toml"))["hooks"]["state"]
    settings, verdicts = target.settings(), []
    for event, label in _CODEX_EVENTS.items():
        for i, j, handler in our_handlers(settings, event):
            folders = (target.folder.resolve(), target.folder)
            keys = [f"{folder / target.name}:{label}:{i}:{j}" for folder in folders]
            state: Json = next((states[key] for key in keys if key in states), {})
            matcher = settings["hooks"][event][i].get("matcher") if event == START else None
            is_same = state.get("trusted_hash") == _codex_hash(label, matcher, handler)
            verdicts.append(is_same and state.get("enabled", True))
    return bool(verdicts) and all(verdicts)


def _codex_hash(label: str, matcher: Any, handler: Json) -> str:
    identity = {"event_name": label, "hooks": [{"async": False, "timeout": 600} | handler]}
    identity |= {} if matcher is None else {"matcher": matcher}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _hermes_loads(target: Plugin) -> bool:
    plugins = yaml.safe_load(read_text(target.folder / "config.yaml"))["plugins"]
    return "decode-lite" in set(plugins["enabled"]) - set(plugins.get("disabled") or [])
