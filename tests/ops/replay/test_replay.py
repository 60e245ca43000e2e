import asyncio
import json
import os
import socket
import sys

import pytest

from decode_lite import Mode, Settings, build_agent
from decode_lite.base.errors import ContextTooLong, UsageError
from decode_lite.base.events import Calling, Compacted, FromChild
from decode_lite.base.messages import Call, Prompt, Reply
from decode_lite.base.settings import Limits
from decode_lite.models.keyless import KeylessModel, scripted
from decode_lite.sandbox.choose import available_sandbox
from decode_ops.headless.job import run_job
from decode_ops.replay import compare, fork, load, record, replay, rerun, snapshots, to_atif
from decode_ops.replay.entries import File
from decode_ops.replay.snapshots import restore

pytestmark = pytest.mark.anyio
EDIT = Call("edit", {"path": "ages.py", "old": "> 18", "new": ">= 18"})
READ = Call("read", {"path": "ages.py"})


def bash(command):
    return Call("bash", {"command": command})


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def tree(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def recorded(project, file):
    async def run(*replies, model=None, listeners=(), **settings):
        settings = Settings(project, **{"mode": Mode.BYPASS, **settings})
        model = model or scripted(*replies)
        await run_job(settings, "Fix it.", model=model, record=file, listeners=listeners)
        return load(file)

    return run


def busy(seen):
    """A model that fans out, floods its window, and summarises when it is asked to."""
    explore = Call("explore", {"prompts": ["Where is it?", "What tests it?"]})
    own = iter([explore, *(bash(f"seq {n}000 {n}300 # {'x' * 1500}") for n in range(1, 9))])

    def policy(request):
        seen.append(request)
        if not request.tools:
            return Reply("So far, numbers.")
        if "bash" not in [tool.name for tool in request.tools]:
            return Reply(calls=[READ]) if len(request.history) == 1 else Reply("ages.py:1")
        return Reply(calls=[call]) if (call := next(own, None)) else Reply("Done.")

    return KeylessModel(policy, "busy")


async def test_a_replay_gives_the_same_events_and_touches_nothing(recorded, project):
    live, again = [], []
    run = await recorded(bash("echo 1 >> count"), EDIT, "Done.", listeners=[live.append])
    before = tree(project)
    assert replay(run, [again.append]).output == "Done."
    assert again == [event for event in live if type(event).__name__ != "TextDelta"]
    assert tree(project) == before


async def test_subagents_and_summaries_are_recorded_and_rerun(recorded):
    run = await recorded(model=busy(seen := []), context_window=6000)
    assert any(isinstance(event, Compacted) for event in run.events)
    assert any(isinstance(event, FromChild) for event in run.events)
    assert len(run.steps) == run.finished.requests
    sent = [(r.instructions, list(r.history)) for r in seen]
    assert all((s.request.instructions, s.request.history) in sent for s in run.steps)
    assert await rerun(run, sandbox="none") is None
    child = next(step for step in run.steps if step.child)
    with pytest.raises(UsageError, match="Fork at its parent's, 1"):
        await fork(run, child.number, model="practice", sandbox="none")
    atif = to_atif(run)
    refs = atif["steps"][2]["observation"]["results"][0]["subagent_trajectory_ref"]
    assert refs == [{"trajectory_id": t["trajectory_id"]} for t in atif["subagent_trajectories"]]
    assert len(refs) == 2
    forked = await fork(run, len(run.steps), model=scripted("Other."), sandbox="none")
    assert forked.steps[-1].request.history == run.steps[-1].request.history


async def test_a_rerun_has_the_lessons_that_the_run_had(project, file):
    options = {"model": scripted("Done."), "advise": lambda prompt: "Test first."}
    await run_job(Settings(project), "Fix it.", record=file, **options)
    assert "Test first." in load(file).step(1).request.reminders[0]
    assert await rerun(load(file), sandbox="none") is None


async def test_the_file_grows_in_step_with_the_run(recorded, file):
    sizes = []
    for calls in (10, 20, 30):
        await recorded(*[READ] * calls, "Done.")
        sizes.append(file.stat().st_size)
    assert sizes[2] - sizes[1] < 1.05 * (sizes[1] - sizes[0])


async def test_keys_and_denied_files_stay_out(recorded, project, file, home, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    secrets = ["the-models-own", "from-the-environment", "ghp_" + "a1" * 18]
    (project / "conf.txt").write_text("\n".join(secrets))
    (project / "conf.bin").write_bytes(b"\0\xff " + secrets[0].encode())
    (project / "private.txt").write_text("my diary")
    (project / "alias").symlink_to("private.txt")
    (home / "settings.json").write_text('{"permissions": {"deny": ["read(private.txt)"]}}')
    overwrite = Call("write", {"path": "private.txt", "content": "new"})
    run = await recorded(bash("cat conf.txt"), overwrite, secrets[0], api_key=secrets[0])
    assert not [secret for secret in [*secrets, "my diary"] if secret in file.read_text()]
    assert run.files(1)["conf.bin"].data() == b"\0\xff [redacted]"
    assert file.stat().st_mode & 0o777 == 0o600
    assert await rerun(run, sandbox="none") is None


async def test_a_fork_has_the_workspace_as_it_stood(recorded, project, tmp_path):
    odd = r"printf '\0\377' > b.bin; chmod 750 b.bin; mkdir empty; ln -s b.bin l; rm test_ages.py"
    run = await recorded(bash(odd), EDIT, "Done.")
    before, copy = tree(project), tmp_path / "copy"
    model = scripted(bash(f"echo mine > {copy}/new"), "Other.")
    forked = await fork(run, 2, model=model, prompt="Stop.", into=copy, sandbox="none")
    assert (copy / "l").read_bytes() == b"\0\xff"
    assert (copy / "b.bin").stat().st_mode & 0o777 == 0o750
    assert names(copy) == ["ages.py", "b.bin", "empty", "l", "new"]
    assert "age > 18" in (copy / "ages.py").read_text()
    assert forked.step(2).request.history == [*run.step(2).request.history, Prompt("Stop.")]
    assert [a == b for a, b in compare(run, forked)] == [True, False, False]
    assert await rerun(forked, sandbox="none") is None
    assert tree(project) == before


async def test_a_prompt_at_the_first_request_replaces_the_task(recorded):
    run = await recorded(READ, "Done.")
    forked = await fork(run, 1, model=scripted("Hi."), prompt="Greet me.", sandbox="none")
    assert [step.request.history for step in forked.steps] == [[Prompt("Greet me.")]]
    with pytest.raises(UsageError, match="--model"):
        await fork(run, 1, prompt="Greet me.", sandbox="none")


@pytest.mark.parametrize("sandbox", ["none", "auto"])
async def test_a_rerun_ignores_timings_and_moves_paths_to_the_copy(recorded, project, sandbox):
    if sandbox == "auto" and not available_sandbox():
        pytest.skip("no sandbox")
    (project.parent / "AGENTS.md").write_text("Be brief.")
    if sys.platform == "linux":
        (project / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    noisy = bash(f"echo 1 >> {project}/count; pwd; echo took 0.$RANDOM s; cat count")
    run = await recorded(noisy, Call("read", {"path": str(project / "ages.py")}), "Done.")
    assert await rerun(run, sandbox=sandbox) is None
    assert (project / "count").read_text() == "1\n"


@pytest.mark.parametrize(
    ("part", "number", "what"),
    [
        ({"cap_output": lambda text, lines, size: text[:5]}, 1, "the result of read"),
        (
            {"visible_tools": lambda persona, names: [n for n in names if n != "lsp"]},
            1,
            "the tools",
        ),
        ({"stop_reason": lambda h, n, s, limits: "completed" if n else None}, 1, "the next step"),
        ({"replace_once": lambda text, old, new: text.replace(old, ">= 19")}, 2, "edit|ages.py"),
    ],
)
async def test_a_rerun_names_the_first_divergence(recorded, part, number, what):
    found = await rerun(await recorded(READ, EDIT, "Done."), sandbox="none", parts=part)
    assert found.request == number
    assert any(words in found.what for words in what.split("|"))
    assert found.recorded != found.now


async def test_a_rerun_sees_a_file_that_a_command_wrote_differently(recorded):
    found = await rerun(await recorded(bash("echo $$ > pid"), "Done."), sandbox="none")
    assert (found.request, found.what) == (1, "the file pid")


async def test_a_rerun_fetches_nothing(recorded):
    async def serve(reader, writer):
        visits.append(await reader.readline())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")
        writer.close()

    visits = []
    async with await asyncio.start_server(serve, "127.0.0.1", family=socket.AF_INET) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        run = await recorded(Call("web_fetch", {"url": url}), "Done.")
        assert await rerun(run, sandbox="none") is None
    assert (run.step(1).results[0].text, len(visits)) == ("hi", 1)


async def test_every_way_out_leaves_a_recording_that_reruns(recorded, home):
    def overflow(request):
        raise ContextTooLong("Too long.")

    runs = [
        await recorded(READ),
        await recorded(model=KeylessModel(overflow, "small")),
        await recorded(model=KeylessModel(lambda request: 1 / 0, "broken")),
        await recorded(READ, READ, limits=Limits(1)),
        await recorded(READ, bash("sleep 600"), limits=Limits(timeout_s=0.5)),
    ]
    reasons = [run.finished.exit_reason for run in runs]
    assert reasons == ["error", "error", "error", "request_limit", "timeout"]
    assert [await rerun(run, sandbox="none") for run in runs] == [None] * 5
    assert not list((home / "recordings").iterdir())


async def test_a_conversation_reruns_with_all_that_the_person_did(project, file):
    class Person:
        approvals = iter(["no", "always"])

        async def approve(self, call, preview):
            return next(self.approvals)

        async def answer(self, question):
            return "Blue."

    def steer_once(event):
        if isinstance(event, Calling) and event.call.name == "ask_user":
            agent.steer("Hurry.")
            agent.gate.set_mode(Mode.EDIT)

    async with build_agent(Settings(project), model=scripted("Earlier.")) as agent:
        await agent.run("Hello.")
    ask = Call("ask_user", {"question": "Colour?"})
    model = scripted(bash("ls"), bash("ls"), ask, EDIT, "One.", READ, "Two.", "Three.")
    options = {"model": model, "person": Person(), "listeners": [steer_once]}
    async with build_agent(Settings(project, resume="latest"), **options) as agent:
        with record(agent, file):
            await agent.run("First.")
            (project / "ages.py").write_text("edited by hand\n")
            agent.set_persona("plan")
            await agent.run("Second.")
            agent.clear()
            await agent.run("Third.")
    run = load(file)
    assert run.step(1).request.history[0] == Prompt("Hello.")
    assert await rerun(run, sandbox="none") is None
    for number in (5, 6, 8):
        forked = await fork(run, number, model=scripted("Other."), sandbox="none")
        assert forked.step(number).request.history == run.step(number).request.history
        assert forked.step(number).request.tools == run.step(number).request.tools


async def test_only_a_recording_is_overwritten(recorded, file, home):
    file.write_text("my notes")
    with pytest.raises(UsageError, match="not a recording"):
        await recorded("Done.")
    assert file.read_text() == "my notes"
    file.unlink()
    with pytest.raises(UsageError, match="was left in"):
        await recorded(bash(f"echo made > {file}"), "Done.")
    assert file.read_text() == "made\n"
    assert load(next((home / "recordings").iterdir())).finished.output == "Done."


async def test_large_files_are_named_but_not_kept(recorded, project, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_TOTAL_BYTES", 1_500_000)
    for name, size in {"a": 1_000_001, "b": 900_000, "c": 900_000}.items():
        (project / name).write_text("x " * (size // 2) + "x" * (size % 2))
    files = (await recorded("Done.")).files()
    assert [files[name].kind for name in "abc"] == ["omitted", "text", "omitted"]


def test_links_in_a_recording_cannot_lead_outside_the_copy(tmp_path):
    (root := tmp_path / "copy").mkdir()
    restore({"up": File("link", ".."), "on": File("link", "up"), "in": File("link", "a")}, root)
    assert names(root) == ["in"]
    with pytest.raises(UsageError, match="under a link"):
        restore({"up": File("link", ".."), "up/planted": File("text", "x")}, root)
    assert names(tmp_path) == ["copy"]


@pytest.mark.parametrize(
    "line",
    [
        '{"type": "files", "changes": {"../x": {"kind": "text"}}}',
        '{"type": "files", "changes": {"/x": {"kind": "text"}}}',
        '{"type": "files", "changes": {"x": {"kind": "binary", "content": "!"}}}',
        '{"type": "sent", "number": 1, "child": 0, "is_summary": false, "request": 3}',
        '{"type": "finished", "session_id": "", "exit_reason": "bored"}',
        '{"type": "from_child", "number": 1, "time_s": 0, "event": 3}',
        '{"type": "prompt", "te',
        '{"type": "new"}',
        "[]",
    ],
)
def test_a_damaged_line_is_named(file, line):
    file.write_text(json.dumps({"type": "recording", "version": 1}) + f"\n{line}\n")
    with pytest.raises(UsageError, match="damaged at line 2"):
        load(file)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not a recording"),
        (b"\xff\0", "not a recording"),
        (b'{"type": "session", "version": 1}', "not a recording"),
        (b'{"type": "recording", "version": 2}', "Update decode-lite"),
    ],
)
def test_another_kind_of_file_is_refused(file, data, words):
    file.write_bytes(data)
    with pytest.raises(UsageError, match=words):
        load(file)
