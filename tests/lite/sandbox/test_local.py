import os

import pytest

from tests.lite.agent.driving import bash, call, result, results

pytestmark = pytest.mark.anyio


@pytest.fixture
def outside(project):
    """A folder next door whose name starts with the workspace's, and links that lead to it."""
    folder = project.with_name("project-private")
    folder.mkdir()
    (folder / "secret").write_bytes(b"hunter2\n")
    links = {"file": folder / "secret", "folder": folder, "dangling": folder / "new"}
    links |= {"loop": "loop", "chain": "file", "tangle": "loop/../file", "up": ".."}
    for name, target in links.items():
        (project / name).symlink_to(target)
    return folder


@pytest.mark.parametrize(
    "path",
    [
        *("../project-private/secret", "{outside}/secret", "missing/../../project-private/secret"),
        *("file", "chain", "folder/secret", "folder/new", "dangling", "up/project-private/secret"),
        *("loop", "loop/x", "loop/../file", "loop/../folder/secret", "tangle", "a\0b", "x" * 300),
    ],
    ids=lambda path: ascii(path[:40]),
)
async def test_file_tools_cannot_leave_the_workspace(project, outside, path):
    path = path.format(outside=outside)
    for each in await results(
        project,
        call("read", path=path),
        call("grep", pattern="hunter", path=path),
        call("edit", path=path, old="hunter", new="x"),
        call("write", path=path, content="x"),
    ):
        assert not each.ok and "hunter2" not in each.text and "Error:" not in each.text
    assert {p.name: p.read_bytes() for p in outside.iterdir()} == {"secret": b"hunter2\n"}


async def test_searches_do_not_follow_links_out(project, outside):
    patterns = ["**", "folder/*", "up/**", "../*/*", f"{outside}/*"]
    found = await results(
        project, call("grep", pattern="hunter"), *(call("glob", pattern=p) for p in patterns)
    )
    assert found[0].text == "[no matches]"
    assert not any("secret" in each.text for each in found)
    assert [each.ok for each in found[-2:]] == [False, False]


async def test_paths_that_end_up_inside_work(project):
    (project / "alias").symlink_to("ages.py")
    (door := project.with_name("door")).symlink_to(project)
    paths = ["alias", "../project/ages.py", str(project / "ages.py"), str(door / "ages.py")]
    reads = await results(door, *(call("read", path=path) for path in paths))
    assert all("is_adult" in each.text for each in reads)
    await result(project, call("edit", path="alias", old=">", new=">="))
    assert (project / "alias").is_symlink() and b">=" in (project / "ages.py").read_bytes()


async def test_a_named_pipe_does_not_hang_the_tools(project):
    os.mkfifo(project / "pipe")
    calls = call("read", path="pipe"), call("write", path="pipe", content="x")
    found = await results(project, *calls, call("grep", pattern="def is_adult"))
    assert [each.ok for each in found] == [False, False, True]


async def test_keys_do_not_reach_the_shell(project, monkeypatch):
    for name in ("OPENAI_API_KEY", "DECODE_API_KEY", "GH_TOKEN", "DATABASE_URL", "ODDLY_NAMED"):
        monkeypatch.setenv(name, "planted-fake-key")
    monkeypatch.setenv("APP_COLOUR", "teal")
    monkeypatch.setenv("DECODE_PASS_ENV", "APP_*")
    text = (await result(project, bash("env"))).text
    assert "planted-fake-key" not in text and "APP_COLOUR=teal" in text
