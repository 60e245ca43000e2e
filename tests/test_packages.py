"""The shape of the four packages: their size, their public names and their imports."""

import json
import pickle
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module

import grimp
import jedi
import pytest

from decode_lite import moved
from decode_lite.base.packages import PACKAGES, ROOT

APIS = PACKAGES[:3]


def test_the_agent_is_small():
    sources = (ROOT / "decode_lite").rglob("*.py")
    assert sum(len(path.read_bytes().splitlines()) for path in sources) <= 5_500


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 300


@pytest.mark.parametrize("name", APIS)
def test_every_public_name_loads_and_completes(name):
    package = import_module(name)
    for module in grimp.build_graph(name, cache_dir=None).find_children(name):
        assert module.rpartition(".")[2] not in package.__all__  # It would hide the name.
    assert all(getattr(package, each) is not None for each in package.__all__)
    assert set(package.__all__) <= set(dir(package))
    seen = jedi.Script(f"from {name} import ", project=jedi.Project(ROOT)).complete()
    assert set(package.__all__) <= {completion.name for completion in seen}


def test_a_learner_imports_from_few_modules():
    modules = set()
    for master in (ROOT / "solutions").rglob("*.ipynb"):
        text = "".join(
            "".join(c["source"]) + "\n" for c in json.loads(master.read_bytes())["cells"]
        )
        for home, names in re.findall(r"(?m)^ *from (decode_\S+) import (\([^)]*|.*)", text):
            assert moved.present_path(home) == home
            for name in re.findall(r"\w+", names):
                is_module = (ROOT / home.replace(".", "/") / f"{name}.py").exists()
                modules.add(f"{home}.{name}" if is_module else home)
    assert 3 < len(modules) <= 20, sorted(modules)


@pytest.mark.parametrize("old", moved.MODULES)
def test_an_old_path_is_the_very_same_module(old):
    assert import_module(old) is import_module(moved.present_path(old))
    assert import_module(old).__spec__.name == moved.present_path(old)


def test_an_old_name_is_the_very_same_thing():
    from decode_lite.agent.steering import QueuedInput, Typed
    from decode_lite.agent.stopping import Spent

    assert Typed is QueuedInput and Spent.take is Spent.count_request
    assert pickle.loads(b"cdecode_lite.ralph.loop\nOutcome\n.").__name__ == "LoopResult"


def test_a_path_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("decode_lite.course.absent")
    with pytest.raises(ImportError):
        from decode_lite.agent.steering import Absent  # noqa: F401


def test_an_old_name_works_when_only_a_new_package_was_imported():
    code = "from decode_ops.ralph.loop import Outcome; from decode_course.grading import warm"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
