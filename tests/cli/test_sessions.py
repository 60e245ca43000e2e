import json

from decode_cli.main import main
from decode_lite import Prompt
from decode_lite.sessions import Session


def test_no_sessions_is_an_empty_list(capsys):
    assert main(["sessions", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == []


def test_sessions_are_listed_safely_whatever_else_is_in_the_folder(project, home, capsys):
    session = Session(home, project, "practice")
    session.append(Prompt("Fix\n\x1b[2J it"))
    session.close()
    (home / "sessions/empty.jsonl").touch()
    (home / "sessions/dangling.jsonl").symlink_to("nothing")
    assert main(["sessions"]) == 0
    (row,) = capsys.readouterr().out.splitlines()
    assert session.id in row and "unfinished" in row and "\x1b" not in row
    main(["sessions", "--json"])
    (info,) = json.loads(capsys.readouterr().out)
    assert (info["dir"], info["exit_reason"]) == (str(project), None)
