"""Runs one task from start to finish, with no user to ask."""

from decode_lite.agent.loop import Agent
from decode_lite.base.events import Finished, Notice

VERIFY_TIMEOUT_S = 600
_SHOWN_LINES = 20


async def run_task(agent: Agent, task: str, verify: str | None = None) -> Finished:
    """Run the agent, and accept its "done" only if the `verify` command exits with 0."""
    finished = await agent.run(task)
    if verify is None or finished.exit_reason != "completed":
        return finished
    timeout_s = agent.settings.limits.timeout_s or VERIFY_TIMEOUT_S
    # The verifier runs code that the model may have written.
    with agent.gate.guarding(lambda name: agent.emit(Notice(f"{name} was put back."))):
        done = await agent.workspace.run(verify, timeout_s)
    if done.exit_code == 0 and not done.timed_out:
        agent.emit(Notice(f"Verified: `{verify}` passed."))
        return finished
    agent.emit(Notice("\n".join(done.output.splitlines()[-_SHOWN_LINES:])))
    how = f"ran out of time after {timeout_s:g} s" if done.timed_out else f"exited {done.exit_code}"
    # A shell answers 126 or 127 when it could not start the command: that judges nothing.
    if done.exit_code in (126, 127):
        error = f"The verifier `{verify}` could not run ({how}). Check the command."
        return agent.finish("error", error)
    return agent.finish("unverified", f"The model finished, but the verifier `{verify}` {how}.")
