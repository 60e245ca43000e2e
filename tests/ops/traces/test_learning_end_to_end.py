import json
import shutil

from decode_cli.main import main
from decode_course.scratch import PROJECTS


def test_an_approved_lesson_changes_the_next_runs_first_guess(tmp_path, home, capsys):
    hotel = tmp_path / "hotel"
    shutil.copytree(PROJECTS / "hotel", hotel)

    def command(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    def guess():
        flags = ["--dir", str(hotel), "--model", "practice:attempts=1", "--yes"]
        return command("run", "Make the tests pass", *flags)["output"].splitlines()[-1]

    first = guess()
    assert first.startswith("Tried: hotel.py")
    command("traces", "ingest", str(home / "sessions"))
    assert [flag["rule"] for flag in command("traces", "flag")["flags"]] == ["undone_edit"]
    assert command("traces", "judge")["judged"] == 1
    (lesson,) = command("lessons", "build")
    assert lesson["text"].endswith(first[first.index("`") :])
    assert lesson["files"] == [str(hotel / "hotel.py")]
    assert guess() == first
    command("lessons", "approve", lesson["id"])
    second = guess()
    assert second != first and second.startswith(("Tried: hotel.py", "Changed: hotel.py"))
