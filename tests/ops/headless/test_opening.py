import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from decode_lite import Mode, Settings
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Finished, Notice
from decode_lite.models.keyless import scripted
from decode_lite.sessions import read_events
from decode_ops.headless.handback import source_of
from decode_ops.headless.opening import open_agent
from tests.lite.agent.driving import bash, results_of, set_rules
from tests.ops.headless.repositories import TOKEN, branches, committed, files_on, plain_git, serving

pytestmark = pytest.mark.anyio
START = {"ages.py", "test_ages.py"}


@pytest.fixture(autouse=True)
def user_config(tmp_path, monkeypatch):
    """The user's global git settings: none, until a test writes some."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in [n for n in os.environ if n.startswith(("GIT_AUTHOR", "GIT_COMMITTER", "XDG_"))]:
        monkeypatch.delenv(name)
    return tmp_path / ".gitconfig"


@pytest.fixture
def source(project):
    return committed(project)


def opening(repo, command="true", mode=Mode.BYPASS, **settings):
    settings = Settings(repo=repo and str(repo), mode=mode, **settings)
    return open_agent(settings, model=scripted(bash(command), "Done."))


async def work(repo, command="echo 1 > new", **settings):
    async with opening(repo, command, **settings) as opened:
        await opened.agent.run("Do the job.")
    if opened.agent.gate.mode == Mode.BYPASS:
        assert results_of(opened.agent)[-1].text.endswith("[exit code 0]")
    return opened


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_the_source_gains_a_branch_and_nothing_else_changes(source):
    (source / "ages.py").write_text("mine", encoding="utf-8")
    before = contents(source)
    opened = await work(source, "echo 1 > 'new 파일'; rm test_ages.py")
    done = opened.handback
    assert done.pushed and done.branch == f"decode/{opened.finished.session_id}"
    assert files_on(source, done.branch) == {"ages.py", "new 파일"}
    assert "age > 18" in plain_git(source, "show", f"{done.commit}:ages.py")
    assert before.items() <= contents(source).items()
    events = read_events(opened.agent.transcript.session.path)
    assert any(isinstance(e, Notice) and "uncommitted" in e.text for e in events)
    assert [e for e in events if isinstance(e, Finished)][-1].handback["commit"] == done.commit
    ours = contents(opened.clone.folder)
    assert all(path.stat().st_nlink == 1 and path.name != "alternates" for path in ours)


async def test_no_changes_means_no_branch_whatever_the_attributes(project):
    (project / "dos.txt").write_bytes(b"a\r\n")
    committed(project)
    (project / ".gitattributes").write_text("* text=auto\n*.py eol=crlf\n", encoding="utf-8")
    plain_git(project, "add", ".gitattributes")
    plain_git(project, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    plain_git(project, "commit", "-qm", "More")
    done = (await work(project, 'test -z "$(git status --porcelain)"')).handback
    assert (done.branch, done.pushed, done.error, branches(project)) == (None, False, None, [])


async def test_empty_and_bare_repositories_and_a_leading_dash(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bare = tmp_path / "--bare"
    plain_git(tmp_path, "init", "-q", "--bare", "-b", "master", bare)
    assert (await work("--bare", "true")).handback.branch is None
    assert files_on(bare, (await work("--bare")).handback.branch) == {"new"}
    plain_git(source, "push", "-q", bare, "main")
    assert files_on(bare, (await work(bare.as_uri())).handback.branch) == START | {"new"}


@pytest.mark.parametrize("repo", ["", "absent", "--upload-pack=touch ran", "http://me:a/b@c/d"])
async def test_a_bad_source_is_a_usage_error_that_leaves_nothing(repo, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="--repo"):
        await work(repo)
    assert not contents(home) and not contents(tmp_path)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("https://token@example.invalid/@a/b", "https://example.invalid/@a/b"),
        ("https://me:p@ss@example.invalid/b", "https://example.invalid/b"),
        ("ssh://git:pass@example.invalid:22/b", "ssh://git@example.invalid:22/b"),
        ("git@example.invalid:a/b", "git@example.invalid:a/b"),
    ],
)
def test_a_source_is_named_without_its_secret(typed, shown):
    assert source_of(typed) == shown


async def test_the_repositorys_allow_rules_do_not_count(project):
    set_rules(project, allow=["bash(touch *)"])
    opened = await work(committed(project), "touch new", mode=Mode.DEFAULT)
    assert not results_of(opened.agent)[0].ok and opened.handback.branch is None


@pytest.mark.parametrize(
    ("error", "reason"), [(KeyError, "error"), (asyncio.CancelledError, "cancelled")]
)
async def test_an_exception_still_hands_back(source, error, reason):
    with pytest.raises(error):
        async with opening(source) as opened:
            (opened.clone.work / "new").touch()
            raise error
    assert opened.finished.exit_reason == reason and opened.finished.handback["pushed"]


async def test_a_cancel_cannot_cut_the_hand_back_short(source):
    async def job():
        async with opening(source) as opened:
            (opened.clone.work / "new").touch()
            for delay_s in (0, 0.005):
                asyncio.get_running_loop().call_later(delay_s, task.cancel)

    await asyncio.wait([task := asyncio.create_task(job())])
    assert task.cancelled() and len(branches(source)) == 1


async def test_resuming_continues_the_branch_but_never_forces_or_moves_a_checkout(source):
    first = await work(source)
    session, branch = first.finished.session_id, first.handback.branch
    second = (await work(source, "echo 2 > new", resume="latest")).handback
    assert plain_git(source, "rev-parse", f"{branch}^") == first.handback.commit
    plain_git(source, "config", "receive.denyCurrentBranch", "updateInstead")
    plain_git(source, "switch", "-q", branch)
    assert (await work(None, "echo 3 > new", resume=session)).is_stranded
    assert plain_git(source, "rev-parse", "HEAD") == second.commit
    plain_git(source, "commit", "-qm", "Mine", "--allow-empty")
    plain_git(source, "switch", "-q", "main")
    assert (await work(None, "true", resume=session)).is_stranded
    assert plain_git(source, "log", "-1", "--format=%s", branch) == "Mine"
    with pytest.raises(UsageError, match="did not work on"):
        await work(source.parent, resume=session)


async def test_a_clone_has_one_run_at_a_time(source):
    async with opening(source) as opened:
        with pytest.raises(UsageError, match="in use"):
            await work(None, resume=opened.finished.session_id)


async def test_after_a_failed_push_the_command_in_the_message_works(source):
    async with opening(source) as opened:
        (opened.clone.work / "new").touch()
        away = source.rename(source.with_name("away"))
    done = opened.handback
    assert opened.is_stranded and not done.pushed and done.path in done.error
    away.rename(source)
    subprocess.run(done.error.splitlines()[-1], shell=True, check=True, cwd=source.parent)
    assert "new" in files_on(source, done.branch)


COMMIT = "git add -A && git commit -qm mine"
HOOK = "mkdir -p {0}; for n in pre-commit pre-push reference-transaction; do cp $P {0}/$n; done"
FILTER = "echo '* filter=x' > .gitattributes; rm .git/info/attributes"
NESTED = (
    f"git init -q in; cd in; echo 1 > file; git config user.name a; git config user.email a@b; "
    f'{COMMIT}; cd ..; {COMMIT}; git -C in config core.fsmonitor "$P"'
)
#: What the agent does with the program $P, and what the user's own settings hold.
PLANTED = {
    "hooks": (HOOK.format(".git/hooks"), ""),
    "fsmonitor": ("git config core.fsmonitor $P", ""),
    "filter": (f"git config filter.x.clean $P; {FILTER}", ""),
    "replaced": ("mv .git hid; echo 'gitdir: hid' > .git; git config core.fsmonitor $P", ""),
    "nested": (NESTED, ""),
    "users-hooks": (HOOK.format("hooks"), "[core]\nhooksPath = hooks"),
    "users-filter": (f"cp $P f; {FILTER}", '[filter "x"]\nclean = ./f'),
}


@pytest.mark.parametrize("name", PLANTED)
async def test_what_plain_git_would_run_is_not_run(source, tmp_path, user_config, name):
    marker, program = tmp_path / "marker", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {marker}\n", encoding="utf-8")
    program.chmod(0o755)
    plant, settings = PLANTED[name]
    user_config.write_text(settings, encoding="utf-8")
    done = (await work(source, f"P={program}; {plant}; echo 1 > new")).handback
    assert not marker.exists()
    assert files_on(source, done.branch) >= {"new", "in/file" if name == "nested" else "new"}
    subprocess.run(COMMIT, shell=True, cwd=done.path, check=False, capture_output=True)
    assert marker.exists()


async def test_a_submodule_that_the_agent_fills_comes_back_as_files(source, tmp_path):
    plain_git(source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},in")
    plain_git(source, "commit", "-qm", "Add a submodule")
    done = (await work(source, f"P='touch {tmp_path}/marker #'; {NESTED}")).handback
    assert files_on(source, done.branch) == START | {"in/file"}
    assert not (tmp_path / "marker").exists()
    plain_git(done.path, "status")
    assert (tmp_path / "marker").exists()


async def test_the_agents_commits_count_and_ignored_files_do_not(source):
    command = "echo '*.log' > .gitignore; touch a.log b.log; git add -f a.log; git switch -qc side"
    done = (await work(source, f"{command}; {COMMIT}")).handback
    assert files_on(source, done.branch) == START | {".gitignore", "a.log"}


async def test_links_stay_links(source, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "private").touch()
    command = f"mkdir d; touch d/private; {COMMIT}; rm -rf d .git; ln -s {outside} d"
    opened = await work(source, f"{command}; ln -s {source}/.git .git")
    assert files_on(source, opened.handback.branch) == START | {"d"}
    command = f"cd ..; mv work moved; ln -s {outside} work"
    async with opening(source) as opened:
        subprocess.run(command, shell=True, cwd=opened.clone.work, check=True)
    assert opened.is_stranded and len(branches(source)) == 1


async def test_the_users_settings_and_environment_do_not_derail_it(
    source, user_config, monkeypatch
):
    signing = "[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[gpg]\nprogram = false\n"
    others = "[safe]\nbareRepository = explicit\n[clone]\ndefaultRemoteName = up\n"
    user_config.write_text(f"{signing}{others}[user]\nname = Learner\n", encoding="utf-8")
    for name, path in [("DIR", ".git"), ("WORK_TREE", "."), ("INDEX_FILE", ".git/index")]:
        monkeypatch.setenv(f"GIT_{name}", str(source / path))
    monkeypatch.setenv("GIT_TRACE", "1")
    before = contents(source)
    done = (await work(source, f"touch new; {COMMIT}")).handback
    assert plain_git(source, "log", "-1", "--format=%an: %s", done.branch) == "Learner: Do the job."
    assert before.items() <= contents(source).items()


async def test_a_token_in_the_url_is_used_and_never_stored(source, home):
    with serving(source) as address:
        opened = await work(f"http://me:{TOKEN}@{address}", "env > new")
        assert opened.handback.pushed and TOKEN not in repr((opened, opened.agent.settings))
        session = opened.finished.session_id
        assert (await work(None, resume=session)).is_stranded
        assert (await work(f"http://me:{TOKEN}@{address}", resume=session)).handback.pushed
        for login in ("", f"{TOKEN}@", f"other:{TOKEN}@"):
            with pytest.raises(UsageError, match="Cannot clone") as refusal:
                await work(f"http://{login}{address}")
            assert TOKEN not in str(refusal.value)
    assert not any(TOKEN.encode() in data for data in contents(home).values())


async def test_the_users_credential_helper_is_used(source, user_config):
    helper = f"!echo username=me; echo password={TOKEN}; true"
    user_config.write_text(f'[credential]\nhelper = "{helper}"\n', encoding="utf-8")
    with serving(source) as address:
        done = (await work(f"http://{address}")).handback
    assert done.pushed and not any(TOKEN.encode() in d for d in contents(Path(done.path)).values())


async def test_the_users_ssh_command_and_agent_are_used(source, tmp_path, monkeypatch):
    ssh = tmp_path / "ssh"  # A stand-in that runs the remote command here.
    ssh.write_text(
        '#!/bin/sh\n[ "$SSH_AUTH_SOCK" = mine ] || exit 255\nfor last; do :; done\nsh -c "$last"\n',
        encoding="utf-8",
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("SSH_AUTH_SOCK", "mine")
    opened = await work(f"git@127.0.0.1:{source}", 'test -z "$SSH_AUTH_SOCK" && touch new')
    assert opened.handback.pushed


async def test_the_sources_own_hook_can_refuse_the_push(source):
    hook = source / ".git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho closed today; exit 1\n", encoding="utf-8")
    hook.chmod(0o755)
    assert "closed today" in (await work(source)).handback.error


async def test_a_missing_or_old_git_is_named(source, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for _ in ("missing", "old"):
        with pytest.raises(UsageError, match="or newer"):
            await work(source)
        (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.25.1\n", encoding="utf-8")
        (tmp_path / "git").chmod(0o755)
