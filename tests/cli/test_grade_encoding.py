"""`grade` says how it read each file that is not UTF-8, and `--encoding` overrules that."""

import pytest

from decode_cli.main import main

NOTEBOOK = '{"cells": [{"cell_type": "code", "source": "# 성적을 계산한다"}]}'


@pytest.fixture
def grade(tmp_path, capsys):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/Student Two.ipynb").write_bytes(NOTEBOOK.encode("cp949"))

    def run(name, encoding, *flags):
        (tmp_path / "r.csv").write_bytes(f"name\n{name}\nStudent Two\n".encode(encoding))
        where = [tmp_path / "class", "--out", tmp_path / "out", "--roster", tmp_path / "r.csv"]
        code = main(["grade", "lab-03", *map(str, where), "--sandbox=none", "--jobs=1", *flags])
        table = (tmp_path / "out/grades.csv").read_text("utf-8") if code == 0 else ""
        return table, "".join(capsys.readouterr())

    return run


def test_the_detected_encodings_are_named(grade):
    table, said = grade("JOÃO CONCEIÇÃO", "cp1252")
    assert "JOÃO CONCEIÇÃO" in table
    assert "r.csv was read as cp1252. If that is wrong, give --encoding." in said
    assert "Student Two.ipynb was read as cp949." in said


def test_the_flag_overrules_detection_and_spares_our_own_tables(grade):
    for _ in range(2):
        table, said = grade("Dvořák", "cp1250", "--encoding", "cp1250")
        assert "Dvořák" in table and "r.csv was read as cp1250.\n" in said
        assert "written.csv was read" not in said


@pytest.mark.parametrize(
    ("name", "cause"), [("klingon", "is unknown"), ("cp949", "not cp949 text")]
)
def test_an_encoding_that_cannot_be_right_is_refused(grade, name, cause):
    table, said = grade("André", "cp1252", "--encoding", name)
    assert not table and cause in said
