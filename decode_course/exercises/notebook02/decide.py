"""Exercise: the gate's decision."""

from itertools import product
from random import Random
from typing import Any

from decode_course.checks.exercise import Case, Exercise
from decode_lite.base.messages import Call
from decode_lite.base.settings import Mode
from decode_lite.permissions import Decision, Rules


def cases(rng: Random) -> list[Case]:
    path, command = f"part{rng.randrange(100)}.py", rng.choice(["make", "ls", "pytest"])
    calls = [
        *((name, {"path": path}) for name in ("read", "grep", "edit", "write")),
        ("bash", {"command": command}),
        ("web_fetch", {"url": "https://example.invalid"}),
    ]
    return [
        {"name": name, "args": args, "mode": mode.value}
        | {"allow": [name if allowed else "glob"], "deny": [name if denied else "lsp"]}
        for denied, allowed, mode, (name, args) in product((0, 1), (0, 1), Mode, calls)
    ]


def show(case: Case) -> str:
    return (
        f"Call({case['name']!r}, {case['args']}) in {case['mode']} mode, "
        f"with Rules(allow={case['allow']}, deny={case['deny']})"
    )


def probe(decide: Any, case: Case) -> Any:
    rules = Rules(case["allow"], case["deny"])
    decision = decide(Call(case["name"], case["args"]), rules, Mode(case["mode"]))
    return f"Decision.{Decision(decision).name}" if decision in list(Decision) else repr(decision)


def judge(case: Case, seen: Any) -> str | None:
    tool, mode = case["name"], case["mode"]
    reads, edits = tool in ("read", "grep"), tool in ("edit", "write")
    ladder = [
        (
            tool in case["deny"],
            "DENY",
            "A deny rule comes first, for reads and in bypass mode too.",
        ),
        (
            reads,
            "ALLOW",
            "Reading is free in every mode, plan too. `is_read_only` knows each read.",
        ),
        (mode == "plan", "DENY", "Plan mode only reads, whatever an allow rule says."),
        (tool in case["allow"], "ALLOW", "An allow rule is the person's yes, given in advance."),
        (mode == "bypass", "ALLOW", "Bypass mode runs whatever no rule denies."),
        (mode == "edit" and edits, "ALLOW", "Edit mode lets file changes through."),
        (mode == "edit", "ASK", "Edit mode covers file changes only. Anything else still asks."),
        (True, "ASK", "When nothing has settled it, the person decides."),
    ]
    expected, idea = next((f"Decision.{name}", idea) for holds, name, idea in ladder if holds)
    if seen == expected:
        return None
    if seen == "Decision.DENY" and mode != "plan":
        idea = "No deny rule fits this call. Ask `rules.denies(call)`."
    return f"For {show(case)},\nyou returned {seen}; expected {expected}.\n{idea}"


EXERCISE = Exercise(
    "decide", "The gate", "def decide(call, rules, mode)", cases, probe, judge, show
)
