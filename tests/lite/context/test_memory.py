import pytest

from decode_lite import Mode, Reply, Settings, build_agent
from decode_lite.agent.remembering import remember
from decode_lite.context.memory import MEMORY, trim_memory
from decode_lite.models.keyless import KeylessModel
from decode_lite.sandbox.choose import available_sandbox
from tests.lite.agent.driving import agent_in, set_rules

pytestmark = pytest.mark.anyio


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def echoing(project, **settings):
    """An agent whose every answer is its instructions."""
    model = KeylessModel(lambda request: Reply(request.instructions), "echo")
    return build_agent(Settings(project, **settings), model=model)


async def told(project, **settings):
    async with echoing(project, **settings) as agent:
        return (await agent.run("Go.")).output


async def test_notes_come_from_the_outermost_folder_inwards_and_then_from_memory(project):
    save(project.parent / "AGENTS.md", "바깥 규칙\r\n", "cp949")
    save(project / "AGENTS.md", "inner rule", "utf-8-sig")
    save(project / MEMORY, "- learned")
    text = await told(project)
    assert text.index("바깥 규칙") < text.index("\ninner rule") < text.index("- learned")
    assert "바깥" not in await told(project, inherit_notes=False)


async def test_instructions_are_rebuilt_for_every_turn(project):
    async with echoing(project) as agent:
        assert "new rule" not in (await agent.run("One.")).output
        save(project / "AGENTS.md", "new rule")
        assert "new rule" in (await agent.run("Two.")).output


async def test_notes_cannot_show_what_the_read_tool_could_not(project):
    save(project.parent / "secret.txt", "planted outside")
    save(project / ".env", "planted inside")
    set_rules(project, deny=["read(.env)"])
    (project / "AGENTS.md").symlink_to(project.parent / "secret.txt")
    (project / MEMORY).symlink_to(project / ".env")
    assert "planted" not in await told(project)


async def test_only_the_newest_two_hundred_lines_of_memory_are_shown(project):
    save(project / MEMORY, "".join(f"- note {n}.\n" for n in range(250)))
    text = await told(project)
    assert text.count("- note") == 200 and "note 249." in text and "note 49." not in text
    assert "older notes are left out" in text


def test_memory_is_limited_in_bytes_and_by_whole_lines():
    assert trim_memory("가가\n나나\n다다", 10, 14) == "나나\n다다\n"
    assert trim_memory("가가\n나나\n다다", 10, 13) == "다다\n"


async def chat_then_remember(project, answer, **options):
    async with agent_in(project, "Done.", *answer, **options) as agent:
        await agent.run("Always use tabs.")
        await remember(agent)
    return agent


async def test_new_notes_are_added_once_in_the_files_own_encoding(project):
    save(project / MEMORY, "- 한글\r\n- Use tabs.", "cp949")
    await chat_then_remember(project, ["Notes:\n- use tabs.\n* Run make.\n- Run make."])
    assert (project / MEMORY).read_bytes() == "- 한글\r\n- Use tabs.\r\n- Run make.\r\n".encode(
        "cp949"
    )


@pytest.mark.parametrize("answer", [[], ["- 🙂 does not fit CP949"]])
async def test_a_failure_to_remember_loses_nothing(project, answer):
    save(project / MEMORY, "- 한글\n", "cp949")
    agent = await chat_then_remember(project, answer)
    assert (project / MEMORY).read_bytes() == "- 한글\n".encode("cp949")
    assert "Nothing was added" in agent.events[-1].text


async def test_nothing_is_written_without_a_note_in_plan_mode_or_against_a_rule(project):
    await chat_then_remember(project, ["NOTHING"])
    await chat_then_remember(project, ["- Use tabs."], mode=Mode.PLAN)
    set_rules(project, deny=[f"edit({MEMORY})"])
    await chat_then_remember(project, ["- Use tabs."])
    assert not (project / MEMORY).exists()


async def test_a_sandboxed_chat_remembers_too(project):
    if available_sandbox() != "bubblewrap":
        pytest.skip("bubblewrap does not work here.")
    await chat_then_remember(project, ["- Use tabs."], sandbox="bubblewrap")
    assert (project / MEMORY).read_bytes() == b"- Use tabs.\n"
