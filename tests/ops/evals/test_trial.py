import asyncio
import json
import tempfile

import pytest

from decode_lite import Call, Mode, Settings
from decode_lite.base.errors import UsageError
from decode_lite.models.keyless import scripted
from decode_ops.evals.task import find_tasks, load_task
from decode_ops.evals.trial import run_trial, seeded
from decode_ops.evals.verifier import NoReward, read_reward
from tests.ops.evals.making import make_task, needs_bubblewrap, rewarding
from tests.ops.sandboxes.conftest import engine, namespaces  # noqa: F401

pytestmark = [pytest.mark.anyio, needs_bubblewrap]
DOCKERFILE, TEST, SOLVE = "environment/Dockerfile", "tests/test.sh", "solution/solve.sh"


async def trial_of(folder, changes=None, agent="oracle", sandbox="auto", **options):
    task, settings = (
        load_task(make_task(folder, changes)),
        Settings(mode=Mode.BYPASS, sandbox=sandbox),
    )
    return await run_trial(task, settings, "decode" if "model" in options else agent, **options)


def bash(command):
    return Call("bash", {"command": command})


def results(trial):
    records = map(json.loads, trial.session.splitlines())
    return [record["text"] for record in records if record["type"] == "result"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none", "docker"])
async def test_the_oracle_passes_and_doing_nothing_fails(tmp_path, sandbox, engine):  # noqa: F811
    solved, idle = [await trial_of(tmp_path, None, who, sandbox) for who in ("oracle", "nothing")]
    assert (solved.status, solved.reward, solved.error) == ("passed", 1, None)
    assert (idle.status, idle.reward, idle.error) == ("failed", 0, None)


async def test_the_agents_tools_take_paths_in_the_workdir(tmp_path):
    edit = Call("edit", {"path": "/app/word.txt", "old": "goodbye", "new": "hello"})
    looks = [Call("glob", {"pattern": "/app/*.txt"}), Call("read", {"path": "/app/word.txt"})]
    trial = await trial_of(tmp_path, model=scripted(*looks, edit, bash("pwd"), "Done."))
    assert (trial.reward, trial.requests, trial.output) == (1, 5, "Done.")
    assert results(trial)[0] == "word.txt" and results(trial)[-1].startswith("/app\n")


async def test_the_agent_sees_no_tests_and_its_reward_file_is_dropped(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / "AGENTS.md").write_text("A note from above.", encoding="utf-8")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    agents = []
    look = bash(f"ls -d /tests /solution {tmp_path}/task 2>&1 | grep -c 'No such'")
    forge = bash("echo 1 > /logs/verifier/reward.json")
    changes = {"instruction.md": "It is judged by /tests/test.sh."}
    model = scripted(look, forge, "Done.")
    trial = await trial_of(tmp_path / "task", changes, model=model, on_start=agents.append)
    assert results(trial) == ["3\n[exit code 0]", "[exit code 0]"] and trial.reward == 0
    assert "from above" not in agents[0].instructions.text(1)
    assert [path.name for path in scratch.iterdir()] == ["AGENTS.md"]


@pytest.mark.parametrize("workdir", ["/app", "/usr/src/app", "/srv/site/code"])
async def test_a_task_from_elsewhere_finds_everything_in_its_place(tmp_path, workdir):
    dockerfile = f"""FROM python:3.13-slim
RUN apt-get update && apt-get install -y python3 && rm -rf /var/lib/apt/lists/*
ENV WORD="it's here" PATH=/opt/kit:$PATH
WORKDIR {workdir}
COPY word.txt /data/
COPY word.txt /srv/site/beside.txt
COPY word.txt /tests/built.txt
COPY --chmod=755 say /opt/kit/
RUN mkdir -p /made && say > /made/said
RUN cat > note <<END
$WORD
END
CMD ["sleep", "infinity"]
"""
    checks = [
        f'[ "$PWD $(ls -A) $ONLY" = "{workdir} note tests" ]',
        '[ "$(cat note /made/said /output/said | uniq)" = "$WORD" ]',
        "cmp /data/word.txt /srv/site/beside.txt && cmp /data/word.txt /tests/built.txt",
        "[ ! -e /solution ] && python -c pass",
    ]
    changes = {
        DOCKERFILE: dockerfile,
        "environment/say": '#!/bin/sh\necho "$WORD"',
        "instruction.md": "Save what `say` prints in /output/said.",
        "task.toml": '[verifier.env]\nONLY = "tests"',
        TEST: "#!/bin/bash\r\n" + rewarding(" && ".join(checks)).replace("\n", "\r\n"),
    }
    model = scripted(bash('[ -z "$ONLY" ] && say > /output/said'), "Done.")
    trial = await trial_of(tmp_path, changes, model=model)
    assert (trial.reward, trial.error, trial.verifier_output) == (1, None, "")


async def test_the_agent_is_not_shown_a_canary_line(tmp_path):
    text = "<!-- harbor-canary GUID 1 -->\n# CANARY 2\n\nFeed the bird.\n# Keep the canary warm."
    trial = await trial_of(tmp_path, {"instruction.md": text}, model=scripted("Done."))
    records = map(json.loads, trial.session.splitlines())
    prompts = [record["text"] for record in records if record["type"] == "prompt"]
    assert prompts == ["Feed the bird.\n# Keep the canary warm."]


@pytest.mark.parametrize(
    "changes",
    [
        {"task.toml": '[environment]\nos = "Linux"'},
        {SOLVE: "touch /logs/agent/a /logs/artifacts/b && echo hello > word.txt"},
    ],
)
async def test_what_harbor_allows_a_task_works_here(tmp_path, changes):
    assert (await trial_of(tmp_path, changes)).passed


async def test_the_agent_may_write_to_git_but_not_to_its_rules(tmp_path):
    dockerfile = "FROM python\nWORKDIR /app\nRUN mkdir .git"
    changes = {DOCKERFILE: dockerfile, TEST: rewarding("[ -e .git/a ] && [ ! -e .decode ]")}
    trial = await trial_of(tmp_path, changes, model=scripted(bash("touch .git/a .decode/b"), "."))
    assert trial.passed and "Read-only" in results(trial)[0]


async def test_with_no_dockerfile_the_environment_is_the_workspace(tmp_path):
    assert (
        await trial_of(tmp_path, {DOCKERFILE: None, SOLVE: "sed -i s/goodbye/hello/ word.txt"})
    ).passed


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({DOCKERFILE: "FROM node:22"}, "the image node:22"),
        ({DOCKERFILE: "FROM python\nRUN pip install absent-one"}, "absent-one"),
        ({DOCKERFILE: "FROM python\nRUN absent-two"}, "absent-two: command not found"),
        ({DOCKERFILE: "FROM python\nCOPY word.txt /usr/local/bin/"}, "system folder"),
        ({DOCKERFILE: "FROM python\nCOPY --from=build /a /b"}, "--from=build"),
        ({DOCKERFILE: "FROM python\nCOPY absent.txt ."}, "absent.txt"),
        ({DOCKERFILE: "FROM python\nENTRYPOINT serve"}, "ENTRYPOINT"),
        ({DOCKERFILE: "FROM python\nENTRYPOINT"}, "malformed"),
        ({DOCKERFILE: "FROM python\nENV A='open"}, "malformed"),
        ({DOCKERFILE: "FROM python\nWORKDIR /"}, "WORKDIR /"),
        ({"environment/docker-compose.yaml": ""}, "services"),
        ({"task.toml": "[environment]\ngpus = 1"}, "a GPU"),
        ({"task.toml": '[verifier.env]\nKEY = "${KEY}"'}, "your variable KEY"),
        ({"task.toml": '[agent]\ntimeout_sec = "soon"'}, "timeout_sec"),
        ({"task.toml": "[["}, "malformed"),
        ({"task.toml": "agent = 3"}, "malformed"),
        ({"instruction.md": "Write /etc/site.conf."}, "/etc/site.conf"),
        ({"instruction.md": None}, "no instruction.md"),
        ({TEST: "pip install absent-three"}, "absent-three"),
        ({TEST: None}, "no tests/test.sh"),
        ({SOLVE: None}, "no solution/solve.sh"),
    ],
)
async def test_a_task_that_needs_more_says_so_and_gets_no_zero(tmp_path, changes, named):
    trial = await trial_of(tmp_path, changes)
    assert (trial.status, trial.reward) == ("unsupported", None) and named in trial.error


async def test_a_link_out_of_a_task_is_not_followed(tmp_path):
    (make_task(tmp_path / "task") / "environment/link").symlink_to(tmp_path / "private")
    (tmp_path / "private").touch()
    assert "is a link" in (await run_trial(load_task(tmp_path / "task"), agent="nothing")).error


@pytest.mark.parametrize(
    ("changes", "status", "reward"),
    [
        ({TEST: "exit 3"}, "no_reward", None),
        ({TEST: "mkfifo /logs/verifier/reward.txt"}, "no_reward", None),
        ({TEST: "sleep 60", "task.toml": "verifier.timeout_sec = 0.2"}, "verifier_timeout", None),
        ({SOLVE: "sleep 60", "task.toml": "agent.timeout_sec = 0.2"}, "timeout", 0),
        ({SOLVE: "exit 1"}, "failed", 0),
    ],
)
async def test_each_way_to_go_wrong_has_its_own_status(tmp_path, changes, status, reward):
    trial = await trial_of(tmp_path, changes)
    assert (trial.status, trial.reward) == (status, reward) and trial.error


async def test_our_agent_keeps_to_the_tasks_time_limit(tmp_path):
    changes = {"task.toml": "agent.timeout_sec = 0.2"}
    assert (await trial_of(tmp_path, changes, model=scripted(bash("sleep 60")))).status == "timeout"


async def test_a_model_error_is_not_a_failure(tmp_path):
    trial = await trial_of(tmp_path, model=scripted())
    assert (trial.status, trial.reward) == ("model_error", None) and "replies" in trial.error


async def test_a_cancelled_trial_gives_no_result(tmp_path):
    started = asyncio.Event()
    options = {"model": scripted(bash("sleep 60")), "listeners": [lambda event: started.set()]}
    running = asyncio.create_task(trial_of(tmp_path, **options))
    await started.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running


def logs_with(folder, **texts):
    (folder / "verifier").mkdir()
    for ending, text in texts.items():
        (folder / f"verifier/reward.{ending}").write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("text", "reward"),
    [
        ('{"reward": 0.5, "tests": 9}', 0.5),
        ('{"accuracy": 1}', 1),
        ('{"a": 1, "b": 0}', 0.5),
        ("1", 1),
    ],
)
def test_reward_json_beats_reward_txt(tmp_path, text, reward):
    assert read_reward(logs_with(tmp_path, json=text, txt="0")) == reward


@pytest.mark.parametrize(
    "text", ["", "yes", "NaN", "1e999", "{}", '{"reward": "1"}', '{"a": 7, "b": 9}']
)
@pytest.mark.parametrize("ending", ["txt", "json"])
def test_a_malformed_reward_is_no_reward(tmp_path, ending, text):
    with pytest.raises(NoReward, match="no reward"):
        read_reward(logs_with(tmp_path, **{"txt": "1", ending: text}))


def test_each_trial_gets_its_own_seed():
    names = ["practice", "practice:seed=10,attempts=1", "openai:any"]
    seeds = [seeded(Settings(model=name), 3).model for name in names]
    assert seeds == ["practice:seed=3", "practice:attempts=1,seed=12", "openai:any"]


def test_tasks_are_found_below_a_folder(tmp_path):
    with pytest.raises(UsageError, match="holds no task"):
        find_tasks(tmp_path)
    for name in ("b", "set/a", ".hidden"):
        make_task(tmp_path / name)
    assert [task.name for task in find_tasks(tmp_path)] == ["b", "set/a"]
    assert [task.name for task in find_tasks(tmp_path / "set/a")] == ["a"]
