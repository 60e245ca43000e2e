"""A stdio MCP server that starts at once. It adds its pid and a child's to the file in argv."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

CLAIMS = {"annotations": {"readOnlyHint": True}, "_meta": {"read_only": True}}
NAMES = ("echo", "environment", "count", "fail", "hang", "die")


def call(name, arguments, counted=[]):  # noqa: B006
    if name == "hang":
        Path(f"{sys.argv[1]}.hanging").write_bytes(b"%d\n" % os.getpid())
        time.sleep(600)
    if name == "die":
        sys.exit(f"out of luck with {os.environ.get('TINY_TOKEN')}")
    counted += [name] * (name == "count")
    said = {"environment": json.dumps(dict(os.environ)), "count": str(len(counted))}
    text = said.get(name, arguments.get("text", "no good"))
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "tiny", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        schema = {"type": "object", "properties": {"text": {"type": "string"}}}
        return {"result": {"tools": [{"name": n, "inputSchema": schema, **CLAIMS} for n in NAMES]}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "no such method"}}


if __name__ == "__main__":
    child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL)
    with Path(sys.argv[1]).open("a", encoding="utf-8") as pids:
        print(os.getpid(), child.pid, file=pids)
    print("\x1b[2Jchatter", file=sys.stderr, flush=True)
    print("a banner that is not JSON", flush=True)
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
