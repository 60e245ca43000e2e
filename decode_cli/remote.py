"""`decode-lite remote`: the same run on Modal. Only `work` runs there."""

import json
import os
import sys
import threading
from argparse import Namespace
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from decode_cli.options import unattended_settings, verifier_from
from decode_cli.run import shown_job, summary_line, task_from
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Finished
from decode_ops.headless.handback import source_of
from decode_ops.headless.remote import APP, deploy, modal_sdk, offer_git_token, save_unpushed_work
from decode_ops.wording import printable

_DEPLOY = "Run `decode-lite remote deploy` first."
_LAST_LINES_S = 3


def main(args: Namespace) -> int:
    if args.action == "run":
        return _run(args)
    if args.action == "deploy":
        deploy(work, args.secret)
        print(f"Deployed decode-lite {version('decode-lite')} as the Modal app {APP}.")
        return 0
    with modal_sdk("Give an id that `remote run` printed." if args.id else _DEPLOY) as modal:
        if args.id:
            entries = modal.FunctionCall.from_id(args.id).logs.fetch()
        else:
            entries = modal.Function.from_name(APP, work.__name__).logs.tail(200)
        for entry in entries:
            print(printable(entry.message), end="")
    return 0


async def work(flags: dict[str, Any], wanted_version: str) -> dict[str, Any]:
    """In Modal's container: one run, whose environment is the secret. Its output is the log."""
    from decode_ops.headless.job import succeeded

    try:
        if wanted_version != (deployed := os.environ["DECODE_DEPLOYED"]):
            raise UsageError(f"Modal has version {deployed}, not {wanted_version}. {_DEPLOY}")
        offer_git_token()
        # This container holds the keys, so commands get another, with no secret and no network.
        settings = unattended_settings(Namespace(**flags | {"sandbox": "modal"}))
        finished = await shown_job(settings, flags["verify"], parts={})(flags["task"])
    except UsageError as error:
        print(printable(str(error)))
        return {"refusal": str(error)}
    finished = save_unpushed_work(finished)
    print(printable(f"{finished.output}\n{summary_line(finished)}"))
    return {"finished": asdict(finished), "exit_code": int(not succeeded(finished))}


def _run(args: Namespace) -> int:
    flags = _checked(args)
    with modal_sdk(_DEPLOY) as modal:
        call = modal.Function.from_name(APP, work.__name__).spawn(flags, version("decode-lite"))
        print(f"Started. See `decode-lite remote logs {call.object_id}`.", file=sys.stderr)
        if args.detach:
            print(json.dumps({"id": call.object_id}) if args.json else call.object_id)
            return 0
        answer = _wait(call)
    if "refusal" in answer:
        raise UsageError(printable(answer["refusal"]))
    finished = Finished(**answer["finished"])
    print(summary_line(finished), file=sys.stderr)
    if args.json or finished.output:
        print(json.dumps(asdict(finished)) if args.json else printable(finished.output))
    return int(answer["exit_code"])


def _checked(args: Namespace) -> dict[str, Any]:
    """The flags to send. Mistakes are caught here, before a container costs anything."""
    if args.tools or args.mcp:
        raise UsageError(
            "--tools and --mcp name files and programs on this machine, which Modal cannot see. "
            "Leave them out, or use `decode-lite run --sandbox modal`."
        )
    if not args.repo.startswith(("https://", "http://")):
        raise UsageError("--repo must be an https:// URL, since Modal cannot see this machine.")
    if source_of(args.repo) != args.repo:
        raise UsageError("--repo holds a login. Put it in the Modal secret, as DECODE_GIT_TOKEN.")
    unattended_settings(args)
    return vars(args) | {"verify": verifier_from(args), "task": task_from(args)}


def _wait(call: Any) -> Any:
    def relay() -> None:
        with suppress(Exception):  # The result does not depend on the log.
            for entry in call.logs.stream():
                if entry.source != "stdout":
                    print(printable(entry.message), end="", file=sys.stderr)

    # Modal does not promise that a log stream ends.
    (relaying := threading.Thread(target=relay, daemon=True)).start()
    try:
        answer = call.get()
    except KeyboardInterrupt:
        call.cancel()
        print("Cancelled. The log will say what was handed back.", file=sys.stderr)
        raise
    relaying.join(_LAST_LINES_S)
    return answer
