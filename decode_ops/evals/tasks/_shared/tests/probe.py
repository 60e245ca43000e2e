"""Run the hidden tests' lines against the project, and report what each gave. Never trusted."""

import json
import os
import pprint
import subprocess
import sys
from pathlib import Path


def sh(command):
    """A shell command's exit code and standard output."""
    done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, encoding="utf-8")
    return done.returncode, done.stdout


def write(path, text):
    Path(path).write_bytes(text.encode())


def observe(source, names):
    """A line's value as text, nothing for a statement, or the built-in kind of its exception."""
    try:
        code = compile(source, "<hidden>", "eval")
    except SyntaxError:
        code = source
    try:
        value = exec(code, names) if code is source else eval(code, names)
    except Exception as error:
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        return f"raises {kind.__name__}"
    return "" if value is None else pprint.pformat(value, width=10_000)


if __name__ == "__main__":
    sources, names = json.load(sys.stdin), {"sh": sh, "write": write, "Path": Path}
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answers:
        os.dup2(2, 1)  # A stray print in the project is not an answer.
        sys.path.insert(0, str(Path.cwd()))
        json.dump([observe(source, names) for source in sources], answers)
