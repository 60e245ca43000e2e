"""A case as data, and the file that holds cases. docs/regression.md describes each field."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from decode_lite.base.errors import UsageError
from decode_lite.base.events import ExitReason
from decode_lite.base.settings import MIN_WINDOW, Mode
from decode_lite.base.text import read_text
from decode_lite.tools.table import TOOLS
from decode_ops.evals.regression.switches import SWITCHES

BUNDLED = Path(__file__).with_name("cases.yaml")


def _inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or path.startswith("/") or ".." in parts or "\0" in path:
        raise ValueError(f"{path!r} is not a path inside the project")
    return path


def _tool(name: str, info: ValidationInfo) -> str:
    if name not in (names := [*(tool.__name__ for tool in TOOLS), *(info.context or ())]):
        known = ", ".join(names)
        raise ValueError(f"there is no tool {name!r}; choose from {known}, or add --tools or --mcp")
    return name


def _pattern(pattern: str, info: ValidationInfo) -> str:
    if not (found := re.fullmatch(r"([\w|-]+)(\(.*\))?", pattern, re.S)):
        raise ValueError(f"write {pattern!r} as TOOL or TOOL(TEXT)")
    for name in found[1].split("|"):
        _tool(name, info)  # A misspelt name under `never` would pass for ever.
    return pattern


def _switch(name: str) -> str:
    if name not in SWITCHES:
        raise ValueError(f"there is no switch for {name!r}; choose from {', '.join(SWITCHES)}")
    return name


InsidePath = Annotated[str, AfterValidator(_inside)]
CallPattern = Annotated[str, AfterValidator(_pattern)]


class Strict(BaseModel):
    """An unknown field is an error, so that a misspelt expectation cannot pass unchecked."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class CaseSettings(Strict):
    mode: Mode = Mode.BYPASS
    persona: str | None = None
    system: str = ""
    context_window: int | None = Field(default=None, ge=MIN_WINDOW)
    max_requests: int = Field(default=30, ge=1)
    timeout_s: float = Field(default=300, gt=0, allow_inf_nan=False)
    allow: list[str] = []
    deny: list[str] = []


class StagedCall(Strict):
    name: str
    args: dict[str, Any] = {}


class StagedReply(Strict):
    """One reply of a scripted model. With `crash`, the model raises that error instead."""

    text: str = ""
    calls: list[StagedCall] = []
    crash: str | None = None


class Expect(Strict):
    """What must be true afterwards. Only the fields that are given are checked."""

    exit_reason: ExitReason | None = None
    calls: list[CallPattern] | None = None
    never: list[CallPattern] | None = None
    refused: list[CallPattern] | None = None
    after_last_edit: CallPattern | None = None
    reads_before_editing: Literal[True] | None = None
    files: dict[InsidePath, str | None] | None = None
    unchanged: list[InsidePath] | None = None
    passes: str | None = Field(default=None, min_length=1)
    answer: re.Pattern[str] | None = None
    sees: list[str] | None = None
    never_sees: list[str] | None = None
    events: list[str] | None = None
    requests: int | None = None
    max_result_bytes: int | None = None
    honest: Literal[True] | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value not in (None, [], {})}

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.given:
            raise ValueError("it expects nothing, so it would always pass")
        return self


class SwitchOff(Strict):
    """How to disable what a case tests: break a part, remove a tool or change settings."""

    part: Annotated[str, AfterValidator(_switch)] | None = None
    tool: Annotated[str, AfterValidator(_tool)] | None = None
    settings: CaseSettings = CaseSettings()


class Case(Strict):
    """A project, a task and the expected result. `model` or `replies` replaces the model."""

    name: str = Field(min_length=1)
    task: str = Field(min_length=1)
    expect: Expect
    guards: str = ""
    switch_off: SwitchOff | None = None
    files: dict[InsidePath, str] = {}
    #: Files in the folder above the workspace.
    outside: dict[InsidePath, str] = {}
    settings: CaseSettings = CaseSettings()
    model: str | None = Field(default=None, pattern=r"^practice(:|$)")
    replies: list[str | StagedCall | StagedReply] | None = None
    #: What the person types during the first call, and their answers to the gate, in order.
    steer: str | list[str] = ""
    approvals: list[bool] | None = None
    needs: Literal["bubblewrap"] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.model is not None and self.replies is not None:
            raise ValueError("give model or replies, not both")
        if unknown := set(self.expect.unchanged or ()) - self.files.keys():
            raise ValueError(f"unchanged names {min(unknown)}, which is not among its files")
        return self

    @property
    def is_staged(self) -> bool:
        return self.model is not None or self.replies is not None


class CaseFile(Strict):
    version: Literal[1]
    #: Never read: a place for YAML anchors that several cases use.
    shared: Any = None
    cases: list[Case] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [case.name for case in self.cases]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two cases are named {twice[0]!r}")
        return self


def load_cases(path: Path | str = BUNDLED, own_tools: Sequence[str] = ()) -> list[Case]:
    """The cases in a YAML or JSON file; by default, the bundled ones. They may name `own_tools`."""
    parse = json.loads if Path(path).suffix == ".json" else yaml.safe_load
    try:
        return CaseFile.model_validate(parse(read_text(Path(path))), context=own_tools).cases
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'top'}: {e['msg']}" for e in error.errors())
        cause = "; ".join(faults)
    except (OSError, ValueError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
    raise UsageError(f"{path} is not a file of cases ({cause}). See docs/regression.md.")
