"""The CPU that a Ralph loop spends on a large project: python benchmarks/ralph.py

The agent and the verifier are single lines of shell, so nearly all of the time is the loop's own.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

FILES, DATA_MB, TARGET_S = 20_000, 200, 15
#: Four times the project may take this many times as long. Linear growth is four.
MAX_GROWTH = 4.5
EXTRA_ITERATIONS = 10


def make_project(root: Path, files: int, data_mb: int) -> None:
    """A git repository with small source files, and data that git ignores."""
    for number in range(files):
        (folder := root / f"src/package{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"module{number}.py").write_bytes(b"VALUE = %d\n" % number * 40)
    (root / "data").mkdir()
    for number in range(data_mb // 10):
        (root / f"data/{number}.bin").write_bytes(random.Random(number).randbytes(10**7))
    (root / ".gitignore").write_bytes(b"data\n")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"], ["gc", "-q"]):
        subprocess.run([*git, *words], cwd=root, check=True)


def cpu_s(root: Path, iterations: int, *flags: str) -> float:
    """User and system time of a loop whose last step is kept, with all of its processes."""
    (root / "answer").write_bytes(b"")
    (runs := root.parent / "runs").write_bytes(b"")
    agent = f"echo >> {runs}; wc -l < {runs} > answer"
    loop = ["ralph", "--verify", f"grep -qw {iterations} answer", "--agent-cmd", agent, *flags]
    argv = [
        sys.executable,
        "-m",
        "decode_lite",
        *loop,
        "--sleep",
        "0",
        "--max-iter",
        "99",
        "--json",
    ]
    env = os.environ | {"DECODE_HOME": str(root.parent / "home")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or json.loads(done.stdout)["iterations"] != iterations:
        sys.exit(done.stdout + done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        make_project(small, FILES // 4, DATA_MB // 4)
        make_project(large, FILES, DATA_MB)
        quarter, whole = cpu_s(small, 3), cpu_s(large, 3)
        each = (cpu_s(large, 3 + EXTRA_ITERATIONS) - whole) / EXTRA_ITERATIONS
        in_place = cpu_s(large, 3, "--in-place")
    print(f"3 iterations, {FILES:,} files and {DATA_MB} MB  {whole:5.1f} s (target: {TARGET_S} s)")
    print(f"a quarter of that project              {quarter:5.1f} s")
    print(f"each further iteration                 {each:5.2f} s")
    print(f"3 iterations with --in-place           {in_place:5.1f} s")
    return int(whole > TARGET_S or whole > MAX_GROWTH * quarter)


if __name__ == "__main__":
    sys.exit(main())
