"""Putting the hook into other agents' settings, and taking it out again."""

import copy
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decode_lite.base.errors import UsageError
from decode_lite.base.text import TextFile, decode, packaged_text, write_atomic
from decode_ops.traces.agent_folders import agent_folder, path_from_env
from decode_ops.traces.hook import PROMPT, START

Json = dict[str, Any]

#: Marks a plugin file that this module wrote, and so may replace or remove.
SIGNATURE = "Written by `decode-lite hook install`"
_OUR_COMMAND = re.compile(r"env '?DECODE_HOME=.* -m decode_lite hook run", re.DOTALL)


def hook_command(home: Path) -> list[str]:
    """`hook run` from any folder. -P stops a project's modules from shadowing this package."""
    return ["env", f"DECODE_HOME={home}", sys.executable, "-P", "-m", "decode_lite", "hook", "run"]


@dataclass(frozen=True)
class SettingsFile:
    """An agent that lists its hooks in a JSON file."""

    folder: Path
    name: str

    @property
    def path(self) -> Path:
        return self.folder / self.name

    def install(self, command: list[str]) -> None:
        """Add the hook's two handlers, or update them in place."""
        file, before = _read(self.path)
        settings = copy.deepcopy(before)
        for event in (START, PROMPT):
            handlers = [handler for _, _, handler in our_handlers(settings, event)]
            if not handlers:
                handlers = [{"type": "command", "command": "", "timeout": 5}]
                settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": handlers})
            for handler in handlers:
                handler["command"] = shlex.join(command)
        if settings != before:
            if _without_hook(before) or not self._commands(before):  # Else it holds only the hook.
                _back_up(self.path)
            _write(self.path, file, settings)

    def undo(self) -> None:
        """Remove the hook's handlers. If nothing else has changed, every byte is as it was."""
        file, settings = _read(self.path)
        if not self._commands(settings):
            return
        rest, backup = _without_hook(settings), _backup_of(self.path)
        with suppress(UsageError):
            saved = _read(backup)[1]
            if backup.exists() and not self._commands(saved) and _without_hook(saved) == rest:
                write_atomic(self.path, backup.read_bytes())
                return backup.unlink()
        if rest or self.path.is_symlink():
            _write(self.path, file, rest)
        else:
            self.path.unlink()

    def state(self, command: list[str]) -> str:
        """installed, out of date or not installed."""
        commands = self._commands(self.settings())
        if commands == {event: shlex.join(command) for event in (START, PROMPT)}:
            return "installed"
        return "out of date" if commands else "not installed"

    def settings(self) -> Json:
        return _read(self.path)[1]

    @staticmethod
    def _commands(settings: Json) -> dict[str, str]:
        return {e: h["command"] for e in (START, PROMPT) for *_, h in our_handlers(settings, e)}


@dataclass(frozen=True)
class Plugin:
    """An agent that loads code. `templates` maps each of our files to its template in plugins/."""

    folder: Path
    templates: dict[str, str]

    @property
    def path(self) -> Path:
        return self.folder / next(iter(self.templates))

    def install(self, command: list[str]) -> None:
        """Write the plugin's files where they are missing or differ."""
        present = self._present()
        for path, text in self._wanted(command).items():
            if present.get(path) != text:
                _back_up(path)
                write_atomic(path, text)

    def undo(self) -> None:
        """Remove the plugin's files, and a folder that held only them."""
        for path in self._present():
            path.unlink()
            if path.parent.name == "decode-lite":
                shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
                with suppress(OSError):
                    path.parent.rmdir()

    def state(self, command: list[str]) -> str:
        """installed, out of date or not installed."""
        if (present := self._present()) == self._wanted(command):
            return "installed"
        return "out of date" if present else "not installed"

    def _wanted(self, command: list[str]) -> dict[Path, bytes]:
        argv = json.dumps(command, ensure_ascii=False)  # It is valid in Python and JavaScript too.
        texts = {
            name: packaged_text(f"traces/plugins/{t}", "decode_ops")
            for name, t in self.templates.items()
        }
        return {
            self.folder / n: text.replace("@COMMAND@", argv).encode() for n, text in texts.items()
        }

    def _present(self) -> dict[Path, bytes]:
        paths = [self.folder / name for name in self.templates]
        present = {path: path.read_bytes() for path in paths if os.path.lexists(path)}
        for path, text in present.items():
            if SIGNATURE.encode() not in text:
                raise UsageError(f"{path} is not our plugin, so it was left alone. Rename it.")
        return present


def targets() -> dict[str, SettingsFile | Plugin]:
    """Where each agent looks for its hooks or its plugins."""
    config = path_from_env("XDG_CONFIG_HOME", "~/.config").absolute()
    hermes = {
        "plugins/decode-lite/__init__.py": "hermes.py.in",
        "plugins/decode-lite/plugin.yaml": "hermes.yaml",
    }
    return {
        "claude": SettingsFile(agent_folder("claude"), "settings.json"),
        "codex": SettingsFile(agent_folder("codex"), "hooks.json"),
        "hermes": Plugin(agent_folder("hermes"), hermes),
        "opencode": Plugin(config / "opencode", {"plugins/decode-lite.js": "opencode.js.in"}),
    }


def our_handlers(settings: Json, event: str) -> Iterator[tuple[int, int, Json]]:
    """Each of our handlers for `event`, after its group's position and its own in the group."""
    for i, group in enumerate(settings.get("hooks", {}).get(event, [])):
        for j, handler in enumerate(group.get("hooks", [])):
            if _OUR_COMMAND.fullmatch(str(handler.get("command"))):
                yield i, j, handler


def _without_hook(settings: Json) -> Json:
    rest = copy.deepcopy(settings)
    hooks = rest.get("hooks", {})
    for event in (START, PROMPT):
        for i, j, _ in reversed(list(our_handlers(rest, event))):
            del hooks[event][i]["hooks"][j]
            if not hooks[event][i]["hooks"]:
                del hooks[event][i]
        if not hooks.get(event):
            hooks.pop(event, None)
    return {key: value for key, value in rest.items() if key != "hooks" or value}


def _read(path: Path) -> tuple[TextFile, Json]:
    try:
        file = decode(path.read_bytes()) if path.exists() else TextFile()
        settings = json.loads(file.text.strip() or "{}", object_pairs_hook=_unique)
        json.dumps(settings, allow_nan=False)
        for event in (START, PROMPT):
            list(our_handlers(settings, event))
            if not isinstance(settings.get("hooks", {}).get(event, []), list):
                raise TypeError
        return file, settings
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "its layout is not that of settings"
        raise UsageError(f"{path} was left alone: {cause}. Correct it and try again.") from None


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("it has the same key twice, and saving it would lose one")
    return found


def _write(path: Path, file: TextFile, settings: Json) -> None:
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', file.text)) else "  "
    try:
        data = file.encode(json.dumps(settings, indent=indent, ensure_ascii=False) + "\n")
    except UnicodeError:
        data = file.encode(json.dumps(settings, indent=indent) + "\n")
    write_atomic(path, data)


def _back_up(path: Path) -> None:
    """Keep the file as we first found it. Settings can hold keys, so the copy is private."""
    if path.exists() and not os.path.lexists(backup := _backup_of(path)):
        backup.touch(mode=0o600)
        try:
            write_atomic(backup, path.read_bytes())
        except OSError:
            backup.unlink()
            raise


def _backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.decode-lite.bak")
