import pytest

from decode_lite.base.errors import UsageError
from tests.lite.agent.driving import agent_in, call, result

pytestmark = pytest.mark.anyio


def add_persona(folder, name, text, encoding="utf-8"):
    (folder / "personas").mkdir(parents=True, exist_ok=True)
    (folder / "personas" / f"{name}.md").write_bytes(text.encode(encoding))


def offered(agent):
    return [schema.name for schema in agent.toolbox.schemas]


@pytest.mark.parametrize("persona", ["plan", "code-reviewer", "explore"])
async def test_a_hidden_tool_is_absent_and_refused_even_in_bypass_mode(project, persona):
    async with agent_in(project, persona=persona) as agent:
        assert "read" in offered(agent) and not {"write", "edit"} & set(offered(agent))
    refused = await result(project, call("write", path="new.py", content=""), persona=persona)
    assert refused.text == f"Refused: the {persona} persona has no write tool."
    assert not (project / "new.py").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
async def test_a_user_adds_a_persona_however_it_was_saved(project, encoding):
    text = "---\r\nTools: [Read, 'g*']\r\nwithout: grep\r\n---\r\n문서만 읽으세요.\r\n"
    add_persona(project / ".decode", "Docs", text, encoding)
    async with agent_in(project, persona="docs") as agent:
        assert offered(agent) == ["read", "glob"]
        assert "문서만 읽으세요." in agent.instructions.text(1)


async def test_the_user_can_replace_a_built_in_persona_but_a_project_cannot(project, home):
    add_persona(project / ".decode", "plan", "---\ntools: '*'\n---\n")
    async with agent_in(project, persona="plan") as agent:
        assert "bash" not in offered(agent)
    add_persona(home, "plan", "---\ntools: bash\n---\n")
    async with agent_in(project, persona="plan") as agent:
        assert offered(agent) == ["bash"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Be nice.", "front matter"),
        ("---\ntool: read\n---\n", "'tool' is not one of"),
        ("---\ntools: [read\n---\n", "not YAML"),
        ("---\ntools:\n---\n", "must list tool names"),
    ],
)
def test_a_malformed_persona_is_named_with_its_fault(project, text, cause):
    add_persona(project / ".decode", "odd", text)
    with pytest.raises(UsageError, match=f"odd.md.*{cause}"):
        agent_in(project, persona="odd")


def test_an_unknown_persona_lists_the_known_ones(project):
    with pytest.raises(UsageError, match="build, code-reviewer, explore, lean, plan"):
        agent_in(project, persona="pirate")


async def test_a_switch_outlasts_a_resume_unless_the_flag_says_otherwise(project):
    async with agent_in(project, "Done.") as agent:
        agent.set_persona("plan")
        await agent.run("Go.")
    async with agent_in(project, resume="latest") as agent:
        assert "edit" not in offered(agent)
    async with agent_in(project, resume="latest", persona="build") as agent:
        assert "edit" in offered(agent)
