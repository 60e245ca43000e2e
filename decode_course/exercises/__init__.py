"""The course's table of contents, and the check behind each exercise."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from decode_course.checks.exercise import Exercise


@dataclass(frozen=True)
class Unit:
    """A notebook or a lab. Each exercise is the module of its name in the unit's package."""

    id: str
    title: str
    path: str
    minutes: int
    names: tuple[str, ...]
    #: The answer is a folder of files, and the exercises are the package's `rubric.RUBRIC`.
    is_folder: bool = False
    #: Items that are reported but carry no marks. They are not among `names` or `exercises`.
    stretch: tuple[str, ...] = ()

    @property
    def is_lab(self) -> bool:
        return self.id.startswith("lab-")

    @property
    def exercises(self) -> "tuple[Exercise, ...]":
        return tuple(map(self.exercise, self.names))

    def exercise(self, name: str) -> "Exercise":
        package = self.id.replace("-", "") if self.is_lab else f"notebook{self.id}"
        module = import_module(
            f"{__name__}.{package}.{'rubric' if self.is_folder else name.lower()}"
        )
        exercise: Exercise = module.RUBRIC[name] if self.is_folder else module.EXERCISE
        return exercise


#: In the order in which a learner takes them.
UNITS = {
    unit.id: unit
    for unit in (
        Unit(
            "01",
            "The loop",
            "notebooks/01-the-loop.ipynb",
            70,
            ("describe", "dispatch", "agent_loop", "stop_reason", "tokens_sent"),
        ),
        Unit(
            "02",
            "Tools and permission",
            "notebooks/02-tools-and-permission.ipynb",
            80,
            ("replace_once", "cap_output", "decide", "allows_line", "due_now"),
        ),
        Unit(
            "lab-01",
            "Prompt, loop and verifier",
            "labs/lab-01/lab-01.ipynb",
            60,
            ("PROMPT", "verify", "ralph"),
        ),
        Unit(
            "03",
            "The sandbox",
            "notebooks/03-the-sandbox.ipynb",
            80,
            ("confine", "run_bounded", "bwrap_command", "hand_back"),
        ),
        Unit(
            "lab-02",
            "Checkpoints and rollback",
            "labs/lab-02/lab-02.ipynb",
            75,
            ("checkpoint", "roll_back", "is_progress", "ratchet"),
        ),
        Unit(
            "04",
            "Memory and compaction",
            "notebooks/04-memory-and-compaction.ipynb",
            85,
            ("stub_old", "find_cut", "rebuild_history", "trim_memory", "skill_catalogue"),
        ),
        Unit(
            "lab-03",
            "Backpressure",
            "labs/lab-03/lab-03.ipynb",
            80,
            ("backoff", "fingerprint", "stuck", "over_budget", "update_notes"),
        ),
        Unit(
            "05",
            "Personas and Explore",
            "notebooks/05-personas-and-explore.ipynb",
            85,
            ("visible_tools", "fan_out", "child_loop", "fold_reports", "bad_citations"),
        ),
        Unit(
            "06",
            "Headless and Ralph",
            "notebooks/06-headless-and-ralph.ipynb",
            85,
            ("exit_status", "admit", "unproven", "as_they_stood", "wary_loop"),
        ),
        Unit(
            "lab-04",
            "The Ralph loop as a shell harness",
            "labs/lab-04/lab-04.ipynb",
            120,
            (
                *("prompt_file", "harness_stops", "harness_limit", "harness_rollback"),
                *("harness_notes", "harness_waits", "check_progress", "run_log", "notes_file"),
                *("repaired_calculator", "readme_file"),
            ),
            is_folder=True,
            stretch=(
                *("exponential_wait", "exact_count", "false_done", "untracked_junk"),
                *("agent_crash", "fast_fibonacci"),
            ),
        ),
        Unit(
            "07",
            "Evals",
            "notebooks/07-evals.ipynb",
            85,
            ("MY_TASK", "HOLE", "pass_scores", "p_value", "plan_verdict"),
        ),
        Unit(
            "08",
            "Replays and lessons",
            "notebooks/08-replays-and-lessons.ipynb",
            80,
            ("first_divergence", "undone_edit", "rank_lessons", "brief"),
        ),
        Unit(
            "lab-05",
            "A harness that cannot be fooled",
            "labs/lab-05/lab-05.ipynb",
            120,
            (
                *("run_in_copy", "candidate_from", "rule_on"),
                *("against_cheats", "against_wreckers", "against_stallers"),
            ),
        ),
    )
}


def find(name: str) -> "tuple[Unit, Exercise]":
    """The exercise whose answer has this name, and its unit. Raises `KeyError` if none does."""
    for unit in UNITS.values():
        if name in unit.names + unit.stretch:
            return unit, unit.exercise(name)
    raise KeyError(name)
