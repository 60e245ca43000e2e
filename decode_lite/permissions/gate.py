"""The gate around the decision: it finds a call's true path, asks the person, and remembers."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.events import Listener, ModeChanged, Notice
from decode_lite.base.messages import Call
from decode_lite.base.person import Person
from decode_lite.base.settings import Mode
from decode_lite.permissions.decision import Decision, ReadOnlyCall, decide, is_read_only
from decode_lite.permissions.rules import PATH_TOOLS, Rules, rules_for, texts_in
from decode_lite.permissions.store import PROJECT_SETTINGS, guarding_file, save_allowed
from decode_lite.sandbox.protocol import Workspace

_BY_RULE = "a deny rule forbids this call. Do not look for a way round it."
_BY_PLAN = "plan mode is read-only. Describe the change, or call exit_plan_mode with your plan."
_BY_PERSON = "the person said no. Do not repeat the call; try another way or ask what they want."
_NOBODY = "this call needs approval and nobody is here to ask. --yes or an allow rule permits it."
_NAMES_A_FILE = re.compile(r"(?i)path|file|folder|dir|source|destination")
_OWN_RULES = "only the person may change the agent's settings."


@dataclass
class Gate:
    """Checks each of the model's calls before it reaches a tool."""

    workspace: Workspace
    rules: Rules
    mode: Mode
    home: Path
    person: Person | None
    emit: Listener
    #: The mode to go back to when a plan is accepted.
    mode_after_plan: Mode = Mode.DEFAULT
    #: The tools that are declared read-only, and those that reach files without the workspace.
    read_only: Collection[str] = ()
    unconfined: Collection[str] = ()

    def set_mode(self, mode: Mode) -> None:
        if mode == Mode.PLAN and self.mode != Mode.PLAN:
            self.mode_after_plan = self.mode
        self.mode = mode
        self.emit(ModeChanged(mode.value))

    def hides(self, path: str) -> bool:
        """Whether a deny rule keeps this file from being read, by any tool."""
        return self.rules.denies(Call("read", {"path": path}))

    def hides_content(self, path: str) -> bool:
        """`hides`, by this name or by the one that its links lead to."""
        return self.hides(path) or self.hides(self.workspace.resolve(path))

    def check(self, call: Call) -> tuple[Decision, str]:
        """What the rules and the mode say about a call, with the reason if that is no."""
        if call.name in self.read_only:
            call = ReadOnlyCall(call.name, call.args, call.id)
        true = self._with_true_path(call)
        touches = list(self._as_file_calls(true))
        if any(map(self._changes_settings, [true, *touches])):
            return Decision.DENY, _OWN_RULES
        decision = self.rules.parts.use(decide)(true, self.rules, self.mode)
        # A link has two names, and an edit's outcome tells what a file holds.
        peeks = call.name == "edit" and self.hides(true.args["path"])
        if peeks or any(map(self.rules.denies, touches + [call] * (true != call))):
            return Decision.DENY, _BY_RULE
        by_plan = self.mode == Mode.PLAN and not self.rules.denies(true)
        return Decision(decision), _BY_PLAN if by_plan else _BY_RULE

    async def ask(self, call: Call, preview: str) -> str | None:
        """Why the person will not have this call run, or None if they will."""
        if self.person is None:
            return _NOBODY
        approval = await self.person.approve(call, preview)
        if approval == "always":
            self._remember(rules_for(self._with_true_path(call)))
        return None if approval in ("yes", "always") else _BY_PERSON

    @contextmanager
    def guarding(self, on_restore: Callable[[str], None]) -> Iterator[None]:
        """Undo what a command does to the files that hold rules, and name each one."""
        files = {self.workspace.root / PROJECT_SETTINGS: PROJECT_SETTINGS}
        files |= {path: str(path) for path in self._user_files()}
        with ExitStack() as guards:
            for path, name in files.items():
                guards.enter_context(guarding_file(path, partial(on_restore, name)))
            yield

    def _remember(self, rules: list[str]) -> None:
        self.rules = replace(self.rules, allow=[*self.rules.allow, *rules])
        try:
            save_allowed(self.workspace.root, self.home, rules)
            self.emit(Notice(f"Added {', '.join(rules)} to {PROJECT_SETTINGS}."))
        except (OSError, UsageError) as error:
            self.emit(Notice(f"Allowed for this session only, as saving failed: {error}"))

    def _with_true_path(self, call: Call) -> Call:
        if not isinstance(path := call.args.get("path"), str | Path):
            return call
        find = self._locate if call.name in self.unconfined else self.workspace.resolve
        return replace(call, args=call.args | {"path": find(str(path))})

    def _locate(self, path: str) -> str:
        """The true path if it is in the workspace. It may also be outside, or be no file's."""
        try:
            return self.workspace.resolve(path)
        except ToolError:
            return path

    def _as_file_calls(self, call: Call) -> Iterator[Call]:
        """The reads and edits that an added tool might make, so that their deny rules hold too."""
        for name, value in call.args.items() if call.name not in PATH_TOOLS else ():
            for path in texts_in(value) if _NAMES_A_FILE.search(name) else ():
                for tool in ["read"] if is_read_only(call) else ["read", "edit"]:
                    yield Call(tool, {"path": self._locate(path)})

    def _changes_settings(self, call: Call) -> bool:
        if "path" not in call.args or is_read_only(call):
            return False
        # The slashes also catch a folder made in a file's place. On macOS, case does not count.
        target = f"{self.workspace.root / str(call.args['path'])}/".lower()
        own = [*self._user_files(), (self.home / "sessions").resolve()]
        in_home = any(target.startswith(f"{path}/".lower()) for path in own)
        return in_home or f"/{PROJECT_SETTINGS}/" in target

    def _user_files(self) -> list[Path]:
        return [(self.home / name).resolve() for name in ("settings.json", "trusted.json")]
