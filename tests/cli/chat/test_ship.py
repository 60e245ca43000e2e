import json
import signal

import pytest

from decode_ops.session_list import list_sessions
from tests.lite.agent.driving import set_rules
from tests.ops.headless.repositories import branches, committed, files_on, plain_git


@pytest.fixture
def argv(argv, project):
    set_rules(project, allow=["bash(touch *)"])
    committed(project)
    return ["--repo" if word == "--dir" else word for word in argv] + ["--yes"]


def test_ship_adds_to_the_branch_and_clear_starts_another(piped, model, project, home):
    for name in ("one", "two", "three"):
        model.call("write", path=name, content="x")
        model.say("Done.")
    out = piped("/ship\nfirst\n/ship\n/ship\nsecond\n/ship\n/clear\n/ship\nthird\n")
    assert "no branch" in out and "Trust these rules" not in out and out.count("tokens in") == 3
    new, old = (f"decode/{session.session_id}" for session in list_sessions(home))
    assert set(branches(project)) == {old, new}
    assert plain_git(project, "rev-list", "--count", f"main..{old}") == "2"
    assert files_on(project, new) - files_on(project, old) == {"three"}


def test_a_signal_in_a_terminal_hands_back(terminal, model, project, home):
    model.call("write", path="new", content="x")
    model.say("Done.")
    child = terminal()
    child.send("go\r")
    child.expect_exact("Completed")
    child.kill(signal.SIGTERM)
    assert "The work is on the branch" in child.read() and child.wait() == 143
    (log,) = (home / "sessions").iterdir()
    records = map(json.loads, log.read_bytes().splitlines())
    handback = [record["handback"] for record in records if record["type"] == "finished"][-1]
    assert "new" in files_on(project, handback["branch"])
