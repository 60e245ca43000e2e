import asyncio
from dataclasses import dataclass

import pytest

from decode_course.practice_model import Practice
from decode_lite.agent.build import build_agent
from decode_lite.base.messages import Call, Reply, Request
from decode_lite.base.settings import Limits, Mode, Settings
from decode_lite.models.keyless import KeylessModel
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.tools.table import TOOLS


@dataclass
class Run:
    answer: str
    replies: list[Reply]
    changed: set[str]

    def calls(self, name) -> list[Call]:
        return [call for reply in self.replies for call in reply.calls if call.name == name]


@pytest.fixture(scope="session")
def commands_run():
    """What each command gave, by the command and the files that it ran on."""
    return {}


@pytest.fixture
def run(tmp_path, monkeypatch, plain_pytest, commands_run):
    """Runs the real agent on these files. `view` alters each request before the model sees it."""
    root = tmp_path / "work"

    def contents():
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    async def run_once(workspace, command, timeout_s, run=LocalWorkspace.run):
        """Most tests try the same edits on the same files, so they share each run of pytest."""
        before = contents()
        key = command, frozenset(before.items())
        done = commands_run.get(key) or await run(workspace, command, timeout_s)
        if " -m pytest" in command and contents() == before:
            commands_run[key] = done
        return done

    monkeypatch.setattr(LocalWorkspace, "run", run_once)

    def run(
        files,
        task="Make the tests pass.",
        *,
        model="practice",
        view=lambda request: request,
        mode=Mode.BYPASS,
        max_requests=50,
        tools=None,
        person=None,
    ):
        root.mkdir(exist_ok=True)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        before, replies = contents(), []

        def policy(request: Request) -> Reply:
            replies.append(Practice.from_name(model)(view(request)))
            return replies[-1]

        async def to_the_end():
            settings = Settings(root, mode=mode, limits=Limits(max_requests))
            offered = [tool for tool in TOOLS if tools is None or tool.__name__ in tools]
            keyless = KeylessModel(policy, model)
            async with build_agent(settings, model=keyless, tools=offered, person=person) as agent:
                return await agent.run(task)

        finished, after = asyncio.run(to_the_end()), contents()
        assert finished.exit_reason != "error", finished.error
        changed = {name for name in {*before, *after} if before.get(name) != after.get(name)}
        return Run(finished.output, replies, changed)

    run.root = root
    return run


@pytest.fixture
def ages():
    """A bug that the first guess repairs."""
    return {
        "ages.py": "def is_adult(age):\n    return age > 18\n",
        "test_ages.py": "from ages import is_adult\n\n\ndef test_edge():\n"
        "    assert is_adult(18)\n    assert not is_adult(17)\n",
    }


@pytest.fixture
def area():
    """A bug that takes a few guesses."""
    return {
        "area.py": "def area(width, height):\n    return width + height\n",
        "test_area.py": "from area import area\n\n\ndef test_it():\n    assert area(3, 5) == 15\n",
    }


@pytest.fixture
def hopeless():
    """A failure that no small edit repairs."""
    return {
        "greet.py": "def greet(n):\r\n    return [n + 1, n * 2]",
        "test_greet.py": "from greet import greet\n\n\ndef test_it():\n"
        "    assert greet(3) == {'hello': 1}\n    assert greet(4) == {'bye': 2}\n",
    }
