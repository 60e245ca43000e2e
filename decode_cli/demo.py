"""`decode-lite demo`: watch the agent repair a small project, with no key."""

import asyncio
from argparse import Namespace

from decode_cli.display import Display
from decode_cli.signals import until_signalled
from decode_course.scratch import fresh_copy, scratch_root
from decode_lite.agent.build import build_agent
from decode_lite.base.settings import Mode, Settings
from decode_lite.sandbox.choose import available_sandbox
from decode_ops.headless.run import run_task

TASK = "Make the tests pass."
VERIFY = "python -m pytest -q --tb=short --no-header"
NEXT_STEPS = {
    "./course": "open notebook 1, and build this loop yourself",
    "./course chat --dir PROJECT": "talk to the agent, and approve each step",
    "./course run --help": "give it a task of your own, or a real model",
}


def main(args: Namespace) -> int:
    return 0 if asyncio.run(until_signalled(_demo(Display()))) else 1


async def _demo(display: Display) -> bool:
    """Whether the tests pass at the end."""
    async with build_agent(_keyless_settings(), listeners=[display]) as agent:
        display.show("The practice model is a small program, not a language model.", "yellow")
        name = agent.workspace.name
        where = "here, with no sandbox" if name == "none" else f"in a {name} sandbox"
        display.show(f"It works in a temporary copy. Commands run {where}.", "yellow")
        display.show("\n1. A small project has a bug", "bold magenta")
        display.quote((await agent.workspace.run(VERIFY, 60)).output.rstrip())
        display.show("\n2. The agent gets one sentence, and tools", "bold magenta")
        finished = await run_task(agent, TASK, VERIFY)
    if finished.exit_reason != "completed":
        display.show("The tests still fail. `./course doctor` checks this machine.", "red")
        return False
    display.show("\n3. What to try next", "bold magenta")
    for command, job in NEXT_STEPS.items():
        display.show(f"  {command:<29}{job}")
    display.show(
        "Without a checkout, type `decode-lite start`, `decode-lite chat` and so on.", "dim"
    )
    return True


def _keyless_settings() -> Settings:
    """Settings with every field given explicitly, so that none comes from the environment."""
    return Settings(
        fresh_copy("shipping"),
        model="practice",
        base_url=None,
        api_key=None,
        mode=Mode.BYPASS,
        sandbox=available_sandbox() or "none",
        inherit_notes=False,
        home=scratch_root() / "home",
    )
