"""Works out why bubblewrap does not start on a machine."""

import os
from pathlib import Path


def explain_refusal(said: str, machine: Path = Path("/")) -> str:
    """The likely reason why bwrap would not start, and what to do about it."""

    def is_set(name: str, value: bytes) -> bool:
        file = machine / "proc/sys" / name.replace(".", "/")
        return os.access(file, os.R_OK) and file.read_bytes().strip() == value

    if "Unknown option" in said or "setuid mode" in said:  # That mode refuses `--size`.
        return "Install bubblewrap 0.8 or later, in a build that is not setuid."
    if any((machine / mark).exists() for mark in (".dockerenv", "run/.containerenv")):
        return "This is a container, and most forbid user namespaces. Run it outside the container."
    if is_set("kernel.apparmor_restrict_unprivileged_userns", b"1"):
        return (
            "AppArmor restricts user namespaces, as on Ubuntu 24.04. "
            "Give bwrap an AppArmor profile that allows `userns`, as docs/sandboxes.md shows."
        )
    for name, on in (("kernel.unprivileged_userns_clone", 1), ("user.max_user_namespaces", 15000)):
        if is_set(name, b"0"):
            return f"User namespaces are off. Turn them on with `sudo sysctl {name}={on}`."
    return "It needs user namespaces, and util-linux. Ask the administrator, or use a container."
