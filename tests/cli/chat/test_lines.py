import json
import shlex
import signal
import subprocess

import pytest


def test_commands_are_never_sent_and_clear_forgets(piped, model):
    model.say("One.")
    model.say("Two.")
    out = piped(
        "/help\n/ship\n/nope\n/mode x\n/mode bypass\nfirst\n/reset\n/etc/x is odd\n/exit\nlate\n"
    )
    for words in ("/clear, /reset", "Unknown command /nope", "no mode 'x'", "with no sandbox"):
        assert words in out
    assert [model.heard("user", n) for n in range(len(model.requests))] == [
        ["first"],
        ["/etc/x is odd"],
    ]
    assert "/ship needs a clone" in out and "\x1b" not in out


def test_lines_answer_questions_and_the_end_of_input_refuses(piped, model, project):
    model.call("ask_user", question="Which colour?")
    model.call("exit_plan_mode", plan="Paint it.")
    model.call("write", path="allowed", content="x")
    model.call("write", path="refused", content="x")
    model.say("Done.")
    out = piped("go\nteal\ny\r\nyes\n", "--mode", "plan")
    assert model.heard("tool")[0] == "teal"
    assert "Paint it." in out and "Completed" in out
    assert (project / "allowed").exists() and not (project / "refused").exists()


def test_a_line_that_is_no_answer_refuses_and_becomes_the_next_turn(piped, model, project):
    for name in ("one", "two"):
        model.call("write", path=name, content="x")
        model.say("Done.")
    piped("first\nsecond\nyes\n")
    assert model.heard("user") == ["first", "second"]
    assert not (project / "one").exists() and (project / "two").exists()


def test_a_model_error_ends_the_turn_and_resume_recaps(piped, model):
    model.refuse()
    model.say("The answer is 42.")
    out = piped("first\nsecond\n")
    assert out.index("Error · ") < out.index("Completed")
    recap = piped("", "--resume")
    assert "you: " in recap and "second" in recap and "agent: The answer is 42." in recap


def test_a_projects_allow_rules_count_only_once_trusted(piped, model, project):
    (project / ".decode").mkdir()
    rules = json.dumps({"permissions": {"allow": ["bash(touch *)"]}})
    (project / ".decode/settings.json").write_text(rules, encoding="utf-8")
    outputs = []
    for name, lines in [("declined", "n\ngo\n"), ("agreed", "y\ngo\n"), ("remembered", "go\n")]:
        model.call("bash", command=f"touch {name}")
        model.say("Done.")
        outputs.append(piped(lines))
        assert (project / name).exists() == (name != "declined")
    assert ["bash(touch *)" in out for out in outputs] == [True, True, False]


def test_a_signal_ends_a_chat_that_waits_for_a_line(argv):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(argv, **pipes) as chat:
        chat.stdout.readline()
        chat.send_signal(signal.SIGTERM)
        assert chat.wait(60) == 143
        assert chat.stderr.read() == b""


def test_skills_personas_compaction_and_memory_work_from_a_chat(piped, model, project):
    skill = project / ".decode/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy up.\n---\nSort imports.", encoding="utf-8")
    for words in ("One.", "Two " * 50, "A summary.", "Three."):
        model.say(words)
    model.worth_keeping = "- Imports are sorted."
    out = piped("/help\n/tidy a.py\n/agent nobody\n/agent plan\nsecond\n/compact\nthird\n")
    assert "Skill: Tidy up." in out and "no persona 'nobody'" in out
    assert model.heard("user", 0)[0].endswith("Sort imports.\n\na.py")
    assert "edit" not in [tool["function"]["name"] for tool in model.requests[1]["tools"]]
    assert "A summary." in str(model.heard("user")) and "One." not in model.heard("assistant")
    assert (project / ".decode/MEMORY.md").read_text(encoding="utf-8") == "- Imports are sorted.\n"


@pytest.mark.full
def test_the_last_line_resumes_with_the_same_folder_model_and_sandbox(piped, argv, model, project):
    model.say("One.")
    model.say("Two.")
    words = shlex.split(piped("first\n", "--sandbox", "none").rpartition("To go on: ")[2])
    assert {str(project), "--sandbox"} <= set(words)
    subprocess.run([*argv[:3], *words[1:]], input=b"second\n", check=True, timeout=120)
    assert model.heard("user") == ["first", "second"]
