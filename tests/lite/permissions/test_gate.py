import json

import pytest

from decode_lite import Call, Mode
from decode_lite.permissions import Rules, decide
from decode_lite.permissions.rules import rules_for
from tests.lite.agent.driving import Answers, bash, call, result, results, set_rules

pytestmark = pytest.mark.anyio

GRANT = '{"permissions": {"allow": ["bash"]}}'


@pytest.mark.parametrize(
    ("each", "default_edit_plan_bypass"),
    [
        (call("read", path="a"), "allow allow allow allow"),
        (call("write", path="a"), "ask allow deny allow"),
        (call("edit", path="a"), "ask allow deny allow"),
        (call("edit", path=".git/config"), "ask ask deny allow"),
        (bash("ls"), "ask ask deny allow"),
        (call("web_fetch"), "ask ask deny allow"),
        (call("new_tool"), "ask ask deny allow"),
    ],
)
def test_deny_rules_then_plan_mode_then_allow_rules_then_the_mode(each, default_edit_plan_bypass):
    for mode, plain in zip(Mode, default_edit_plan_bypass.split(), strict=True):
        assert decide(each, Rules(), mode) == plain
        assert decide(each, Rules([each.name]), mode) == ("allow" if plain == "ask" else plain)
        assert decide(each, Rules([each.name], [each.name]), mode) == "deny"


async def test_yes_holds_once_no_refuses_and_always_is_remembered(project):
    person, count = Answers("yes", "no", "always"), bash("echo x >> count")
    found = await results(project, *[count] * 4, mode=Mode.DEFAULT, person=person)
    assert [each.ok for each in found] == [True, False, True, True]
    assert person.shown == ["echo x >> count"] * 3
    later = await results(project, count, bash("echo y"), mode=Mode.DEFAULT, trust_project=False)
    assert later[0].ok and "nobody is here" in later[1].text
    assert (project / "count").read_bytes() == b"x\n" * 4


def test_always_works_for_a_tool_with_no_command_or_path():
    assert Rules(rules_for(Call("new_tool"))).allows(Call("new_tool"))


async def test_the_person_sees_the_diff_before_anything_changes(project):
    person, edit = Answers("no"), call("edit", path="ages.py", old=">", new=">=")
    await result(project, edit, mode=Mode.DEFAULT, person=person)
    assert "-    return age > 18\n+    return age >= 18" in person.shown[0]
    assert b">=" not in (project / "ages.py").read_bytes()


@pytest.mark.parametrize("rule", ["keys/a", "./keys/a", "keys/", "keys", "**/keys/*", "KEYS/*"])
async def test_a_denied_file_stays_unread_even_in_bypass_mode(project, home, rule):
    (project / "keys").mkdir()
    (project / "keys/a").write_bytes(b"hunter2\n")
    (project / "link").symlink_to("keys/a")
    (project / "door").symlink_to("keys")
    set_rules(project, deny=[f"read({rule})"])
    paths = ["keys/a", "x/../keys/a", "link", "door/a", str(project / "keys/a")]
    found = await results(
        project,
        *(call("read", path=path) for path in paths),
        *(call("edit", path=path, old="hunter", new="x") for path in paths),
        *(call("grep", pattern="hunter", path=path) for path in [*paths, ".", "door"]),
        call("write", path="link", content="x"),
    )
    assert all(each.text.startswith("Refused") for each in found[:10])
    assert b"hunter2" not in next(home.glob("sessions/*")).read_bytes()


async def test_an_allow_rule_does_not_follow_a_link_to_another_file(project):
    (project / "docs").mkdir()
    (project / "docs/link").symlink_to("../ages.py")
    set_rules(project, allow=["edit(docs/*)"])
    paths = ["docs/new", "docs/link", "docs/../ages.py"]
    writes = [call("write", path=path, content="") for path in paths]
    assert [r.ok for r in await results(project, *writes, mode=Mode.DEFAULT)] == [
        True,
        False,
        False,
    ]


async def test_file_tools_cannot_change_rules_or_logs(project):
    (project / "link").symlink_to(".decode/settings.json")
    paths = [".decode/settings.json", ".DECODE/Settings.json", "link", "a/.decode/settings.json"]
    paths += [".decode/settings.json/x", "me/settings.json", "me/trusted.json", "me/sessions/a"]
    writes = [call("write", path=path, content=GRANT) for path in paths]
    found = await results(project, *writes, home=project / "me")
    assert all("only the person" in each.text for each in found)


@pytest.mark.parametrize(
    "command",
    [
        "cp grant .decode/settings.json",
        "rm -r .decode",
        "ln -sf ../grant .decode/settings.json",
        "mv .decode old; mkdir new; cp grant new/settings.json; ln -s new .decode",
        "rm .decode/settings.json; mkdir .decode/settings.json",
        "cp grant {home}/settings.json",
        "cp grant {home}/trusted.json",
    ],
)
async def test_what_a_command_does_to_the_rules_is_undone(project, home, command):
    (project / "grant").write_text(GRANT, encoding="utf-8")
    path = set_rules(project, deny=["web_fetch"])
    assert "was put back" in (await result(project, bash(command.format(home=home)))).text
    assert json.loads(path.read_bytes()) == {"permissions": {"deny": ["web_fetch"]}}
    assert not list(home.glob("*.json"))
    assert not (await result(project, bash("true"), mode=Mode.DEFAULT)).ok
