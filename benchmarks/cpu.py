"""Our CPU time per request against a bare pydantic-ai Agent's, whose target is 1.2 times.

    python benchmarks/cpu.py [MODEL ...]

Both get the same model, history, instructions and tool schemas, and each reply reads a small file.
Ours also logs, asks the gate and measures its window. The window is too large to fill, so that
compaction cannot win the race by shortening the history.
"""

import asyncio
import multiprocessing
import os
import runpy
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pydantic_ai as ai
from pydantic_ai.models import Model

from decode_lite import Call, Limits, Message, Prompt, Reply, Request, Result, Settings, build_agent
from decode_lite.base.events import Event
from decode_lite.models.choose import choose_model
from decode_lite.models.keyless import KeylessModel
from decode_lite.models.translate import Translator

DEPTHS, TARGET = (10, 100, 1000), 1.2
#: A race has this many requests, centred on the depth. The first few only warm the caches.
WARM_UP, TIMED, RACES = 3, 8, 3
READ = Call("read", {"path": "cart.py"})
SOURCE = "".join(f"PRICE_{number} = {number}\n" for number in range(12))
#: `instant` costs nothing, which leaves only the two harnesses. The others use a provider's SDK.
MODELS = {
    "instant": "",
    "openai": "openai:gpt-6.1-sol",
    "anthropic": "anthropic:claude-sonnet-5-5",
    "google": "google:gemini-3.8-flash",
}


class Instant(KeylessModel):
    """Asks for the file without looking at the request."""

    async def request(self, *_: Any) -> ai.ModelResponse:
        return ai.ModelResponse([ai.ToolCallPart(READ.name, READ.args, secrets.token_hex(6))])


def history(turns: int) -> Iterator[Message]:
    yield Prompt("Read the file, again and again.")
    for turn in range(turns):
        yield Reply(calls=[replace(READ, id=f"old_{turn}")])
        yield Result(f"old_{turn}", SOURCE)


async def ours(model: Model, past: list[Message], folder: Path) -> tuple[list[float], Request]:
    """The CPU clock after each read, and what the bare agent needs to send the same requests."""
    limits, clock = Limits(WARM_UP + TIMED), []
    settings = Settings(folder, home=folder.with_name("home"), limits=limits, context_window=10**8)

    def tick(event: Event) -> None:
        if isinstance(event, Result) and event.ok:
            clock.append(time.process_time())

    async with build_agent(settings, model=model) as agent:
        for message in past:
            agent.emit(message)
        agent.transcript.listeners.append(tick)
        await agent.run(None)
        return clock, Request(past, agent.toolbox.schemas, agent.instructions.text())


async def bare(model: Model, request: Request, folder: Path) -> list[float]:
    clock = []

    async def read(path: str) -> str:
        text = (folder / path).read_text(encoding="utf-8")
        clock.append(time.process_time())
        return text

    async def drain(_: object, events: AsyncIterable[object]) -> None:
        async for _event in events:
            pass

    tools = [
        ai.Tool.from_schema(read, t.name, t.description, dict(t.parameters)) for t in request.tools
    ]
    async with ai.Agent(model, instructions=request.instructions, tools=tools) as agent:
        with suppress(ai.UsageLimitExceeded):
            await agent.run(
                message_history=Translator()(request.history),
                usage_limits=ai.UsageLimits(request_limit=WARM_UP + TIMED),
                event_stream_handler=drain if model.provider else None,  # The server only streams.
            )
    return clock


def per_request_ms(clock: list[float]) -> float:
    if len(clock) != WARM_UP + TIMED:
        sys.exit(f"An agent read the file {len(clock)} times, so its time means nothing.")
    return 1000 * (clock[-1] - clock[WARM_UP - 1]) / TIMED


async def race(name: str, depth: int, folder: Path) -> tuple[float, float]:
    def model() -> Model:
        if not MODELS[name]:
            return Instant(lambda request: Reply(), name)
        return choose_model(Settings(model=MODELS[name], base_url=None, api_key="not-a-key"))

    clock, request = await ours(model(), list(history(depth - WARM_UP - TIMED // 2)), folder)
    return per_request_ms(clock), per_request_ms(await bare(model(), request, folder))


@contextmanager
def loopback_providers() -> Iterator[None]:
    """Point each SDK at the tests' stand-in, in another process so that its CPU is not counted."""
    module = runpy.run_path(str(Path(__file__).parents[1] / "tests/providers.py"))
    server = module["ProviderServer"](module["Says"](calls=[(READ.name, READ.args)]))
    process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
    process.start()
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        os.environ[name] = server.url
    try:
        yield
    finally:
        process.kill()
        server.server_close()


def main() -> int:
    if unknown := set(sys.argv[1:]) - MODELS.keys():
        sys.exit(f"There is no model {unknown.pop()!r}. Choose from: {', '.join(MODELS)}.")
    ratios = []
    print("| Model | Turns | Ours, ms | Bare, ms | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, loopback_providers():
        (folder := Path(scratch, "project")).mkdir()
        (folder / READ.args["path"]).write_text(SOURCE, encoding="utf-8")
        for name, depth in ((name, depth) for name in sys.argv[1:] or MODELS for depth in DEPTHS):
            races = [asyncio.run(race(name, depth, folder)) for _ in range(RACES)]
            our_ms, bare_ms = map(statistics.median, zip(*races, strict=True))
            ratios.append(our_ms / bare_ms)
            print(
                f"| {name} | {depth} | {our_ms:.1f} | {bare_ms:.1f} | {ratios[-1]:.2f} |",
                flush=True,
            )
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
