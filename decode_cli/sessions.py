"""`decode-lite sessions`: what can be resumed."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from textwrap import shorten

from decode_lite.base.home import decode_home
from decode_ops.session_list import list_sessions
from decode_ops.wording import printable


def main(args: Namespace) -> int:
    sessions = list_sessions(decode_home())
    if args.json:
        print(json.dumps([asdict(session) for session in sessions]))
    elif not sessions:
        print(f"No sessions in {decode_home()} yet. `run` and `chat` make them.", file=sys.stderr)
    else:
        for each in sessions:
            ending, task = each.exit_reason or "unfinished", shorten(each.task[:500], 48)
            print(printable(f"{each.session_id}  {ending:<13}  {task:<48}  {each.dir}"))
    return 0
