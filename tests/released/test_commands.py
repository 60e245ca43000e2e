"""Every command and flag of the release is still accepted, with its choices and its default."""

import json
from pathlib import Path

import pytest
from decode_lite.cli.parser import build_parser

from tests.released.freeze_interface import commands

RELEASED = json.loads(Path(__file__).with_name("commands.json").read_bytes())


@pytest.fixture(scope="module")
def today():
    return dict(commands(build_parser()))


@pytest.mark.parametrize("command", RELEASED)
def test_a_command_takes_what_it_took(command, today):
    for name, then in RELEASED[command].items():
        now = today[command][name]
        for fact in ("nargs", "default", "const", "repeats"):
            assert now.get(fact) == then.get(fact), f"{name}: {fact}"
        assert now.get("type") in (then.get("type"), None), name
        if "choices" in now:
            assert "choices" in then and set(then["choices"]) <= set(now["choices"]), name
    required = {name for name, facts in today[command].items() if facts.get("required")}
    assert required <= {name for name, facts in RELEASED[command].items() if facts.get("required")}
