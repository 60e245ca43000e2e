"""A user's own functions, and pydantic-ai's tools and toolsets, as tools of the agent."""

import json
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

import pydantic_ai as ai
import pytest
from pydantic import BaseModel

from decode_lite import (
    TOOLS,
    Context,
    Mode,
    Notice,
    Reply,
    Settings,
    ToolError,
    UsageError,
    build_agent,
    pydantic_toolset,
    read_only,
    scripted,
)
from tests.lite.agent.driving import Answers, call, results_of, set_rules

pytestmark = pytest.mark.anyio


async def use(root, tools, *calls, mode=Mode.BYPASS, person=None, **settings):
    model = scripted(Reply(calls=calls), "Done.")
    settings = Settings(root, mode=mode, **settings)
    async with build_agent(settings, model=model, tools=tools, person=person) as agent:
        assert (await agent.run("Go.")).exit_reason == "completed"
    return results_of(agent)


class Ticket(BaseModel):
    title: str


@dataclass
class Point:
    x: int


async def look(query: str, limit: int = 5) -> str:
    return f"{query} {limit + 1}"


def size(name: str, /) -> dict:
    return {"이름": name, "on_main_thread": threading.current_thread() is threading.main_thread()}


def where(ctx: Context) -> Path:
    return ctx.workspace.root.relative_to(ctx.workspace.root.parent)


async def unhinted(ctx, word):
    return word + ctx.workspace.name


def quoted(anything: "Context", n: int) -> Point:
    return Point(n)


def context_is_a_word(context: str) -> list[str]:
    return context.split()


def file_ticket(ticket: Ticket) -> Ticket:
    return ticket


def nothing() -> None:
    pass


def their_way(ctx: ai.RunContext[Context], n: int) -> str:
    if n < 0:
        raise ai.ModelRetry("Give more.")
    return ctx.deps.workspace.name


def sql(query: str, database: str = "main") -> str:
    return "RAN"


def deleteTicket(number: int) -> str:
    return "RAN"


def send(path: str, copies_to_files: list[str] = ()) -> str:
    return "RAN"


@pytest.mark.parametrize(
    ("tool", "args", "text"),
    [
        (look, {"query": "a", "limit": "1"}, "a 2"),
        (size, {"name": "a"}, '{"이름":"a","on_main_thread":false}'),
        (where, {}, '"project"'),
        (unhinted, {"word": "a "}, "a none"),
        (quoted, {"n": 3}, '{"x":3}'),
        (context_is_a_word, {"context": "a b"}, '["a","b"]'),
        (file_ticket, {"title": "Jam"}, '{"title":"Jam"}'),
        (nothing, {}, "null"),
        (their_way, {"n": 1}, "none"),
        (send, {"path": "/api/v1"}, "RAN"),
    ],
)
async def test_any_function_with_hints_is_a_tool(project, tool, args, text):
    (result,) = await use(project, [tool], call(tool.__name__, **args))
    assert (result.text, result.ok) == (text, True)


async def test_pydantic_ai_tools_and_toolsets_are_tools(project):
    tools = [ai.Tool(look, name="find"), ai.FunctionToolset([their_way]).prefixed("my")]
    calls = [call("find", query="a"), call("my_their_way", n=-1), call("find", limit="x")]
    found, retried, bad = await use(project, tools, *calls)
    assert (found.text, retried.text, retried.ok) == ("a 6", "Give more.", False)
    assert "Bad arguments for find (query: Field required" in bad.text


def no_hint(query): ...
def stars(*words: str): ...
def odd_type(connection: socket.socket): ...
def unknown_type(thing: "Missing"): ...  # noqa: F821
def yields(n: int):
    yield n


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (no_hint, "`query` has no type hint"),
        (stars, r"cannot take \*words"),
        (odd_type, "socket"),
        (unknown_type, "Missing"),
        (yields, "yields"),
        (lambda: 1, "a name"),
        (Point, "a function"),
        ("read", "a function"),
        ([look], "unpack it"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_when_the_agent_is_built(project, tool, reason):
    with pytest.raises(UsageError, match=f"cannot be a tool: .*{reason}"):
        build_agent(Settings(project), tools=[tool])


async def test_a_toolset_cannot_take_a_name_that_is_in_use(project):
    with pytest.raises(UsageError, match="Two tools are named read"):
        await use(project, [*TOOLS, ai.Tool(look, name="read")])


@pytest.mark.parametrize("mode", [Mode.DEFAULT, Mode.PLAN])
async def test_only_a_tool_declared_read_only_runs_unasked(project, mode):
    @read_only
    def peek() -> str:
        return "RAN"

    declared = ai.Tool(nothing, name="declared", metadata={"read_only": True})
    hinted = ai.Tool(nothing, name="hinted", annotations=ai.tools.ToolAnnotations(read_only=True))
    calls = map(call, ["peek", "declared", "hinted", "nothing"])
    results = await use(project, [peek, declared, hinted, nothing], *calls, mode=mode)
    assert [result.ok for result in results] == [True, True, False, False]


async def test_the_person_sees_every_argument(project):
    def deploy(url: str, force: bool) -> str:
        raise ToolError("No.")

    await use(
        project,
        [deploy],
        call("deploy", url="u", force=True),
        mode=Mode.DEFAULT,
        person=(person := Answers("no")),
    )
    assert person.shown == ["{'url': 'u', 'force': True}"]


@pytest.mark.parametrize(
    ("rule", "denied", "spared"),
    [
        ("deleteTicket", call("deleteTicket", number=7), call("sql", query="x")),
        ("DELETETICKET(7)", call("deleteTicket", number=7), call("deleteTicket", number=8)),
        ("delete*", call("deleteTicket", number=7), call("sql", query="x")),
        ("sql(DROP *)", call("sql", query="DROP TABLE t"), call("sql", query="SELECT 1")),
        ("sql(DROP *)", call("sql", query="SELECT 1;\n drop\ttable t"), call("sql", query="x")),
        ("sql(database=prod)", call("sql", query="x", database="prod"), call("sql", query="prod")),
        ("sql(query:DROP *)", call("sql", query="DROP t"), call("sql", query="x")),
        ("sql(prod)", call("sql", query="x", database="prod"), call("sql", query="x")),
        (
            "file_ticket(*secret*)",
            call("file_ticket", title="A secret"),
            call("file_ticket", title="A"),
        ),
        ("mcp__my-db", call("mcp__my-db__get-row", query="x"), call("sql", query="x")),
        ("mcp__my-db__*", call("mcp__my-db__get-row", query="x"), call("sql", query="x")),
        ("glob(*.pem)", call("glob", pattern="a.pem"), call("glob", pattern="*.py")),
        ("read(.env)", call("send", path="./sub/../.env"), call("send", path="a")),
        ("edit(docs/)", call("send", path="a", copies_to_files=["docs/a"]), call("send", path="a")),
    ],
)
async def test_a_deny_rule_holds_for_every_tool(project, rule, denied, spared):
    set_rules(project, deny=[rule])
    tools = [*TOOLS, sql, deleteTicket, send, file_ticket, ai.Tool(sql, name="mcp__my-db__get-row")]
    first, second = await use(project, tools, denied, spared)
    assert "a deny rule forbids" in first.text and second.ok


async def test_an_allow_pattern_must_cover_every_argument(project):
    set_rules(project, allow=["sql(SELECT *)", "sql(main)"])
    calls = [call("sql", query="SELECT 1"), call("sql", query="DROP t", database="SELECT 1")]
    results = await use(project, [sql], *calls, mode=Mode.DEFAULT)
    assert [result.ok for result in results] == [True, False]


async def test_a_persona_can_leave_out_a_tool_with_capitals(project, home):
    (home / "personas").mkdir()
    (home / "personas/shy.md").write_text("---\nwithout: deleteTicket\n---\nHi.", encoding="utf-8")
    (result,) = await use(project, [deleteTicket], call("deleteTicket", number=7), persona="shy")
    assert "Refused" in result.text


async def test_a_rule_that_can_match_nothing_is_reported_once(project):
    dead = ["sqll", "nothing(x)", "read(/etc/passwd)", "edit(~/.ssh/*)", "web_fetch(domain:a.org)"]
    set_rules(project, deny=[*dead, "sql(DROP *)", "Bash(rm *)", "nothing"])
    model = scripted("One.", "Two.")
    async with build_agent(Settings(project), model=model, tools=[sql, nothing]) as agent:
        await agent.run("Go.")
        await agent.run("Again.")
    notices = [event.text for event in agent.events if isinstance(event, Notice)]
    assert [text.split()[2] for text in notices] == dead
    assert notices[0].endswith("no tool has that name. Did you mean sql?")


async def test_our_tools_work_in_a_plain_pydantic_ai_agent(project):
    set_rules(project, deny=["bash(rm *)"])
    calls = [
        call("edit", path="ages.py", old="> 18", new=">= 18"),
        call("bash", command="rm ages.py"),
    ]
    async with build_agent(Settings(project, mode=Mode.BYPASS)) as ours:
        theirs = ai.Agent(scripted(Reply(calls=calls), "Done."), toolsets=[pydantic_toolset(ours)])
        done = await theirs.run("Go.")
    assert ">= 18" in (project / "ages.py").read_text(encoding="utf-8")
    edited, refused = (part["content"] for part in json.loads(done.all_messages_json())[2]["parts"])
    assert edited.startswith("Edited") and refused.startswith("Refused")


@pytest.mark.parametrize(
    ("rule", "meant"), [("mcp__file", "mcp__files"), ("write_file", "mcp__files__write_file")]
)
async def test_a_dead_rule_is_reported_with_no_listener_and_no_run(project, caplog, rule, meant):
    set_rules(project, deny=[rule])
    tools = [*TOOLS, ai.Tool(sql, name="mcp__files__write_file")]
    async with build_agent(Settings(project), tools=tools) as agent:
        pydantic_toolset(agent)
    assert caplog.text.endswith(f"Did you mean {meant}?\n")
