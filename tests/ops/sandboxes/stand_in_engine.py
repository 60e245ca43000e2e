"""Plays `docker` or `podman`: accepts only their documented flags, and runs on bubblewrap.

Usage: stand_in_engine.py STATE ENGINE ARGS... In STATE, `calls` logs every call, `NAME.json` is a
running container, `info` replaces the engine's report, and `fail-VERB` makes that verb fail.
As with the real engines, killing an `exec` client leaves its command running.
"""

import csv
import json
import os
import signal
import site
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SWITCHES = {"--rm", "--interactive", "--read-only", "--init", "--force"}
FLAGS = {
    "info": {"--format"},
    "image": set(),
    "pull": set(),
    "exec": set(),
    "rm": {"--force"},
    "run": {
        *("--rm", "--interactive", "--read-only", "--init", "--name", "--network", "--cap-drop"),
        *("--security-opt", "--tmpfs", "--memory", "--memory-swap", "--pids-limit", "--user"),
        *("--userns", "--mount", "--workdir", "--env", "--entrypoint", "--stop-timeout"),
    },
}
INFO = {
    "docker": {"OSType": "linux", "MemoryLimit": True, "PidsLimit": True, "SecurityOptions": []},
    "podman": {"host": {"security": {"rootless": True}, "cgroupControllers": ["memory", "pids"]}},
}


def fail(message):
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(125)


def parse(verb, words):
    flags = {}
    while words and words[0].startswith("-"):
        name, has_value, value = words.pop(0).partition("=")
        if name not in FLAGS[verb]:
            fail(f"unknown flag: {name}")
        flags.setdefault(name, []).append(value if has_value or name in SWITCHES else words.pop(0))
    return flags


def mounts(flags):
    found = [(spec.split(":")[0], ["--tmpfs"]) for spec in flags.get("--tmpfs", [])]
    for spec in flags.get("--mount", []):
        fields = dict(field.partition("=")[::2] for field in next(csv.reader([spec])))
        if set(fields) - {"readonly"} != {"type", "source", "target"}:
            fail(f"invalid mount: {spec}")
        if not Path(fields["source"]).exists():
            fail(f"bind source path does not exist: {fields['source']}")
        kind = "--ro-bind" if "readonly" in fields else "--bind"
        found.append((fields["target"], [kind, fields["source"]]))
    if len(dict(found)) < len(found):
        fail("duplicate mount point")
    return [word for target, how in sorted(found) for word in (*how, target)]


def run(state, flags, command):
    # The "image" is this machine's system and bare Python, without any packages.
    image = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", sys.base_prefix]
    env = {"PATH": "/image:/usr/bin:/bin"}
    env |= dict(pair.split("=", 1) for pair in flags.get("--env", []))
    workdir = flags.get("--workdir", ["/"])[0]
    reading, writing = os.pipe()
    argv = ["bwrap", "--unshare-all", "--as-pid-1", "--uid", "0", "--gid", "0"]
    argv += [] if flags.get("--network") == ["none"] else ["--share-net"]
    argv += [word for path in image for word in ("--ro-bind-try", path, path)]
    installed = site.getsitepackages([sys.base_prefix])
    argv += [word for path in installed if Path(path).is_dir() for word in ("--tmpfs", path)]
    argv += ["--symlink", os.path.realpath(sys.executable), "/image/python"]
    argv += ["--proc", "/proc", "--dev", "/dev", *mounts(flags), "--chdir", workdir]
    argv += ["--remount-ro", "/"] if "--read-only" in flags else []
    argv += ["--info-fd", str(writing), "--block-fd", str((gate := os.pipe())[0])]
    argv += [*flags["--entrypoint"], *command]
    container = subprocess.Popen(argv, env=env, pass_fds=[writing, gate[0]])
    os.close(writing)
    with os.fdopen(reading, encoding="utf-8") as report:
        pid = json.load(report)["child-pid"]
    record = state / f"{flags.get('--name', [pid])[0]}.json"
    record.write_text(json.dumps([pid, env, flags]), encoding="utf-8")
    os.write(gate[1], b"go")
    code = container.wait()
    if "--rm" in flags:
        record.unlink(missing_ok=True)
    sys.exit(code)


def execute(record, command):
    if not record.exists():
        fail(f"No such container: {record.stem}")
    pid, env, flags = json.loads(record.read_text(encoding="utf-8"))
    # Commands use `kill -1`, which must never run among this machine's own processes.
    if Path(f"/proc/{pid}/ns/pid").readlink() == Path("/proc/self/ns/pid").readlink():
        fail("the container is not running")
    argv = ["nsenter", f"--target={pid}", "-U", "-m", "-p", "-r", "-w", "--preserve-credentials"]
    argv += ["-n"] if flags.get("--network") == ["none"] else []
    argv += ["prlimit", f"--data={flags['--memory'][0]}", "setpriv"]
    argv += ["--bounding-set=-all", "--inh-caps=-all"] if flags["--cap-drop"] == ["ALL"] else []
    argv += ["--no-new-privs"] if "no-new-privileges" in flags.get("--security-opt", []) else []
    reading, writing = os.pipe()
    if os.fork() == 0:  # Leave the client's family, session and environment.
        os.setsid()
        os.dup2(writing, 9)
        script = 'exec 8<&0; ("$@" <&8 8<&- 9>&-; echo $? >&9) &'
        os.execve("/bin/sh", ["sh", "-c", script, "sh", *argv, *command], env)
    os.close(writing)
    sys.exit(int(os.read(reading, 8) or 137))


def main(state, engine, verb, *words):
    state, words = Path(state), list(words)
    with (state / "calls").open("a", encoding="utf-8") as log:
        print(json.dumps([verb, *words]), file=log)
    flags = parse(verb, words)
    if (state / f"fail-{verb}").exists():
        fail(f"{verb}: cannot connect to the engine")
    if engine == "docker" and flags.get("--userns", ["host"]) != ["host"]:
        fail("--userns: invalid USER mode")
    if verb == "info":
        custom = state / "info"
        print(custom.read_text(encoding="utf-8") if custom.exists() else json.dumps(INFO[engine]))
    elif verb == "image" and not (words[0] == "inspect" and (state / "pulled").exists()):
        fail("No such image")
    elif verb == "pull":
        slow = state / "pull-seconds"
        time.sleep(float(slow.read_text(encoding="utf-8")) if slow.exists() else 0)
        (state / "pulled").touch()
    elif verb == "run":
        run(state, flags, words[1:])
    elif verb == "exec":
        execute(state / f"{words[0]}.json", words[1:])
    elif verb == "rm":
        record = state / f"{words[0]}.json"
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(json.loads(record.read_text(encoding="utf-8"))[0], signal.SIGKILL)
        record.unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
