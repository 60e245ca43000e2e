import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from decode_course.architecture import stage

ROOT = Path(__file__).parents[2]
FIGURES = sorted((ROOT / "solutions").rglob("*.svg"))
SOURCE = ROOT / "solutions/figures/architecture.svg"
SVG = "{http://www.w3.org/2000/svg}"

each_figure = pytest.mark.parametrize("figure", FIGURES, ids=lambda path: path.name)


def staged(number):
    return stage(SOURCE.read_text(encoding="utf-8"), number)


def write_stages(source, *numbers):
    command = [sys.executable, "-m", "decode_course.architecture", "--source", source]
    return subprocess.run([*command, *numbers], cwd=ROOT, capture_output=True, text=True)


@each_figure
def test_a_figure_is_well_formed_with_a_title_and_a_description(figure):
    root = ElementTree.parse(figure).getroot()
    assert root.tag == f"{SVG}svg"
    assert root.findtext(f"{SVG}title", "").strip()
    assert root.findtext(f"{SVG}desc", "").strip()


@each_figure
def test_a_figure_runs_nothing_and_refers_only_to_itself(figure):
    text = figure.read_text(encoding="utf-8")
    assert not re.search(r"<script|<foreignObject|<!DOCTYPE|<\?xml-style|@import|\son\w+=", text)
    targets = re.findall(r"""(?:url\(|(?:href|src)\s*=)\s*["']?([^"')]*)""", text)
    own = {f"#{name}" for name in re.findall(r'\sid="([^"]+)"', text)}
    assert set(targets) <= own


def test_the_stages_on_disk_agree_with_their_source():
    written = sorted(SOURCE.parent.glob("architecture-*.svg"))
    assert written
    for path in written:
        number = int(path.stem.removeprefix("architecture-"))
        advice = f"Run: python -m decode_course.architecture {number}"
        assert path.read_text(encoding="utf-8") == staged(number), advice


@pytest.mark.parametrize("number", range(1, 9))
def test_a_stage_highlights_its_own_parts_and_leaves_later_ones_unlabelled(number):
    root = ElementTree.fromstring(staged(number))
    groups = sorted(root.findall("*[@data-stage]"), key=lambda group: group.get("data-stage"))
    expected = ["built"] * (number - 1) + ["new"] + ["later"] * (8 - number)
    assert [group.get("class") for group in groups] == expected
    assert all(group.findtext(f"{SVG}text") for group in groups[:number])
    assert all({part.tag for part in group} == {f"{SVG}rect"} for group in groups[number:])
    assert f"Notebook {number} adds" in root.findtext(f"{SVG}desc")


def test_the_command_writes_a_stage_beside_the_source(tmp_path):
    assert write_stages(shutil.copy(SOURCE, tmp_path), "3").returncode == 0
    assert (tmp_path / "architecture-03.svg").read_text(encoding="utf-8") == staged(3)


def test_an_unknown_stage_is_named_and_nothing_is_written(tmp_path):
    done = write_stages(shutil.copy(SOURCE, tmp_path), "3", "9")
    assert done.returncode == 2
    assert "no stage 9" in done.stderr
    assert not list(tmp_path.glob("architecture-*"))
