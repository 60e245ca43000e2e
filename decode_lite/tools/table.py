"""Every tool, in one flat table. To add a tool, write its function and list it here."""

from collections.abc import Awaitable, Callable

from decode_lite.base.messages import Call
from decode_lite.tools import explore, files, lsp, planning, search, shell, skill, web
from decode_lite.tools.context import Context

ToolFunction = Callable[..., Awaitable[str]]

TOOLS: tuple[ToolFunction, ...] = (
    files.read,
    files.write,
    files.edit,
    search.glob,
    search.grep,
    lsp.lsp,
    explore.explore,
    shell.bash,
    shell.sleep,
    web.web_fetch,
    skill.skill,
    planning.todo_write,
    planning.ask_user,
    planning.enter_plan_mode,
    planning.exit_plan_mode,
)


def preview(ctx: Context, call: Call) -> str:
    """What the person is shown before approving a call."""
    match call.name:
        case "write":
            return str(files.plan_write(ctx, **call.args))
        case "edit":
            return str(files.plan_edit(ctx, **call.args))
        case "bash" | "web_fetch":
            return str(call.args.get("command") or call.args.get("url") or call.args)
        case _:
            return str(call.args)
