"""The agent's tools, for use in a plain `pydantic_ai.Agent`."""

from functools import partial
from typing import Any

from pydantic_ai import FunctionToolset, Tool

from decode_lite.agent.loop import Agent
from decode_lite.base.messages import Call


def pydantic_toolset(agent: Agent) -> FunctionToolset[Any]:
    """Every tool that `agent` offers. Calls still pass its gate, sandbox and output cap."""

    async def run(name: str, /, **args: Any) -> str:
        return (await agent.toolbox.run(Call(name, args))).text

    agent.warn_once()
    toolset = FunctionToolset[Any]()
    for each in agent.toolbox.schemas:
        about = (each.name, each.description, dict(each.parameters))
        toolset.add_tool(Tool.from_schema(partial(run, each.name), *about, sequential=True))
    return toolset
