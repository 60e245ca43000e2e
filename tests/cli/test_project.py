import pytest

from decode_cli.main import main
from decode_course.repositories import git
from decode_course.scratch import run_tests


@pytest.mark.parametrize(("name", "failing"), [("shipping", 1), ("hotel", 2), ("gradebook", 3)])
def test_it_makes_a_repository_that_stays_clean_while_its_tests_fail(tmp_path, name, failing):
    folder = tmp_path / "new" / "내 project"
    assert main(["project", name, str(folder)]) == 0
    assert run_tests(folder).splitlines()[-1].startswith(f"{failing} failed")
    assert git(folder, "status", "--porcelain") == "" and git(folder, "log", "--oneline")


@pytest.mark.parametrize("target", [".", "mine.py"])
def test_it_overwrites_nothing(tmp_path, capsys, target):
    (tmp_path / "mine.py").write_text("x = 1", encoding="utf-8")
    assert main(["project", "hotel", str(tmp_path / target)]) == 2
    assert "exists" in capsys.readouterr().err
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["x = 1"]
