import asyncio
import json

import httpx2
import pytest

from decode_lite import Settings
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Finished
from decode_ops.headless.inbox import Inbox
from decode_ops.headless.webhook import MAX_BODY_BYTES, webhook

pytestmark = pytest.mark.anyio


def client_of(inbox):
    transport = httpx2.ASGITransport(webhook(inbox, "made-up"))
    headers = {"Authorization": "Bearer made-up"}
    return httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=headers)


def post(inbox, task="Go.", key=None):
    headers = {} if key is None else {"Idempotency-Key": key}
    return client_of(inbox).post("/runs", json={"task": task}, headers=headers)


@pytest.fixture
def inbox(home):
    return Inbox(home / "inbox", room=2)


@pytest.mark.parametrize("sent", [b"", b"Bearer", b"Bearer made", b"Basic made-up", b"Bearer \xe9"])
async def test_both_routes_need_the_token(inbox, sent):
    run, headers = inbox.submit("Go.", None)[1], {b"Authorization": sent}
    posted = await client_of(inbox).post("/runs", json={"task": "Go."}, headers=headers)
    got = await client_of(inbox).get(f"/runs/{run.id}", headers=headers)
    assert (posted.status_code, got.status_code, len(inbox.runs)) == (401, 401, 1)


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"{", b"[]", b"null", b"{}", b"\xff", b'{"task": 1}', b'{"task": " "}'),
        b'{"task": "\\ud800"}',
        pytest.param(b"[" * 5000, id="deep"),
        *(json.dumps({"task": "Go.", name: "x"}) for name in ("dir", "model", "mode", "sandbox")),
    ],
)
async def test_anything_but_a_task_is_refused(inbox, body):
    answer = await client_of(inbox).post("/runs", content=body)
    assert answer.status_code == 400 and '{"task"' in answer.json()["error"] and not inbox.runs


async def test_a_large_body_is_refused_even_in_chunks(inbox):
    async def endless():
        while True:
            yield b" " * 10_000

    assert (await post(inbox, "x" * MAX_BODY_BYTES)).status_code == 413
    assert (await client_of(inbox).post("/runs", content=endless())).status_code == 413


@pytest.mark.parametrize("odd", ["", "0", "..%2Fx", "%00", "a/b", "한"])
async def test_an_odd_id_is_not_found(inbox, odd):
    answer = await client_of(inbox).get(f"/runs/{odd}")
    assert answer.status_code == 404 and "no such run" in answer.json()["error"]


async def test_a_full_queue_refuses_new_work_but_answers_a_retry(inbox):
    first, _, third = [await post(inbox, key=key) for key in "abc"]
    assert third.status_code == 429 and int(third.headers["Retry-After"]) > 0
    assert (await post(inbox, key="a")).json() == first.json()


async def test_a_key_makes_one_run_at_once_and_after_a_restart(inbox):
    answers = await asyncio.gather(*(post(inbox, key="k") for _ in range(10)))
    again = Inbox(inbox.folder, 2)
    answers.append(await post(again, key="k"))
    assert {answer.json()["id"] for answer in answers} == set(again.runs) and len(again.runs) == 1
    assert (await post(again, "Something else.", key="k")).status_code == 409
    assert (await post(again, key="")).status_code == 400


async def test_a_run_that_cannot_be_stored_is_not_accepted(inbox):
    inbox.folder.touch()
    assert (await post(inbox)).status_code == 503 and not inbox.runs


@pytest.mark.parametrize("text", ['{"version": 2}', '{"version": 1}', "[]", "{"])
async def test_a_stored_run_that_we_cannot_read_is_refused_and_kept(tmp_path, text):
    (path := tmp_path / "a.json").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=r"a\.json"):
        Inbox(tmp_path, 1)
    assert path.read_text(encoding="utf-8") == text


async def test_runs_in_one_folder_take_turns_and_outlive_a_failure(tmp_path, project):
    inboxes, steps = [Inbox(tmp_path / name, 5) for name in "ab"], []

    async def job(task):
        steps.append("in")
        await asyncio.sleep(0.01)
        steps.append("out")
        if task == "bad":
            raise RuntimeError("broken")
        return Finished("s", "completed", output="\ud800")

    for inbox in inboxes:
        inbox.submit("bad", None), inbox.submit("good", None)
    workers = [asyncio.create_task(inbox.work(job, Settings(project))) for inbox in inboxes]
    async with asyncio.timeout(30):
        while len(steps) < 8:
            await asyncio.sleep(0.01)
    for worker in workers:
        worker.cancel()
    assert steps == ["in", "out"] * 4
    again = Inbox(inboxes[0].folder, 5)
    seen = [(await client_of(again).get(f"/runs/{id}")).json() for id in again.runs]
    assert [run["status"] for run in seen] == ["failed", "finished"]
    assert seen[0]["summary"]["error"] == "RuntimeError: broken"
