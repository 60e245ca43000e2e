import shutil
from pathlib import Path

import pytest

from decode_lite import Call, Prompt, Reply, Result
from decode_lite.agent.transcript import Transcript
from decode_lite.base.errors import UsageError
from decode_lite.sessions import Session, read_events, session_dir
from decode_ops.session_list import list_sessions
from tests.lite.agent.driving import agent_in, assert_paired

pytestmark = pytest.mark.anyio

STORED = Path(__file__).parent / "agent/session-v1.jsonl"


@pytest.fixture
def log(home):
    (home / "sessions").mkdir()
    return Path(shutil.copy(STORED, home / "sessions/old.jsonl"))


async def resumed(project, wanted="old"):
    async with agent_in(project, "Resumed.", resume=wanted) as agent:
        assert (await agent.run("Go on.")).exit_reason == "completed"
    assert_paired(agent.history)
    return agent


async def test_a_version_1_log_keeps_opening(project, log):
    assert len(read_events(log)) == len(log.read_bytes().splitlines()) - 1
    history = (await resumed(project)).history
    assert history[0] == Prompt("고쳐 줘")
    assert history[1].calls[0] == Call("write", {"path": "a", "content": "x"}, "call_1")
    assert history[2] == Result("call_1", "Wrote a.")


@pytest.mark.full
def test_a_log_cut_at_any_byte_is_appended_to_and_pairs_every_call(project, home, log):
    whole = log.read_bytes()
    for size in range(len(whole) + 1):
        log.write_bytes(whole[:size])
        transcript = Transcript(Session(home, project, "scripted", "old"))
        transcript.emit(Prompt("Go on."))
        transcript.session.close()
        assert_paired(transcript.history)
        assert log.read_bytes().startswith(whole[:size])
        assert read_events(log)[-1] == Prompt("Go on.") and session_dir(log)


async def test_the_agent_resumes_from_the_middle_of_any_line(project, log):
    lines = log.read_bytes().splitlines(keepends=True)
    for count, torn in enumerate(lines):
        log.write_bytes(b"".join(lines[:count]) + torn[:20])
        first, second = await resumed(project), await resumed(project)
        assert second.history == [*first.history, Prompt("Go on."), Reply("Resumed.")]


@pytest.mark.parametrize(
    "damage",
    [b"\xff\0", b"[]", b'{"type": "later"}', b'{"type": "prompt", "text": null}', b"[" * 9999],
    ids=lambda damage: ascii(damage[:20]),
)
async def test_any_one_line_may_be_damaged(project, home, log, damage):
    lines = log.read_bytes().splitlines()
    for at in range(len(lines)):
        log.write_bytes(b"\n".join([*lines[:at], damage, *lines[at + 1 :]]))
        await resumed(project)
        assert isinstance(list_sessions(home)[0].task, str)


def test_a_newer_log_is_refused_and_left_alone(project, home, log):
    log.write_bytes(newer := b'{"type": "session", "version": 2}\n{"torn')
    with pytest.raises(UsageError, match="newer"):
        agent_in(project, resume="old")
    assert log.read_bytes() == newer and list_sessions(home) == []


async def test_a_log_is_private_keyless_and_has_one_writer(project, home):
    async with agent_in(project, "Done.", api_key="planted-fake-key") as agent:
        await agent.run("Go.")
        with pytest.raises(UsageError, match="open elsewhere"):
            agent_in(project, resume="latest")
    (path,) = home.glob("sessions/*")
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert b"planted-fake-key" not in path.read_bytes()


async def test_latest_means_the_latest_in_this_folder(project, tmp_path):
    for folder in (project, project, tmp_path):
        async with agent_in(folder, "Done.") as agent:
            await agent.run(folder.name)
    assert (await resumed(project, "latest")).history[0] == Prompt("project")
    for wanted, said in [("2", "3 sessions match"), ("../x", "No sessions match")]:
        with pytest.raises(UsageError, match=said):
            agent_in(project, resume=wanted)
