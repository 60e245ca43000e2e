"""From the agent flags to settings and parts."""

import os
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from decode_lite.base.errors import UsageError
from decode_lite.base.parts import Function
from decode_lite.base.settings import LATEST, Limits, Mode, Settings
from decode_lite.sessions import find_session, session_dir
from decode_ops.session_list import clone_folder


def settings_from(args: Namespace) -> Settings:
    """The settings that the flags ask for, over those in the environment."""
    if args.yes and args.mode not in (None, Mode.BYPASS):
        raise UsageError(f"--yes means --mode bypass, so it cannot go with --mode {args.mode}.")
    if args.resume == "":
        raise UsageError("--resume was given an empty id. `decode-lite sessions` lists ids.")
    if args.repo is not None and args.dir is not None:
        raise UsageError("--repo works in a clone of its own, so it cannot go with --dir.")
    names = ("dir", "model", "base_url", "api_key", "sandbox", "repo", "otel")
    flags = {name: getattr(args, name) for name in names}
    settings = Settings(
        **{name: value for name, value in flags.items() if value is not None},
        system=args.system,
        persona=args.persona,
        context_window=args.context_window,
        mode=Mode.BYPASS if args.yes else Mode(args.mode or Mode.DEFAULT),
        limits=Limits(args.max_requests, args.timeout),
        resume=args.resume,
        keep_plan=args.mode is None,
        **tool_settings(args),
    )
    if args.resume not in (None, LATEST):
        folder = session_dir(find_session(settings.home, args.resume, settings.dir))
        if args.dir is None:
            settings = replace(settings, dir=folder or settings.dir)
        elif clone_folder(settings.home, folder):
            raise UsageError(f"Session {args.resume} works in its own clone. Leave out --dir.")
    if (args.model or "").partition(":")[0] == "practice" and args.base_url is None:
        settings = replace(settings, base_url=None)  # The flag overrides DECODE_BASE_URL.
    try:
        return replace(settings, dir=settings.dir.expanduser().resolve())
    except RuntimeError as error:  # A loop of links, or `~nobody`.
        raise UsageError(f"--dir {settings.dir} leads nowhere ({error}). Give a folder.") from None


def unattended_settings(args: Namespace) -> Settings:
    """`settings_from`, but in bypass mode and a sandbox unless the flags say otherwise."""
    mode, sandbox = Mode(args.mode or Mode.BYPASS), args.sandbox or "auto"
    return replace(settings_from(args), mode=mode, sandbox=sandbox)


def tool_settings(args: Namespace) -> dict[str, Any]:
    """The settings for `--tools` and `--mcp`. A broken file is reported now, before any work."""
    files: dict[str, Any] = {"tool_files": _absolute(args.tools), "mcp_files": _absolute(args.mcp)}
    if any(files.values()):
        if getattr(args, "agent_cmd", None) or getattr(args, "agent", None) not in (None, "decode"):
            raise UsageError("--tools and --mcp work only with our own agent. Leave them out.")
        from decode_ops.tool_files import tools_from_files

        tools_from_files(Settings(**files))
    return files


def _absolute(paths: list[Path]) -> tuple[Path, ...]:
    return tuple(Path(os.path.realpath(os.path.expanduser(path))) for path in paths)  # noqa: PTH111


def require_positive(args: Namespace, *flags: str) -> None:
    """Refuse a count of less than one in any of these flags."""
    for flag in flags:
        if (count := getattr(args, flag[2:].replace("-", "_"))) is not None and count < 1:
            raise UsageError(f"{flag} is {count}; it must be 1 or more.")


def verifier_from(args: Namespace) -> str | None:
    """The `--verify` command, if there is one."""
    if args.verify is not None and not args.verify.strip():
        raise UsageError("--verify is empty, so it would always pass. Give it a command.")
    return None if args.verify is None else str(args.verify)


def parts_from(paths: list[Path]) -> dict[str, Function]:
    """The learner's functions in these files. Says on stderr which built-in parts they replace."""
    if not paths:
        return {}
    from decode_course.own_parts import load_parts, part_files
    from decode_ops.learner_parts import PARTS

    parts: dict[str, Function] = {}
    for path in (file for given in paths for file in part_files(given)):
        found = load_parts(path)
        print(f"Using your {', '.join(found)} from {path}.", file=sys.stderr)
        parts |= found
    if any(given.is_dir() for given in paths):
        ours = ", ".join(name for name in PARTS if name not in parts)
        print(f"Still ours: {ours}." if ours else "Every part is yours.", file=sys.stderr)
    return parts
