import json
import os
import socket
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from decode_cli.main import main
from decode_cli.parser import build_parser
from decode_lite.base.messages import Call
from decode_lite.models.keyless import scripted
from decode_lite.sandbox.choose import available_sandbox
from decode_ops.headless import remote
from tests.ops.headless.repositories import TOKEN, branches, committed, plain_git, serving
from tests.ops.headless.stand_in_app import Cloud

TASK, KEY = "Make the tests pass.", "made-up-key-90d1"
WORKFLOW = Path(__file__).parents[2] / "docs/examples/github-actions.yml"


@pytest.fixture
def url(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(committed(project)) as address:
        yield f"http://{address}"


@pytest.fixture(autouse=True)
def cloud(tmp_path_factory, monkeypatch):
    cloud = Cloud(tmp_path_factory.mktemp("modal"))
    monkeypatch.setitem(sys.modules, "modal", cloud.module)
    monkeypatch.setattr(remote, "STRANDED", tmp_path_factory.mktemp("volume"))
    yield cloud
    for sandbox in cloud.module.created:
        sandbox.end()


@pytest.fixture
def bubblewrap():
    if available_sandbox() != "bubblewrap":
        pytest.skip("bubblewrap does not work here.")


@pytest.fixture
def deploy(cloud, url, capsys):
    def deploy(**more):
        git = {"TOKEN": TOKEN, "USER": "me", "SERVER": url.rpartition("/")[0]}
        secret = {f"DECODE_GIT_{name}": value for name, value in git.items()}
        cloud.secrets["keys"] = secret | {"DECODE_API_KEY": KEY} | more
        assert main(["remote", "deploy", "--secret", "keys"]) == 0
        capsys.readouterr()

    return deploy


@pytest.fixture
def says(monkeypatch):
    return lambda *replies: monkeypatch.setattr(
        "decode_lite.agent.build.choose_model", lambda settings: scripted(*replies)
    )


def test_the_app_carries_this_package_and_its_dependencies(deploy, cloud):
    deploy()
    assert (cloud.sent["/root/decode_lite"] / "agent/loop.py").is_file()
    assert set(cloud.sent) == {f"/root/decode_{name}" for name in ("lite", "ops", "course", "cli")}
    assert "pydantic-ai-slim[anthropic,google,mcp,openai,openrouter]" in cloud.packages


def test_a_run_repairs_a_private_repository(deploy, url, project, capsys, bubblewrap):
    deploy()
    assert (
        main(["remote", "run", TASK, "--repo", url, "--verify", "python -m pytest -q", "--json"])
        == 0
    )
    out, err = capsys.readouterr()
    branch = json.loads(out)["handback"]["branch"]
    assert "age >= 18" in plain_git(project, "show", f"{branch}:ages.py")
    assert "Verified" in err and f"completed, on {branch}" in err
    assert TOKEN not in out + err


def test_the_agent_cannot_see_the_secret(deploy, url, says, cloud, home, bubblewrap):
    deploy(DECODE_PASS_ENV="DECODE_*")
    says(Call("bash", {"command": "env"}), Call("read", {"path": "/proc/self/environ"}), "Done.")
    assert main(["remote", "run", TASK, "--repo", url, "--verify", "false"]) == 1
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode(
        "latin1"
    )
    assert "PYTHONUTF8=1" in kept and "DECODE_DEPLOYED" not in kept
    assert TOKEN not in kept and KEY not in kept
    (sandbox,) = cloud.module.created
    assert sandbox.options["block_network"] and "secrets" not in sandbox.options


def test_the_token_goes_to_no_other_server(deploy, url, project, capsys):
    deploy()
    with serving(project) as other:
        assert main(["remote", "run", TASK, "--repo", f"http://{other}"]) == 2
    assert "could not read Username" in capsys.readouterr().err


def test_a_detached_run_is_read_by_its_id(deploy, url, says, capsys):
    deploy()
    says("The answer.")
    assert main(["remote", "run", TASK, "--repo", url, "--detach"]) == 0
    for which in ([capsys.readouterr().out.strip()], []):
        assert main(["remote", "logs", *which]) == 0
        assert "The answer.\ncompleted" in capsys.readouterr().out


def test_ctrl_c_cancels_the_run(deploy, url, says, cloud):
    deploy()
    says("Done.")
    cloud.interrupt = True
    assert main(["remote", "run", TASK, "--repo", url]) == 130
    assert cloud.calls["fc-0"].cancelled


def test_work_that_cannot_be_pushed_is_saved(deploy, url, says, project, capsys):
    deploy()
    plain_git(project, "config", "http.receivepack", "false")
    says(Call("write", {"path": "new.txt", "content": "work"}), "Done.")
    assert main(["remote", "run", TASK, "--repo", url]) == 1
    (saved,) = remote.STRANDED.iterdir()
    assert f"modal volume get decode-lite-stranded {saved.name}" in capsys.readouterr().err
    with tarfile.open(saved) as archive:
        assert archive.extractfile("./new.txt").read() == b"work"


def test_a_deployment_of_another_version_is_refused(deploy, url, monkeypatch, capsys):
    deploy()
    monkeypatch.setattr("decode_cli.remote.version", lambda name: "99")
    assert main(["remote", "run", TASK, "--repo", url]) == 2
    assert f"has version {version('decode-lite')}, not 99" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argv", "fix"),
    [
        (["deploy"], "modal secret create decode-lite"),
        (["logs"], "remote deploy"),
        (["logs", "fc-9"], "Give an id"),
        (["run", TASK, "--repo", "https://git.invalid/a"], "remote deploy"),
        (["run", TASK, "--repo", f"https://{TOKEN}@git.invalid/a"], "DECODE_GIT_TOKEN"),
        (["run", TASK, "--repo", "."], "https://"),
        (["run", " ", "--repo", "https://git.invalid/a"], "no task"),
    ],
)
def test_a_mistake_is_exit_2_with_the_fix(argv, fix, cloud, capsys):
    assert main(["remote", *argv]) == 2
    said = capsys.readouterr().err
    assert fix in said and TOKEN not in said and not cloud.calls


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "modal", None)
    assert main(["remote", "deploy"]) == 2
    assert "decode-lite[modal]" in capsys.readouterr().err


@pytest.mark.full
@pytest.mark.parametrize(
    "action", ["deploy", "logs", "logs fc-1", "run x --repo https://a.invalid"]
)
def test_the_real_sdk_with_no_login_says_how_to_log_in(tmp_path, action):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        env = {"MODAL_SERVER_URL": f"http://127.0.0.1:{ours.getsockname()[1]}"}
        env |= {"HOME": str(tmp_path), "MODAL_CONFIG_PATH": str(tmp_path / "absent.toml")}
        argv = [Path(sys.executable).with_name("decode-lite"), "remote", *action.split()]
        done = subprocess.run(argv, env=env, capture_output=True, timeout=60)
    assert done.returncode == 2 and b"modal token new" in done.stderr


def workflow_job():
    workflow = yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))
    assert list(workflow[True]) == ["workflow_dispatch"]  # YAML reads the key `on` as true.
    assert workflow["permissions"] == {}
    return workflow["jobs"]["run"]


def last_step(tmp_path, programs, **env):
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    env |= {"PATH": path, "GITHUB_SERVER_URL": str(tmp_path), "GITHUB_REPOSITORY": "project"}
    argv = ["bash", "-ec", workflow_job()["steps"][-1]["run"]]
    return subprocess.check_output(argv, env=os.environ | env, encoding="utf-8")


def test_the_workflow_has_one_permission_and_interpolates_into_no_script():
    job = workflow_job()
    assert job["permissions"] == {"contents": "write"}
    assert not any("${{" in step["run"] for step in job["steps"])


def test_the_workflow_passes_typed_text_to_our_parser_unchanged(tmp_path):
    text, programs = '--help "$(echo x)"\n* 한글', {"gh": "", "decode-lite": r'printf "%s\0" "$@"'}
    printed = last_step(tmp_path, programs, TASK=text, VERIFY=text).partition("\n")[2]
    args = build_parser().parse_args(printed.split("\0")[:-1])
    assert (args.command, args.task, args.verify, args.sandbox) == ("run", text, text, "bubblewrap")


@pytest.mark.full
def test_the_workflow_hands_back_a_branch(tmp_path, project, bubblewrap):
    committed(project)
    last_step(tmp_path, {"gh": ""}, TASK=TASK, VERIFY="python -m pytest -q", DECODE_MODEL="")
    assert "age >= 18" in plain_git(project, "show", f"{branches(project)[0]}:ages.py")
