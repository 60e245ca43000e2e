import asyncio

import pytest

from decode_course import course_agent, fresh_copy
from decode_course.widgets.scrubber import Scrubber, scrubber
from decode_lite.base.errors import UsageError
from decode_lite.base.messages import Call
from decode_lite.models.keyless import scripted
from decode_ops.replay import Recording, load, record


@pytest.fixture(scope="module")
def recording():
    async def recorded():
        project = fresh_copy("hotel")
        model = scripted(Call("write", {"path": "note.html", "content": "<img src=x>\n"}), "Done.")
        async with course_agent(project, model=model) as agent:
            with record(agent, path := project.parent / "run.jsonl"):
                await agent.run("Leave a note.")
        return load(path)

    return asyncio.run(recorded())


def forked(recording, at, options):
    async def press():
        panel = Scrubber(recording, options)
        panel.slider.value = at
        panel.start()
        first = panel.forking
        panel.start()
        assert panel.forking is first
        await first
        assert not panel.fork_button.disabled
        return panel.outcome.value

    return asyncio.run(press())


def test_each_request_shows_the_files_as_they_stood_and_escaped(recording):
    panel = Scrubber(recording, "")
    assert "As the run found them." in panel.page.value
    panel.stepper.next.click()
    assert "<ins>+&lt;img src=x&gt;</ins>" in panel.page.value
    assert "<img" not in panel.page.value
    assert panel.stepper.next.disabled


def test_a_fork_starts_from_the_files_of_its_request(recording):
    assert "note.html" not in forked(recording, 1, "claims-success")
    assert "+++ note.html" in forked(recording, 2, "claims-success")


def test_a_mistyped_option_is_named_in_the_panel(recording):
    outcome = forked(recording, 1, "sede=5")
    assert "dl-stopped" in outcome
    assert "sede" in outcome


def test_an_empty_recording_is_refused_in_words():
    with pytest.raises(UsageError, match="holds no request"):
        scrubber(Recording([], []))
