import pytest

from decode_course import course_agent, fresh_copy, show, show_source, viewer
from decode_course.widgets.controls import WIDGET_VIEW
from decode_course.widgets.rows import rows, steps
from decode_course.widgets.viewer import Viewer
from decode_lite.agent.dispatch import dispatch
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Calling, FileChanged, Finished, Refused, Requested
from decode_lite.base.messages import Call, Prompt, Reply, Result
from decode_lite.models.keyless import scripted

READ, EDIT = Call("read", {"path": "a"}, "1"), Call("edit", {"path": "a"}, "2")
MESSAGES = [Prompt("Go"), Reply("", [READ, EDIT]), Result("1", "one"), Result("2", "two", False)]


def kinds(events):
    return " ".join(row.kind for row in rows(events))


def test_each_result_sits_under_its_call():
    assert kinds(MESSAGES) == "prompt call result call error"


def test_a_call_that_never_ran_is_still_shown():
    assert kinds(MESSAGES[:3]) == "prompt call result call"


def test_a_refusal_is_shown_once_and_a_diff_under_its_call():
    refused = [Calling(READ), Refused(READ, "no"), Result("1", "Refused: no", False)]
    edited = [Calling(EDIT), FileChanged("a", "+x"), Result("2", "Edited")]
    events = [Reply("", [READ, EDIT]), *refused, *edited, Finished("id", "timeout")]
    assert kinds(events) == "call refused call diff result stopped"


@pytest.mark.parametrize("display", [show, viewer])
def test_all_text_is_escaped(outputs, display):
    text = "<u>`<u>`\ud800"
    call = Call(text, {text: text}, "1")
    long = f"{text}\n" * 30
    events = [Prompt(text), Reply(long, [call]), FileChanged(text, f"+{long}"), Result("1", long)]
    display([*events, Finished("id", "error", text)])
    for html in (outputs[0]["text/html"], Viewer([events]).page.value):
        assert b"<u>" not in html.encode()
        assert "&lt;u&gt;" in html


@pytest.mark.parametrize("display", [show, viewer])
def test_a_long_run_of_long_results_is_stored_small(outputs, display):
    display([Prompt("Go"), *[Reply("", [READ]), Result("1", "line\n" * 2000)] * 150, Reply("End")])
    assert len(outputs[0]["text/html"]) < 15_000
    assert outputs[0]["text/plain"].endswith("End")


def test_a_result_that_is_both_long_and_wide_is_cut_in_one_place(outputs):
    show([Prompt("Go"), Reply("", [READ]), Result("1", ("x" * 500 + "\n") * 500)])
    assert outputs[0]["text/html"].count("not shown here") == 1


@pytest.mark.anyio
async def test_two_runs_store_the_same_outputs(outputs):
    for timeout_s in (60, 100):
        test = Call("bash", {"command": "pwd; python -m pytest -q", "timeout_s": timeout_s})
        model = scripted(test, "Done.")
        async with course_agent(fresh_copy("shipping"), model=model) as agent:
            await agent.run("Test")
        show(agent.events)
        viewer(agent.events)
    stored = [{k: v for k, v in bundle.items() if k != WIDGET_VIEW} for bundle in outputs]
    assert stored[:3] == stored[3:]
    assert "1 failed, 2 passed [exit code 1]" in stored[0]["text/plain"]


@pytest.mark.parametrize("display", [show, viewer])
def test_an_empty_run_says_so_and_a_stray_item_is_named(outputs, display):
    display([])
    assert outputs[0]["text/plain"] == "Nothing has happened yet."
    with pytest.raises(UsageError, match="Item 1 is a str"):
        display([Prompt("Go"), "hello"])


def test_the_viewer_shows_what_each_request_added():
    view = Viewer(steps([*MESSAGES, Prompt("Also this"), Reply("Done")]))
    view.stepper.next.click()
    sent, replied = view.page.value.split("The reply")
    assert all(text in sent for text in ("one", "two", "Also this", "2 earlier messages"))
    assert "Done" in replied
    assert view.stepper.next.disabled
    assert "estimated" in view.chart.value


def test_the_viewer_prefers_the_models_own_count():
    view = Viewer(steps([Prompt("Go"), Requested(1), Reply("Done", input_tokens=1234)]))
    assert "1,234 tokens sent" in view.chart.value


def test_source_is_shown_under_its_files_name(outputs):
    show_source(dispatch)
    assert outputs[0]["text/plain"].startswith("# decode_lite/agent/dispatch.py\nasync def")
    with pytest.raises(UsageError, match="no source"):
        show_source(3)
