"""Every released module path and name that has changed, and the import hook that keeps them."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

#: A row covers the modules below it too, and rows apply one after another.
MODULES = {
    "decode_lite.agent.relay": "decode_lite.agent.loop",
    "decode_lite.base.git": "decode_ops.git",
    "decode_lite.base.jobs": "decode_ops.jobs",
    "decode_lite.base.redaction": "decode_ops.redaction",
    "decode_lite.cli": "decode_cli",
    "decode_lite.context.shrinking": "decode_lite.context.compaction",
    "decode_lite.course": "decode_course",
    "decode_lite.evals": "decode_ops.evals",
    "decode_lite.headless": "decode_ops.headless",
    "decode_lite.models.manual": "decode_lite.models.keyless",
    "decode_lite.models.practice": "decode_course.practice_model",
    "decode_lite.ralph": "decode_ops.ralph",
    "decode_lite.replay": "decode_ops.replay",
    "decode_lite.sandbox.container": "decode_ops.sandboxes.container",
    "decode_lite.sandbox.handback": "decode_ops.headless.handback",
    "decode_lite.sandbox.mirror": "decode_ops.sandboxes.mirror",
    "decode_lite.sandbox.modal": "decode_ops.sandboxes.modal",
    "decode_lite.tools.lsp_link": "decode_lite.tools.json_rpc",
    "decode_lite.traces": "decode_ops.traces",
    "decode_ops.headless.timetable": "decode_ops.headless.cron",
    "decode_ops.ralph.briefing": "decode_ops.ralph.prompts",
    "decode_ops.traces.places": "decode_ops.traces.agent_folders",
    "decode_course.attempts": "decode_course.escape_attempts",
    "decode_course.exercises.lab05.defeats": "decode_course.exercises.lab05.round_judge",
    "decode_course.exercises.lab05.heats": "decode_course.exercises.lab05.round_groups",
    "decode_course.exercises.lab05.playing": "decode_course.exercises.lab05.round_probe",
    "decode_course.front_door": "decode_course.webhook_demo",
    "decode_course.grading.inside": "decode_course.grading.probe_runner",
    "decode_course.grading.warm": "decode_course.grading.fork_server",
    "decode_course.practice_model.hindsight": "decode_course.practice_model.turn_judge",
    "decode_course.practice_model.honesty": "decode_course.practice_model.claim_judge",
    "decode_course.practice_model.recap": "decode_course.practice_model.summaries",
    "decode_course.staging": "decode_course.notebook_agents",
}
#: By a module's present path: each old name and its new one. `other:name` is in another module.
NAMES = {
    "decode_lite.agent.loop": {"Agent.become": "set_persona", "Agent.spent": "usage"},
    "decode_lite.agent.parts": {"watched": "validated"},
    "decode_lite.agent.steering": {"Typed": "QueuedInput"},
    "decode_lite.agent.stopping": {"Spent": "Usage", "Usage.take": "count_request"},
    "decode_lite.agent.toolbox": {"Toolbox.equip": "set_persona", "Toolbox.fault_in": "error_in"},
    "decode_lite.base.events": {"aside": "status_line"},
    "decode_lite.permissions.gate": {"Gate.rule_on": "check"},
    "decode_lite.tools.json_rpc": {"Link": "JsonRpcClient"},
    "decode_ops.evals.regression": {"Outcome": "CaseRun"},
    "decode_ops.evals.regression.scenario": {"Outcome": "CaseRun"},
    "decode_ops.headless.job": {"contained": "run_catching_errors"},
    "decode_ops.headless.locks": {"turn_in": "wait_for_lock"},
    "decode_ops.headless.remote": {"rescued": "save_unpushed_work"},
    "decode_ops.ralph.loop": {"Outcome": "LoopResult"},
    "decode_ops.replay.recorder": {"Recorder.camera": "snapshotter", "Recorder.hear": "on_event"},
    "decode_ops.replay.snapshots": {"Camera": "Snapshotter"},
    "decode_ops.replay.staging": {"mover": "path_rewriter"},
    "decode_ops.traces.briefing": {"below": "path_range", "consult": "query_database"},
    "decode_ops.traces.hook": {"news": "unsent_items"},
    "decode_ops.traces.lessons": {"decide": "set_status"},
    "decode_cli.run": {"in_a_line": "summary_line"},
    "decode_course.checks.verdict": {"our_fault": "error_verdict"},
    "decode_course.exercises.lab05.round_groups": {"heat": "round_group"},
    "decode_course.grading.marking": {"Outcome": "MarkedSubmission"},
    "decode_course.install": {"Outcome": "FileStatus"},
    "decode_course.trials": {"Outcome": "TrialResult"},
}


def present_path(dotted: str) -> str:
    """Where a module, or a name inside one, is now."""
    for old, new in MODULES.items():
        if f"{dotted}.".startswith(f"{old}."):
            dotted = new + dotted.removeprefix(old)
    module, _, name = dotted.rpartition(".")
    other, _, new = NAMES.get(module, {}).get(name, "").rpartition(":")
    return f"{other or module}.{new}" if new else dotted


class MovedFinder:
    """An old path gives the very module that the new one gives, with its old names added."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith("decode_") and (new := present_path(name)) != name:
            from importlib.util import find_spec

            real = find_spec(new)
            return real and ModuleSpec(name, _Alias(real), origin=real.origin)  # type: ignore[arg-type]
        if name in NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _WithOldNames(spec.loader)  # type: ignore[assignment]
            return spec
        return None


class _Alias:
    def __init__(self, real: Any) -> None:
        self.real = real

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.real.name)

    def get_code(self, name: str) -> Any:  # For `python -m`.
        return self.real.loader.get_code(self.real.name)


class _WithOldNames:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        names = NAMES[module.__name__]

        def renamed(name: str) -> Any:
            if name not in names:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            other, _, new = names[name].rpartition(":")
            return getattr(import_module(other) if other else module, new)

        vars(module)["__getattr__"] = renamed
        for old, new in names.items():
            if "." in old:
                _add_member(getattr(module, old.partition(".")[0]), old.partition(".")[2], new)


def _add_member(owner: type, old: str, new: str) -> None:
    forward = property(lambda it: getattr(it, new), lambda it, value: setattr(it, new, value))
    setattr(owner, old, vars(owner).get(new, forward))
