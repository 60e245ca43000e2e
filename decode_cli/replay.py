"""`decode-lite replay`: watch a recording, rerun it, fork it, compare it or export it."""

import asyncio
import json
import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from difflib import unified_diff
from pathlib import Path

from rich.table import Table
from rich.text import Text

from decode_cli.display import Display
from decode_cli.options import parts_from, tool_settings
from decode_cli.signals import until_signalled
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Event
from decode_lite.base.settings import Limits, Mode
from decode_lite.base.text import write_atomic
from decode_ops.mcp import PREFIX
from decode_ops.replay import Recording, compare, fork, load, replay, rerun, to_atif
from decode_ops.replay.as_case import case_file, left_out
from decode_ops.replay.comparing import Side
from decode_ops.replay.entries import Sent
from decode_ops.wording import printable

MAX_DIFF_LINES, MAX_CELL_CHARS = 60, 240
_SETTINGS = ("base_url", "api_key", "system", "persona", "context_window")
_RERUN_FLAGS = ("sandbox", "parts", "tools", "mcp")
_FORK_FLAGS = ("model", "prompt", "dir", "record", "mode", "yes", "max_requests", "timeout")


def main(args: Namespace) -> int:
    _check_flags(args)
    recording = load(args.file)
    if args.rerun or args.at is not None:
        _name_omissions(recording)
    if args.rerun:
        return _rerun(recording, args)
    if args.at is not None:
        return _fork(recording, args)
    if args.compare:
        _compare(recording, load(args.compare), args)
    elif args.atif:
        _export(args.atif, json.dumps(to_atif(recording), indent=1) + "\n", args)
    elif args.as_case:
        _as_case(recording, args)
    elif args.json:
        print(json.dumps(asdict(replay(recording))))
    else:
        _watch(recording)
    return 0


def _check_flags(args: Namespace) -> None:
    for name in (*_FORK_FLAGS, *_SETTINGS, *(() if args.rerun else _RERUN_FLAGS)):
        if args.at is None and getattr(args, name):
            needs = "--from N or --rerun" if name in _RERUN_FLAGS else "--from N"
            raise UsageError(f"--{name.replace('_', '-')} does nothing in a replay. Add {needs}.")
    if args.prompt is not None and not args.prompt.strip():
        raise UsageError("--prompt is empty. Give it some words, or leave it out.")
    if args.yes and args.mode not in (None, Mode.BYPASS):
        raise UsageError(f"--yes means --mode bypass, so it cannot go with --mode {args.mode}.")
    if args.record and args.record.exists() and args.record.resolve() == args.file.resolve():
        raise UsageError(f"The fork would replace {args.file}. Give --record another name.")


def _name_omissions(recording: Recording) -> None:
    if paths := [path for path, file in recording.files().items() if file.kind == "omitted"]:
        names = _some(paths)
        print(printable(f"Not recorded, and so empty in the copy: {names}"), file=sys.stderr)


def _watch(recording: Recording) -> None:
    """The run as it was shown, with the number that `--from` takes before each request."""
    display = Display()
    for entry in recording.entries:
        if isinstance(entry, Sent) and not entry.child:
            display.show(f"request {entry.number}{' (summary)' * entry.is_summary}", "dim")
        elif isinstance(entry, Event):
            display(entry)


def _rerun(recording: Recording, args: Namespace) -> int:
    if not recording.steps:
        raise UsageError(f"{args.file} holds no request, so there is nothing to rerun.")
    with redirect_stdout(sys.stderr):  # A learner's part may print.
        files = tool_settings(args)
        if absent := _tools_left_out(recording, args):
            print(printable(f"Answered from the recording, and not run: {absent}"))
        job = rerun(recording, sandbox=_sandbox(args), parts=parts_from(args.parts), **files)
        found = asyncio.run(until_signalled(job))
    if args.json:
        summary = {"version": 1, "requests": len(recording.steps)}
        print(json.dumps(summary | {"divergence": found and asdict(found)}))
    elif found:
        sides = (found.recorded.split("\n"), found.now.split("\n"), "recorded", "now")
        diff = [line[:300] for line in unified_diff(*sides, lineterm="")][:MAX_DIFF_LINES]
        print(printable("\n".join([f"Diverged at request {found.request}: {found.what}.", *diff])))
        if names := sorted({name for turn in recording.turns for name in turn.parts}):
            print(printable(f"It was recorded with these --parts: {', '.join(names)}."))
    else:
        print(f"No divergence, to the end of request {len(recording.steps)}.")
    return int(found is not None)


def _fork(recording: Recording, args: Namespace) -> int:
    options = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    if args.yes or args.mode:
        options["mode"] = Mode(args.mode or Mode.BYPASS)
    if args.max_requests is not None or args.timeout is not None:
        most = Limits.max_requests if args.max_requests is None else args.max_requests
        options["limits"] = Limits(most, args.timeout)
    options |= {"prompt": args.prompt, "model": args.model, "into": args.dir, "record": args.record}
    with redirect_stdout(sys.stderr):
        options |= {"sandbox": _sandbox(args), "parts": parts_from(args.parts)}
        options |= tool_settings(args)
        if names := _tools_left_out(recording, args):
            print(printable(f"Without the run's --tools or --mcp, the fork lacks {names}"))
        job = fork(
            recording, args.at, listeners=[Display(stderr=True, final_answer=False)], **options
        )
        finished = asyncio.run(until_signalled(job)).finished
    print(json.dumps(asdict(finished)) if args.json else printable(finished.output))
    return int(finished.exit_reason != "completed")


def _tools_left_out(recording: Recording, args: Namespace) -> str:
    """The recorded run's own tools and MCP tools for which no flag is given now."""
    names = dict.fromkeys(name for turn in recording.turns for name in turn.own_tools)
    return _some([n for n in names if not (args.mcp if n.startswith(PREFIX) else args.tools)])


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + ", ..." * (len(names) > 5)


def _sandbox(args: Namespace) -> str:
    if args.sandbox == "none":
        print("There is no sandbox, so the recording's commands run as you.", file=sys.stderr)
    if args.tools or args.mcp:
        print("Your tools and servers work in your own folders, not in the copy.", file=sys.stderr)
    return str(args.sandbox or "auto")


def _compare(one: Recording, other: Recording, args: Namespace) -> None:
    pairs = compare(one, other)
    if args.json:
        rows = [{"same": a == b, "sides": [s and asdict(s) for s in (a, b)]} for a, b in pairs]
        endings = [asdict(run.finished) for run in (one, other)]
        print(json.dumps({"version": 1, "endings": endings, "requests": rows}))
        return
    display, table = Display(), Table("", expand=True, show_lines=True)
    for path in (args.file, args.compare):
        table.add_column(Text(display.safe(str(path))), ratio=1, overflow="fold")
    for pair in pairs:
        is_same = pair[0] == pair[1]
        cells = (Text(display.safe(_cell(side, is_same))) for side in pair)
        table.add_row("=" if is_same else "!", *cells, style="dim" if is_same else "")
    table.add_row("", *(Text(_totals(run)) for run in (one, other)), style="bold")
    display.console.print(table)


def _cell(side: Side | None, is_brief: bool) -> str:
    if side is None:
        return ""
    texts = {"> ": side.prompts, "": side.reply, "-> ": "" if is_brief else side.results}
    lines = [mark + _ends_of(" ".join(text.split())) for mark, text in texts.items() if text]
    return f"{side.number}{f' (subagent {side.child})' * bool(side.child)}. " + "\n".join(lines)


def _ends_of(text: str) -> str:
    half = MAX_CELL_CHARS // 2
    return text if len(text) <= MAX_CELL_CHARS else f"{text[:half]} ... {text[-half:]}"


def _totals(run: Recording) -> str:
    tokens = sum(step.billed.input_tokens + step.billed.output_tokens for step in run.steps)
    return f"{run.finished.exit_reason}, {len(run.steps)} requests, {tokens:,} tokens"


def _as_case(recording: Recording, args: Namespace) -> None:
    text = case_file(recording, args.file.stem, args.as_case.suffix)
    if lost := left_out(recording):
        print(printable(f"A case holds only text, so it lacks {', '.join(lost)}."), file=sys.stderr)
    if names := _tools_left_out(recording, args):
        print(printable(f"Give regress the --tools or --mcp that offer {names}"), file=sys.stderr)
    _export(args.as_case, text, args)


def _export(path: Path, text: str, args: Namespace) -> None:
    if os.path.lexists(path):
        raise UsageError(f"{path} already exists. Remove it, or give another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    write_atomic(path, text)
    print(json.dumps({"version": 1, "out": str(path)}) if args.json else f"Wrote {path}.")
