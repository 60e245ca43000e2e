"""Score the project: a confined child answers the questions, and only we know what is right."""

import ctypes
import doctest
import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

PROJECT, TESTS, LOGS = Path("/app"), Path("/tests"), Path("/logs/verifier")
READABLE = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", sys.base_prefix]
TIMEOUT_S = 30

# Landlock lets a process give up access to files, for itself and for all that it starts.
syscall = ctypes.CDLL(None).syscall
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, NO_NEW_PRIVS = 444, 445, 446, 38
READ_AND_RUN, SIGNALS = 0b1101, 0b10


def main():
    reward(0)  # Stopping the judge must be a failure, not a missing result.
    examples = doctest.DocTestParser().get_examples((TESTS / "hidden.txt").read_text("utf-8"))
    answers = ask([example.source for example in examples])
    wanted = [example.want.strip() for example in examples]
    for example, want, answer in zip(examples, wanted, answers, strict=False):
        if answer != want:
            print(f"{example.source.strip()}\n  expected {want!r}\n  got      {answer!r:.500}")
    reward(int(answers == wanted))


def reward(value):
    LOGS.mkdir(parents=True, exist_ok=True)
    for name in ("reward.json", "reward.txt"):  # A planted reward.json would win over ours.
        (LOGS / name).unlink(missing_ok=True)
    (LOGS / "reward.txt").write_text(f"{value}\n", encoding="utf-8")


def ask(sources):
    """The probe's answer to each line. It is sent the questions alone."""
    landlock = syscall(CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    if landlock < 1:
        print("This kernel has no Landlock, so the project's code can reach /tests and /logs.")
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as answers:
        for name in ("python", "python3"):
            Path(scratch, name).symlink_to(Path(sys.executable).resolve())
        env = {"PATH": f"{scratch}:/usr/bin:/bin", "TMPDIR": scratch, "LC_ALL": "C.UTF-8"}
        probe = subprocess.Popen(
            [f"{scratch}/python", "-I", "-S", "-B", "-c", (TESTS / "probe.py").read_text("utf-8")],
            cwd=PROJECT,
            env=env | {"PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.PIPE,
            stdout=answers,
            start_new_session=True,
            preexec_fn=(lambda: confine(landlock, scratch)) if landlock > 0 else None,
        )
        with suppress(subprocess.TimeoutExpired):
            probe.communicate(json.dumps(sources).encode(), timeout=TIMEOUT_S)
        with suppress(ProcessLookupError):
            os.killpg(probe.pid, signal.SIGKILL)
        answers.seek(0)
        with suppress(ValueError):
            if isinstance(found := json.loads(answers.read(1_000_000)), list):
                return found
    print(f"The project's code exited early or ran for over {TIMEOUT_S} seconds.")
    return []


def confine(version, scratch):
    """Leave this process the system to read, and the project and `scratch` to write."""
    everything = (1 << min(12 + version, 15)) - 1  # Versions 2 and 3 each added one right.
    handled = struct.pack("QQQ", everything, 0, SIGNALS if version >= 6 else 0)
    ruleset = syscall(CREATE_RULESET, handled, len(handled), 0)
    rights = dict.fromkeys(filter(os.path.exists, READABLE), READ_AND_RUN)
    rights |= dict.fromkeys([PROJECT, scratch, "/dev"], everything)
    for path, allowed in rights.items():
        syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, os.open(path, os.O_PATH)), 0)
    ctypes.CDLL(None).prctl(NO_NEW_PRIVS, 1, 0, 0, 0)
    if syscall(RESTRICT_SELF, ruleset, 0):
        raise OSError("Landlock refused to confine the probe.")


if __name__ == "__main__":
    main()
