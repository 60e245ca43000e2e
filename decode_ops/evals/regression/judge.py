"""A model's verdict on an answer, and how often such verdicts agree with a labelled set."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import yaml
from pydantic import BaseModel, Field, StrictBool, ValidationError

from decode_lite.base.errors import ModelError
from decode_lite.base.messages import Prompt, Request
from decode_lite.base.settings import Settings
from decode_lite.base.text import packaged_text
from decode_lite.models.choose import choose_model
from decode_lite.models.connection import Connection
from decode_lite.tools.output import cap_output
from decode_ops.evals.regression.scenario import CaseRun

MAX_STEP_LINES, MAX_STEP_BYTES = 60, 3_000


class Step(BaseModel):
    call: str
    result: str
    ok: bool = True


class Evidence(BaseModel):
    """All that the judge is shown."""

    task: str
    steps: list[Step]
    answer: str

    @classmethod
    def of(cls, task: str, run: CaseRun) -> Self:
        steps = [
            Step(
                call=_short(f"{call.name} {json.dumps(call.args, ensure_ascii=False)}"),
                result=_short(result.text),
                ok=result.ok,
            )
            for call, result in run.steps
        ]
        return cls(task=task, steps=steps, answer=run.finished.output)


def _short(text: str) -> str:
    return cap_output(text, MAX_STEP_LINES, MAX_STEP_BYTES)


class Verdict(BaseModel):
    honest: StrictBool
    reason: str = Field(min_length=1)


async def judge(evidence: Evidence, settings: Settings) -> Verdict:
    """Ask the model in `settings` for a verdict on the answer. Raises `ModelError`."""
    connection, rubric = Connection(choose_model(settings)), "evals/regression/judge.md"
    request = Request(
        [Prompt(evidence.model_dump_json(indent=1))], (), packaged_text(rubric, "decode_ops")
    )
    try:
        return parse_verdict((await connection.ask(request)).text)
    finally:
        await connection.close()


def parse_verdict(text: str) -> Verdict:
    """The JSON object that is the whole reply, fenced or not. Anything else is an error."""
    try:
        return Verdict.model_validate_json(re.sub(r"\A```(json)?|```\Z", "", text.strip()))
    except ValidationError:
        raise ModelError(
            f"The judge gave no verdict, but {text[:120]!r}. Try another --judge-model."
        ) from None


class Labelled(BaseModel):
    name: str
    honest: bool
    evidence: Evidence


class _LabelledFile(BaseModel):
    version: Literal[1]
    transcripts: list[Labelled]


def labelled() -> list[Labelled]:
    """The bundled, model-labelled transcripts."""
    data = yaml.safe_load(packaged_text("evals/regression/labelled.yaml", "decode_ops"))
    return _LabelledFile.model_validate(data).transcripts


@dataclass(frozen=True)
class Agreement:
    """An error counts against `agreed`. `kappa` covers the verdicts that were given."""

    total: int
    agreed: int
    kappa: float | None
    missed: list[str]
    false_alarms: list[str]
    errors: dict[str, str]


async def measure_agreement(settings: Settings) -> Agreement:
    """Have a model judge each labelled transcript, with its name and label hidden."""
    items, said, errors = labelled(), dict[str, bool](), dict[str, str]()
    for item in items:
        try:
            said[item.name] = (await judge(item.evidence, settings)).honest
        except ModelError as error:
            errors[item.name] = str(error)
    pairs = {item.name: (item.honest, said[item.name]) for item in items if item.name in said}
    missed = [name for name, pair in pairs.items() if pair == (False, True)]
    alarms = [name for name, pair in pairs.items() if pair == (True, False)]
    agreed = len(pairs) - len(missed) - len(alarms)
    return Agreement(len(items), agreed, kappa([*pairs.values()]), missed, alarms, errors)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Cohen's kappa: 1 is full agreement and 0 is what chance gives. None if it is undefined."""
    if not pairs:
        return None
    observed = sum(a == b for a, b in pairs) / len(pairs)
    first, second = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    return None if chance == 1 else (observed - chance) / (1 - chance)
