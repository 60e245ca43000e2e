"""`hook`: give lessons to an agent. `run` is called for every prompt, so imports are lazy."""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from decode_lite.base.errors import UsageError
from decode_lite.base.home import decode_home

if TYPE_CHECKING:
    from argparse import Namespace

MAX_REQUEST_BYTES = 32_000_000
PATIENCE_S = 2


def main(args: "Namespace") -> int:
    return {"install": _install, "status": _status, "preview": _preview}[args.action](args)


def run() -> int:
    """Answer the hook JSON on stdin. It never fails, since an agent might then drop the prompt."""
    gc.disable()  # The process is about to end, so garbage collection only costs time.
    with suppress(BaseException):
        from decode_ops.traces.hook import respond

        signal.signal(signal.SIGALRM, lambda *_: sys.exit())  # Stdin may never be closed.
        signal.alarm(PATIENCE_S)
        try:
            reply = respond(sys.stdin.buffer.read(MAX_REQUEST_BYTES), decode_home())
            os.write(1, reply.encode())  # Unbuffered, so that no flush can fail on the way out.
        finally:
            signal.alarm(0)
    gc.freeze()  # That goes for the last look, at exit, too.
    return 0


def _preview(args: "Namespace") -> int:
    from decode_ops.traces.briefing import marked
    from decode_ops.traces.hook import unsent_items

    home, folder = decode_home(), (args.dir or Path.cwd()).expanduser().resolve()
    text = marked(unsent_items(home, str(folder), args.prompt, args.session))
    if args.json:
        print(json.dumps({"context": text}))
    elif text:
        print(text)
    if not text:
        why = "`decode-lite traces list` shows what is stored, or why it cannot be read."
        print(f"The hook has nothing to say in {folder}. {why}", file=sys.stderr)
    return 0


def _install(args: "Namespace") -> int:
    from decode_ops.traces.install import hook_command, targets
    from decode_ops.traces.status import status_of

    found, code = targets(), 0
    agents = args.agent or [agent for agent, target in found.items() if target.folder.is_dir()]
    if not agents:
        raise UsageError("No agent's settings folder was found. Name an agent with --agent.")
    for agent in agents:
        try:
            if args.undo:
                found[agent].undo()
            else:
                found[agent].install(hook_command(decode_home()))
            print(status_of(agent, decode_home()))
        except (UsageError, OSError) as error:  # One agent's trouble does not stop the others.
            print(f"decode-lite: {agent}: {error}", file=sys.stderr)
            code = 2 if isinstance(error, UsageError) else max(code, 1)
    return code


def _status(args: "Namespace") -> int:
    from decode_ops.traces.install import targets
    from decode_ops.traces.status import status_of

    found = [status_of(agent, decode_home()) for agent in args.agent or targets()]
    print(json.dumps(list(map(vars, found))) if args.json else "\n".join(map(str, found)))
    return 0
