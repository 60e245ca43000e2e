import unicodedata

import pytest

from decode_lite.base.events import Notice
from tests.lite.agent.driving import agent_in, call, result
from tests.lite.context.test_memory import save, told

pytestmark = pytest.mark.anyio
RELEASE = (
    "---\nname: release\ndescription: >\n  Cut a\n  release.\nlicense: MIT\n---\nTag it first."
)


def add(project, folder, text, name="SKILL.md", encoding="utf-8"):
    save(project / ".decode/skills" / folder / name, text, encoding)


@pytest.mark.parametrize(("name", "encoding"), [("SKILL.md", "utf-8-sig"), ("skill.md", "utf-16")])
async def test_only_the_name_and_description_are_in_the_prompt(project, name, encoding):
    add(project, "release", RELEASE.replace("\n", "\r\n"), name, encoding)
    text = await told(project)
    assert "- release: Cut a release." in text and "Tag it" not in text


async def test_the_body_loads_through_the_tool_or_a_slash(project):
    add(project, "release", RELEASE)
    assert (await result(project, call("skill", name="release"))).text.endswith("Tag it first.")
    assert "Skills: release" in (await result(project, call("skill", name="../x"))).text
    async with agent_in(project, "Done.", "Done.") as agent:
        await agent.run("/release version 2")
        await agent.run("/etc is a folder")
    assert agent.history[0].text.endswith("Tag it first.\n\nversion 2")
    assert agent.history[2].text == "/etc is a folder"


@pytest.mark.parametrize(
    ("folder", "text", "cause"),
    [
        ("plain", "No front matter.", "front matter"),
        ("other", RELEASE, "name of its folder"),
        ("Loud", "---\nname: Loud\ndescription: x\n---\n", "lowercase"),
        ("a_b", "---\nname: a_b\ndescription: x\n---\n", "single hyphens"),
        ("mute", "---\nname: mute\n---\n", "`description`"),
        ("long", f"---\nname: long\ndescription: {'x' * 1025}\n---\n", "1024"),
        ("broken", "---\nname: [\n---\n", "not YAML"),
        ("binary", "\0\0", "not readable"),
    ],
)
async def test_a_malformed_skill_is_named_once_and_skipped(project, folder, text, cause):
    add(project, "release", RELEASE)
    add(project, folder, text)
    async with agent_in(project, "Done.", "Done.") as agent:
        await agent.run("One.")
        await agent.run("Two.")
    (notice,) = [event.text for event in agent.events if isinstance(event, Notice)]
    assert f"skills/{folder}/SKILL.md" in notice and cause in notice
    assert list(agent.instructions.skills.usable) == ["release"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
async def test_a_name_may_be_in_any_script_however_the_disk_spells_it(project, form):
    add(project, unicodedata.normalize(form, "배포-2"), RELEASE.replace("release", "배포-2", 1))
    assert (await result(project, call("skill", name="배포-2"))).text.endswith("Tag it first.")
