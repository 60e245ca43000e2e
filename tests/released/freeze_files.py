"""Have the release write its files, and pack them. Run it in a checkout of the release.

Usage: freeze_files.py OUT [PART...]. See README.md.
"""

import asyncio
import csv
import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

ROOT, PYTHON = Path("/tmp/decode-lite-released"), "/placeholder/bin/python"
CHECKOUT = Path.cwd()
AGES = "def is_adult(age):\n    return age > 18\n"
TESTS = (
    "from ages import is_adult\n\n\ndef test_eighteen():\n    assert is_adult(18)\n\n\n"
    "def test_others():\n    assert is_adult(40)\n    assert not is_adult(17)\n"
)
COMMAND = [sys.executable, "-m", "decode_lite"]


def write(name, text):
    (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / name).write_text(text, "utf-8")


def cli(*words, keep=None, code=0, stdin=None, cwd=ROOT):
    """Run a command. With `keep`, its JSON is saved as said/KEEP.json."""
    command = [*COMMAND, *map(str, words), *(["--json"] if keep else [])]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True)
    assert done.returncode == code, done
    if keep:
        write(f"said/{keep}.json", done.stdout)
    return json.loads(done.stdout) if keep else done.stdout


def project():
    write("project/ages.py", AGES)
    write("project/test_ages.py", TESTS)


def commit(folder):
    who = ["-c", "user.name=decode-lite", "-c", "user.email=decode-lite@localhost"]
    for words in (["init", "--template=", "-bmain"], ["add", "."], ["commit", "-mStart"]):
        subprocess.run(["git", *who, *words], cwd=ROOT / folder, check=True, capture_output=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def session():
    from decode_lite.replay import record

    from decode_lite import Call, Mode, Settings, build_agent
    from decode_lite.models.keyless import scripted
    from decode_lite.permissions.store import save_allowed

    project()
    write("project/notes.txt", "".join(f"Rule {n}: an adult may vote.\n" for n in range(60)))
    write("project/.env", "COLOUR=green\n")
    write("home/settings.json", '{"version": 1, "permissions": {"deny": ["read(**/.env)"]}}')
    skill = "---\nname: release\ndescription: Cut a release.\n---\n1. Tag the commit.\n"
    write("project/.decode/skills/release/SKILL.md", skill)
    persona = '---\ndescription: Improves the docs.\ntools: "*"\nwithout: bash\n---\nBe short.\n'
    write("home/personas/writer.md", persona)
    save_allowed(ROOT / "project", ROOT / "home", ["bash(cat *)"])
    model = scripted(
        Call("read", {"path": "notes.txt"}),
        Call("explore", {"prompts": ["Where is is_adult defined?"]}),
        Call("read", {"path": "ages.py"}),
        "It is at ages.py:1.",
        Call("read", {"path": ".env"}),
        Call("read", {"path": "ages.py"}),
        Call("edit", {"path": "ages.py", "old": "> 18", "new": ">= 18"}),
        Call("bash", {"command": "cat ages.py notes.txt"}),
        "Eighteen now counts.",
        "The bound in ages.py was corrected.",
        *(Call("read", {"path": name}) for name in ("notes.txt", "ages.py", "test_ages.py")),
        "Nothing has changed.",
    )

    async def run():
        settings = Settings(dir=ROOT / "project", mode=Mode.BYPASS, context_window=32_000)
        async with build_agent(settings, model=model) as agent:
            with record(agent, ROOT / "run.jsonl"):
                await agent.run("Make eighteen count as adult.")
            await agent.compact()
            await agent.run("Read them again.")
            agent.window.stub()
            write("said/history.json", json.dumps([each.text for each in agent.history]))

    asyncio.run(run())
    cli("sessions", keep="sessions")
    cli("replay", "run.jsonl", "--rerun", "--sandbox", "none", keep="rerun")
    cli("replay", "run.jsonl", "--compare", "run.jsonl", keep="compare")
    for flag in ("atif", "as-case"):
        cli("replay", "run.jsonl", f"--{flag}", "export", keep=flag)
        (ROOT / "export").unlink()
    cli("doctor", keep="doctor")
    doctor = json.loads((ROOT / "said/doctor.json").read_bytes())
    for check in doctor["checks"]:  # They describe the machine.
        check.update(detail="", fix="")
    write("said/doctor.json", json.dumps(doctor))


def traces():
    for name, model in [("hotel", "practice:attempts=1"), ("shipping", "practice:repeats")]:
        shutil.copytree(CHECKOUT / "decode_lite/course/projects" / name, ROOT / name)
        flags = ["--dir", name, "--yes", "--model", model, "--max-requests", 9]
        subprocess.run([*COMMAND, "run", "Make the tests pass", *map(str, flags)], cwd=ROOT)
    cli("traces", "ingest", "home/sessions", keep="ingest")
    cli("traces", "flag", keep="flag")
    cli("traces", "judge", keep="judge")
    cli("lessons", "build")
    lessons = cli("lessons", "list", keep="lessons")
    for name, action in [("hotel", "approve"), ("shipping", "reject")]:
        cli("lessons", action, next(x["id"] for x in lessons if str(ROOT / name) in x.values()))
    cli("lessons", "list", keep="lessons")
    cli("traces", "show", cli("traces", "list", keep="list")[0]["id"], keep="show")
    event = {"hook_event_name": "SessionStart", "session_id": "told", "cwd": str(ROOT / "hotel")}
    assert cli("hook", "run", stdin=json.dumps(event))
    write("user/.claude/settings.json", '{"model": "opus"}\n')
    cli("hook", "install", *(f"--agent={a}" for a in ("claude", "codex", "hermes", "opencode")))
    cli("hook", "status", keep="status")
    with closing(sqlite3.connect(ROOT / "home/traces.db")) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        write("home/traces.sql", "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};"]))
    for path in ROOT.glob("home/traces.db*"):
        path.unlink()


def headless():
    project()
    commit("project")
    cli("run", "run `echo one > one.txt`", "--repo", ROOT / "project", "--yes", keep="run")
    flags = ["--dir", "project", "--port", "0", "--token", "test", "--sandbox", "none"]
    with subprocess.Popen([*COMMAND, "serve", *flags], cwd=ROOT, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().split()[-1].decode()
        headers = {"Authorization": "Bearer test", "Idempotency-Key": "first"}
        order = Request(f"{url}/runs", b'{"task": "read ages.py"}', headers)
        asking = Request(url + urlopen(order).headers["Location"], headers=headers)
        wait_for(lambda: json.load(urlopen(asking))["status"] == "finished")
        write("said/served.json", urlopen(asking).read().decode())
        server.terminate()
    for samples in ROOT.glob("home/clones/*/work/.git/hooks"):
        shutil.rmtree(samples)


def evals():
    shutil.copytree(CHECKOUT / "decode_lite/evals/tasks/leap-year", ROOT / "leap-year")
    cli("eval", "leap-year", "--out", "out", "--jobs", 1, "--sandbox", "none", keep="eval")


def site():
    cli("site", "site")
    for path in [path for path in (ROOT / "site").rglob("*") if path.is_file()]:
        if path.name != ".decode-lite-site":
            path.write_bytes(b"")


def ralph():
    write("project/sums.py", "ONE = 0\nTWO = 0\n")
    tests = "import sums\n\n\ndef test_one():\n    assert sums.ONE == 1\n\n\n"
    write("project/test_sums.py", tests + "def test_two():\n    assert sums.TWO == 2\n")
    write("project/PROMPT.md", "Make the tests pass.\n")
    commit("project")
    write("project/mine.txt", "Never committed.\n")
    first = "printf 'ONE = 1\\nTWO = 0\\n' > sums.py"
    second = "echo 'ONE = (' > sums.py; rm mine.txt; echo $$ > ../pid; exec sleep 100"
    agent = f"if grep -q 'ONE = 0' sums.py; then {first}; else {second}; fi"
    flags = ["--verify", "python -m pytest -q", "--agent-cmd", agent, "--sleep", "0"]
    with subprocess.Popen([*COMMAND, "ralph", *flags], cwd=ROOT / "project") as loop:
        wait_for(lambda: (ROOT / "pid").exists() and (ROOT / "pid").stat().st_size)
        loop.kill()
    subprocess.run(["kill", f"-{signal.SIGKILL:d}", (ROOT / "pid").read_text("utf-8").strip()])
    (ROOT / "pid").unlink()


def solve(folder):
    """Start the course in `folder`, and type the masters' answers into its blanks."""
    from decode_lite.course.blanks import worked

    cli("start", folder, "--no-open")
    answers = {}
    for path in sorted((ROOT / folder).rglob("*.ipynb")):
        name = path.relative_to(ROOT / folder).as_posix()
        master = json.loads((CHECKOUT / "solutions" / name.removeprefix("notebooks/")).read_bytes())
        notebook = json.loads(path.read_bytes())
        for cell, solved in zip(notebook["cells"], master["cells"], strict=True):
            if "BEGIN SOLUTION" in (source := "".join(solved["source"])):
                source = source.replace(', source=Path("solved"), under=project.parent', "")
                cell["source"] = worked(source).splitlines(keepends=True)
                answers.setdefault(name, []).append(cell["id"])
        write(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return answers


def course():
    from decode_lite.agent.parts import PARTS
    from decode_lite.course.exercises.lab04.workbench import real_run, start_submission

    write("said/answers.json", json.dumps(solve("course")))
    write("said/parts.json", json.dumps(list(PARTS)))
    solved = CHECKOUT / "solutions/labs/lab-04/solved"
    asyncio.run(real_run(start_submission("20260001", solved, ROOT / "course/labs/lab-04")))
    assert cli("check", cwd=ROOT / "course", keep="check")["solved"]
    for lab in sorted(ROOT.glob("course/labs/lab-*")):
        work = lab / "assignments" if lab.name == "lab-04" else lab / f"{lab.name}.ipynb"
        cli("grade", lab.name, work, "--out", "out", "--jobs", 1)
        shutil.copy(ROOT / "out/grades.csv", ROOT / f"said/{lab.name}.csv")
        shutil.rmtree(ROOT / "out")
    for path in [*ROOT.rglob("*.svg")]:
        path.unlink()
    shutil.rmtree(ROOT / "home", ignore_errors=True)


def graded():
    solve("course")
    text = (ROOT / "course/labs/lab-03/lab-03.ipynb").read_text("utf-8")
    write("class/2026001.ipynb", text)
    write("class/2026002.ipynb", text.replace("def stuck(", "def stuk("))
    shutil.rmtree(ROOT / "course")
    write("roster.csv", "student id\n2026001\n2026002\n2026003\n")
    write("rubric.toml", "version = 1\nseed = 7\n\n[weights]\nbackoff = 3\nwritten = 4\n")
    words = ["grade", "lab-03", "class", "--out", "out", "--roster", "roster.csv"]
    cli(*words, "--rubric", "rubric.toml")
    with (ROOT / "out/written.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with (ROOT / "out/written.csv").open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.DictWriter(file, rows[0])
        sheet.writeheader()
        for row, mark in zip(rows, ("3", "1.5"), strict=True):
            sheet.writerow(row | {"mark": mark, "comment": f"A comment for {row['student']}."})
    write("out/appeals.csv", "student,item,percent,reason\n2026002,stuck,50,A misspelt name.\n")
    cli(*words, "--rubric", "rubric.toml", keep="grade")


def pack(target):
    with tarfile.open(target, "w:xz", preset=9) as archive:
        for path in sorted(ROOT.rglob("*")):
            if {"__pycache__", ".pytest_cache", ".ipython", ".cache"} & set(path.parts):
                continue
            info = archive.gettarinfo(path, str(path.relative_to(ROOT)))
            info.uid, info.gid, info.uname, info.gname, info.mtime = 0, 0, "", "", int(info.mtime)
            data = path.read_bytes() if info.isfile() else b""
            data = data.replace(sys.executable.encode(), PYTHON.encode())
            for local in (sys.prefix, sys.base_prefix, CHECKOUT):
                data = data.replace(os.fsencode(local), b"/placeholder")
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


if __name__ == "__main__":
    parts = [session, traces, headless, evals, site, ralph, graded, course]
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    os.environ.clear()
    os.environ.update(PATH=path, PYTHONPATH=str(CHECKOUT), LANG="C.UTF-8")
    os.environ.update(HOME=str(ROOT / "user"), DECODE_HOME=str(ROOT / "home"))
    for part in (each for each in parts if each.__name__ in sys.argv[2:] or not sys.argv[2:]):
        ROOT.mkdir()
        try:
            part()
            pack(Path(sys.argv[1], f"{part.__name__}.tar.xz"))
        finally:
            shutil.rmtree(ROOT)
