"""Files for `--tools` and `--mcp`, as a person would write them."""

import json
import sys
from pathlib import Path

from decode_lite import Call, Mode, Result, Settings, scripted
from decode_ops.headless.job import run_job
from tests.lite.agent.driving import has_ended

SHOUT = 'def shout(text: str) -> str:\n    """Say it loudly."""\n    return text.upper()\n'


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def mcp_file(folder, **servers):
    return saved(folder / "mcp.json", json.dumps({"mcpServers": servers}))


def tiny(folder, **more):
    """An MCP file for the tiny server, which lists its processes in `folder`."""
    args = ["-S", str(Path(__file__).with_name("tiny_mcp_server.py")), str(folder / "pids")]
    return mcp_file(folder, tiny={"command": sys.executable, "args": args, **more})


def pids(folder):
    return list(map(int, (folder / "pids").read_bytes().split()))


def nothing_is_left(folder):
    return pids(folder) and all(map(has_ended, pids(folder)))


def mcp(tool, server="tiny", **args):
    return Call(f"mcp__{server}__{tool}", args)


async def results(project, *calls, options=None, **settings):
    """The result of each call, in one run."""
    events, settings = [], Settings(project, **{"mode": Mode.BYPASS, **settings})
    model = scripted(*calls, "Done.")
    await run_job(settings, "Go.", model=model, listeners=[events.append], **(options or {}))
    return [event for event in events if isinstance(event, Result)]
