"""The README, followed by an ordinary user with an awkward home, an old locale and no network."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.browser.lab import chromium

ROOT = Path(__file__).parents[1]
PYTHON = "/usr/bin/python3"
KOREAN, WESTERN = "ko_KR.EUC-KR", "en_US.ISO-8859-1"
ENCODINGS = {KOREAN: "euc-kr", WESTERN: "latin-1", "C": "ascii", "C.UTF-8": "utf-8"}
MASTER = "solutions/labs/lab-03/lab-03.ipynb"
NOBODY = 65534
# The inner namespace gives the user's own id back, which is 0 in the outer one.
NO_NETWORK = (
    *(
        "unshare",
        "-rn",
        "sh",
        "-ec",
        'PATH=$PATH:/usr/sbin:/sbin ip link set lo up; exec "$@"',
        "-",
    ),
    *("unshare", f"--map-user={os.getuid() or NOBODY}", f"--map-group={os.getgid() or NOBODY}"),
)
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(sys.platform != "linux", reason="needs localedef and network namespaces"),
]


@dataclass(frozen=True)
class Newcomer:
    home: Path

    def start(self, line, locale, *, online=False):
        """Start a shell line in the home folder, typed in the locale's encoding if it fits."""
        passed_on = r"(?i)SSL_CERT_\w+|\w+_proxy"
        env = {name: value for name, value in os.environ.items() if re.fullmatch(passed_on, name)}
        env |= {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LC_ALL": locale}
        env |= {"LOCPATH": str(self.home.parent), "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        typed = line.encode("euc-kr" if locale == KOREAN else "utf-8")
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        argv = [*(() if online else NO_NETWORK), "sh", "-ec", typed]
        return subprocess.Popen(argv, cwd=self.home, env=env, **pipes, **user)

    def run(self, line, locale, *, online=False, code=0):
        """What the line shows on a terminal of that locale."""
        with self.start(line, locale, online=online) as shell:
            try:
                shown = shell.communicate(timeout=900)[0].decode(ENCODINGS[locale], "replace")
            finally:
                shell.kill()
        assert shell.returncode == code, shown
        return shown


def copy_of_the_checkout(target):
    leave = shutil.ignore_patterns(".git", ".venv", ".uv", ".*_cache", "work", "__pycache__")
    return shutil.copytree(ROOT, target, ignore=leave)


@contextmanager
def a_newcomer():
    with tempfile.TemporaryDirectory() as name:
        (top := Path(name)).chmod(0o755)
        for locale in (KOREAN, WESTERN):
            language, charset = locale.split(".")
            subprocess.run(["localedef", "-i", language, "-f", charset, top / locale], check=True)
        copy_of_the_checkout(top / "새 학생/origin")
        if os.getuid() == 0:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", top / "새 학생"], check=True)
        person = Newcomer(top / "새 학생")
        commit = "git -c user.name=A -c user.email=a@example.com commit -qm Course"
        person.run(f"cd origin; git init -q; git add .; {commit}; git clone -q . ../clone", "C")
        assert "private one" in person.run(
            "cd clone; ./course start --no-open", KOREAN, online=True
        )
        yield person


def test_the_readme_works_for_a_newcomer(subtests):
    """One test, so that its steps share one install however the tests are spread over workers."""
    steps = (use_the_clone, grade_a_class, run_a_notebook, open_jupyterlab, install_elsewhere)
    with a_newcomer() as person:
        for step in steps:
            with subtests.test(step.__name__):
                step(person)


def use_the_clone(person):
    assert "broken" not in person.run("clone/course doctor", KOREAN)
    assert "The tests pass" in person.run("clone/course demo", WESTERN)
    for locale, mark in {KOREAN: "○", WESTERN: "[ ]", "C": "[ ]"}.items():
        shown = person.run("cd clone; ./course check lab-03", locale, code=1)
        assert f"{mark} backoff" in shown and "?" not in shown
    task = "clone/decode_ops/evals/tasks/free-shipping"
    scored = json.loads(person.run(f"clone/course eval {task} --json 2>/dev/null", KOREAN))
    assert [trial["reward"] for trial in scored["trials"]] == [1]
    person.run("clone/.venv/bin/python -c 'import decode_lite'", "C")


def grade_a_class(person):
    person.run(f"mkdir class; cp clone/{MASTER} clone/work/labs/lab-03", "C")
    for locale, student in {KOREAN: "김민준", WESTERN: "이서연"}.items():
        line = f"cd clone; ./course submit lab-03 --student {student} --out ../class/{student}.zip"
        assert "[ok] backoff" in person.run(line, locale)
    person.run("echo junk > class/박지우.ipynb", "C")
    assert "박지우" in person.run("clone/course grade lab-03 class --out 성적", KOREAN)
    assert marks(person.home / "성적") == {"김민준": 8, "이서연": 8, "박지우": 0}


def marks(folder):
    rows = csv.DictReader((folder / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
    return {row["student"]: float(row["score"]) for row in rows}


def run_a_notebook(person):
    run_all = "-m pytest -q --nbval-lax work/notebooks/01-the-loop.ipynb"
    assert " passed" in person.run(f"cd clone; .venv/bin/python {run_all}", "C.UTF-8")


def open_jupyterlab(person):
    """The browser must reach the server, so here we watch the page's requests instead."""
    person.run("echo '# A heading' > clone/work/page.md", "C")
    asked = []
    with person.start("exec clone/course", KOREAN, online=True) as server, chromium() as browser:
        try:
            url = urlsplit(next(x for x in server.stdout if b"token=" in x).decode().strip())
            page = browser.new_page()
            page.set_default_timeout(300_000)
            page.on("request", lambda request: asked.append(request.url))
            page.route(lambda address: urlsplit(address).netloc != url.netloc, lambda r: r.abort())
            page.goto(url.geturl())
            page.get_by_text("| Idle").wait_for()
            page.locator(".jp-CodeCell .jp-InputPrompt").first.click()
            page.keyboard.press("Shift+Enter")
            page.locator(".jp-InputPrompt", has_text="[1]").wait_for()
            assert not page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()
            page.goto(url._replace(path="/lab/tree/page.md").geturl())
            page.locator(".jp-MarkdownViewer h1").wait_for()
        finally:
            server.terminate()
        assert not re.findall(rb".*(?:WARNING|\[[IWE] ).*", server.stdout.read())
    assert {urlsplit(each).netloc for each in asked} - {""} == {url.netloc}
    assert not list(person.home.glob(".jupyter/**/*docmanager*"))


def install_elsewhere(person):
    uv, source = "clone/.uv/uv -q", shlex.quote(f"git+{(person.home / 'origin').as_uri()}")
    person.run(
        f"{uv} build --wheel -o dist clone; {uv} venv -p {PYTHON} env", "C.UTF-8", online=True
    )
    for name, package, locale in (("wheel", "dist/*.whl", "C"), ("git", source, WESTERN)):
        add = f"{uv} pip install -p env --reinstall-package decode-lite {package}"
        person.run(f"{add}; mkdir -p {name}/class", "C.UTF-8", online=True)
        program = f"cd {name}; ../env/bin/decode-lite"
        person.run(f"{program} start --no-open", locale)
        assert (person.home / name / "work/labs/lab-03/lab-03.ipynb").is_file()
        assert "The tests pass" in person.run(f"{program} demo", locale)
        scored = json.loads(person.run(f"{program} eval --agent oracle --json 2>/dev/null", locale))
        assert scored["summary"]["passed"] == 22
        person.run(f"cp clone/{MASTER} {name}/class/김민준.ipynb", locale)
        person.run(f"{program} grade lab-03 class --out 성적", locale)
        assert marks(person.home / name / "성적") == {"김민준": 8}


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_the_course_runs_on_a_later_python(version, tmp_path):
    found = subprocess.run([ROOT / ".ci/pythons", "--find", version], capture_output=True)
    if found.returncode:
        pytest.skip(f"neither uv nor pyenv has Python {version}")
    clone = copy_of_the_checkout(tmp_path / "clone")
    env = os.environ | {"UV_PYTHON": os.fsdecode(found.stdout.strip()), "UV_COMPILE_BYTECODE": "0"}
    env["PATH"] += f":{ROOT / '.uv'}"

    def run(*argv):
        done = subprocess.run(argv, cwd=clone, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "The tests pass" in run("./course", "demo")
    assert run(".venv/bin/python", "-V").startswith(f"Python {version}.")
    (tmp_path / "class").mkdir()
    shutil.copy(clone / MASTER, tmp_path / "class/s01.ipynb")
    run("./course", "grade", "lab-03", "../class", "--out", "../marks")
    assert marks(tmp_path / "marks") == {"s01": 8}
    run(".venv/bin/python", "-m", "pytest", "-q", "--nbval", MASTER)
