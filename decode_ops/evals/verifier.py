"""The task's two scripts: its own solution, and the hidden tests that write the reward."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

from decode_lite.base.errors import ToolError
from decode_lite.base.process import Completed
from decode_lite.base.text import decode
from decode_lite.sandbox.local import LocalWorkspace
from decode_ops.evals.dockerfile import variables
from decode_ops.evals.needs import without_installs
from decode_ops.evals.stage import EMPTY_LOGS, Stage
from decode_ops.evals.task import File, Task

DEFAULT_TIMEOUT_S = 600


class NoReward(Exception):
    """The verifier gave no verdict. That is not the same as a verdict of 0."""


@dataclass(frozen=True)
class Script:
    """A script of the task. Its folder appears in the sandbox only when it runs."""

    path: str
    text: str
    env: Mapping[str, str]
    timeout_s: float

    @classmethod
    def of(cls, task: Task, path: str, table: str, timeout_s: float | None) -> Self:
        """Load a script. Raises `Unsupported` if it needs something unavailable here."""
        text = without_installs(task.text(path), path, task.files)
        return cls(path, text, variables(task, f"{table}.env"), timeout_s or DEFAULT_TIMEOUT_S)

    async def run(self, stage: Stage) -> Completed:
        folder, name = self.path.split("/")
        stage.replace(folder, {**stage.task.under(folder), name: File(self.text.encode(), True)})
        program = self.text[2:].partition("\n")[0] if self.text.startswith("#!") else "bash"
        env = {**stage.recipe.env, **self.env}
        return await stage.run(f"{program} /{self.path}", env, self.timeout_s)


async def verify(stage: Stage, tests: Script) -> Completed:
    """Run the hidden tests on what the agent left, with a /logs that it never touched."""
    stage.replace("logs", EMPTY_LOGS)
    return await tests.run(stage)


def read_reward(logs: Path) -> float:
    """The reward that the verifier wrote in `logs`. reward.json has priority over reward.txt."""
    for name in ("verifier/reward.json", "verifier/reward.txt"):
        if (logs / name).exists():
            try:  # Code in the sandbox wrote this, so it may be a link, a pipe or huge.
                text = decode(LocalWorkspace(logs).read(name)).text
            except (ToolError, ValueError):
                raise NoReward(f"/logs/{name} is not a small text file.") from None
            try:
                return _from_json(text) if name.endswith(".json") else _number(float(text))
            except (ValueError, OverflowError, RecursionError):
                raise NoReward(f"/logs/{name} holds {text[:80]!r}, which is no reward.") from None
    raise NoReward("The verifier wrote no /logs/verifier/reward.txt or reward.json.")


def _from_json(text: str) -> float:
    """The number under `reward`, or the only number, or the mean of several from 0 to 1."""
    if not isinstance(found := json.loads(text), dict):
        return _number(found)
    values = list(map(_number, [found["reward"]] if "reward" in found else found.values()))
    if len(values) > 1 and not all(0 <= value <= 1 for value in values):
        raise ValueError(text)
    return fmean(values)


def _number(value: object) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(value)
    return float(value)
