"""Builds the agent. Every entry point (notebook, terminal, headless run) calls `build_agent`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from decode_lite.agent.loop import Agent
from decode_lite.agent.persona import DEFAULT_PERSONA, load_persona
from decode_lite.agent.subagent import delegate
from decode_lite.agent.toolbox import Toolbox
from decode_lite.agent.transcript import Transcript
from decode_lite.base.events import Listener
from decode_lite.base.packages import plugin
from decode_lite.base.parts import Function, Parts
from decode_lite.base.person import Person
from decode_lite.base.settings import Mode, Settings
from decode_lite.models.choose import choose_model
from decode_lite.models.connection import Connection
from decode_lite.permissions.gate import Gate
from decode_lite.permissions.store import load_rules
from decode_lite.sandbox.choose import open_workspace
from decode_lite.sandbox.protocol import Workspace
from decode_lite.sessions import Session
from decode_lite.tools.binding import AnyTool
from decode_lite.tools.context import Context
from decode_lite.tools.lsp_client import LanguageServer
from decode_lite.tools.table import TOOLS

if TYPE_CHECKING:
    from pydantic_ai.models import Model


def build_agent(
    settings: Settings | None = None,
    *,
    model: "Model | None" = None,
    person: Person | None = None,
    parts: Mapping[str, Function] | Iterable[Function] = (),
    tools: Iterable[AnyTool] = TOOLS,
    listeners: Iterable[Listener] = (),
    workspace: Workspace | None = None,
    advise: Callable[[str], str] | None = None,
) -> Agent:
    """An agent that is ready to `run`. Use it with `async with`, or `close` it.

    `model` overrides the one that the settings name. With no `person`, a call that needs asking
    is refused. `parts` are a learner's functions, and each of the `listeners` receives every event.
    `tools` are functions with type hints, or pydantic-ai's tools and toolsets.
    A `workspace` that is already open, as an eval's is, overrides the settings' folder and sandbox.
    `advise` is given each turn's prompt, and what it returns is sent with that prompt.
    """
    settings, theirs = settings or Settings(), Parts(parts)
    if theirs.theirs:
        theirs = plugin("validated")(theirs)
    if settings.tool_files or settings.mcp_files:
        tools = [*tools, *plugin("tools_from_files")(settings)]
    workspace = workspace or open_workspace(settings.sandbox, settings.dir, theirs, settings.home)
    rules = load_rules(workspace.root, settings.home, trust_project=settings.trust_project)
    connection, home = Connection(model or choose_model(settings)), settings.home
    session = Session(home, settings.copy_of or workspace.root, connection.name, settings.resume)
    transcript = Transcript(session, listeners)
    rules, mode = replace(rules, parts=theirs), Mode(settings.mode)
    if mode == Mode.DEFAULT and settings.keep_plan and transcript.in_plan_mode:
        mode = Mode.PLAN
    gate = Gate(workspace, rules, mode, settings.home, person, transcript.emit)
    name = settings.persona or transcript.persona or DEFAULT_PERSONA
    ctx = Context(workspace, gate, theirs, transcript.emit, LanguageServer(gate))
    toolbox = Toolbox(ctx, tools, load_persona(name, workspace.root, settings.home))
    agent = Agent(settings, connection, toolbox, transcript)
    agent.instructions.advise = advise
    ctx.delegate = partial(delegate, agent)
    return agent
