"""The recordings of a real language model open, replay and rerun with no model."""

import pytest

from decode_cli.main import main
from decode_course.scratch import PROJECTS
from decode_ops.replay import load

FOLDER = PROJECTS.with_name("recordings") / "smollm3"


def test_every_recording_opens_and_names_its_model():
    paths = sorted(FOLDER.glob("*/*.jsonl"))
    assert len(paths) > 30
    for path in paths:
        assert load(path).steps and b'"model": "SmolLM3-3B"' in path.read_bytes()


def test_a_real_repair_replays(capsys):
    assert main(["replay", str(FOLDER / "lean/free-shipping.jsonl")]) == 0
    assert "+    if subtotal >= FREE_FROM:" in "".join(capsys.readouterr())


@pytest.mark.parametrize("name", ["lean/free-shipping", "build/free-shipping"])
def test_a_real_run_reruns_with_no_divergence(name):
    assert main(["replay", str(FOLDER / f"{name}.jsonl"), "--rerun"]) == 0
