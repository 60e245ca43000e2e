"""The real Claude Code, Codex, Gemini CLI and OpenCode, offline, against a scripted model."""

import fcntl
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from decode_lite.base.packages import ROOT
from tests.ops.ralph.looping import QUICK, RIGHT, contents, sh

#: Only loopback, and an ordinary user: as root, Claude Code refuses to skip its permissions.
OFFLINE = [
    *("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"),
    *("--unshare-user", "--uid", "1000", "--gid", "1000", "--die-with-parent"),
]
pytestmark = pytest.mark.full
LINUX = f"linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
#: Each maker's package, and the program in it. No install script runs, so two are taken directly.
PACKAGES = {
    "claude": (f"@anthropic-ai/claude-code-{LINUX}", "2.1.358", "claude"),
    "codex": ("@openai/codex", "0.177.4", "bin/codex.js"),
    "gemini": ("@google/gemini-cli", "0.72.0", "bundle/gemini.js"),
    "opencode": (f"opencode-{LINUX}", "1.19.5", "bin/opencode"),
}
LAB = ROOT / "solutions/labs/lab-04"
TAUGHT = re.findall(r"\| `(\w+)` \| `(\1 .*?)` \|", (LAB / "lab-04.ipynb").read_text("utf-8"))


@pytest.fixture(scope="session")
def clients(request):
    """A folder with the four programs. They are installed once, in pytest's cache."""
    if not shutil.which("bwrap") or subprocess.run([*OFFLINE, "true"]).returncode:
        pytest.skip("this machine cannot make a network namespace with bubblewrap")
    wanted = [f"{package}@{version}" for package, version, _ in PACKAGES.values()]
    folder = request.config.cache.mkdir("coding-agents")
    with (folder / "installed").open("a+", encoding="utf-8") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if not stamp.read().endswith(" ".join(wanted)):
            npm = [
                "npm",
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--prefix",
                folder,
            ]
            subprocess.run([*npm, *wanted], check=True)
            shutil.rmtree(folder / "bin", ignore_errors=True)
            (folder / "bin").mkdir()
            for name, (package, _, program) in PACKAGES.items():
                (folder / "bin" / name).symlink_to(folder / "node_modules" / package / program)
            stamp.write(" ".join(wanted))
    return folder / "bin"


@pytest.fixture
def offline(clients, project, tmp_path):
    (home := tmp_path / "user").mkdir()
    sh(project, "echo 'A rule to send once.' > AGENTS.md; echo 'Mend ages.py.' > PROMPT.md")
    sh(project, "git init -q; git add -A; git commit -qm start")
    path = [str(clients), str(Path(shutil.which("node")).parent), "/usr/bin", "/bin"]
    env = {"HOME": str(home), "PATH": os.pathsep.join(path), "PYTHONPATH": str(ROOT)}

    def offline(client, *command, signed_in=True):
        beside = [sys.executable, "-m", "tests.ops.ralph.offline_client", client, str(signed_in)]
        argv = [*OFFLINE, *beside, *command]
        done = subprocess.run(argv, cwd=project, env=env, capture_output=True, timeout=600)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return offline


def ralph(client):
    flags = ["--verify", QUICK, "--agent", client, "--sleep", "0", "--max-iter", "2", "--json"]
    return [sys.executable, "-m", "decode_lite", "ralph", *flags]


@pytest.mark.parametrize(
    ("client", "start"),
    [
        *((client, "true") for client in PACKAGES),
        ("claude", "echo Mine. > CLAUDE.md"),
        ("claude", "ln -s AGENTS.md CLAUDE.md"),
    ],
)
def test_each_client_repairs_the_project_through_ralph(offline, project, client, start):
    sh(project, start)
    before = contents(project)
    ended = offline(client, *ralph(client))
    assert (ended["code"], json.loads(ended["out"])["iterations"]) == (0, 1), ended["err"]
    assert contents(project) == before | {"ages.py": (before["ages.py"][0], RIGHT.encode())}
    sent = json.dumps(ended["requests"][0])
    assert (sent.count("Mend ages.py."), sent.count("A rule to send once.")) == (1, 1)


@pytest.mark.parametrize(
    ("client", "words"),
    [
        ("claude", "Not logged in"),
        ("codex", "SCRIPTED_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("opencode", "No API key"),
    ],
)
def test_a_client_with_no_key_ends_the_loop_with_its_own_words(offline, project, client, words):
    ended = offline(client, *ralph(client), signed_in=False)
    result = json.loads(ended["out"])
    assert (result["stop_reason"], result["iterations"]) == ("error", 1), ended["err"]
    assert words in result["error"]
    assert sh(project, "cat AGENTS.md") == "A rule to send once.\n"


@pytest.mark.parametrize("client", ["claude", "gemini", "codex"])
def test_each_line_that_lab_4_teaches_works(offline, project, client):
    line = dict(TAUGHT)[client].replace('\\"', '"')
    assert line.replace("< ", "<") in (LAB / "solved/harness.sh").read_text("utf-8")
    ended = offline(client, "bash", "-c", line)
    assert (ended["code"], sh(project, "cat ages.py")) == (0, RIGHT), ended["err"]
    assert "Mend ages.py." in json.dumps(ended["requests"][0])
