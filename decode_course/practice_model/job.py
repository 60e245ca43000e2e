"""The current job: everything since the last final answer, and what the user asked for."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decode_course.practice_model import cues
from decode_lite.base.messages import Call, Prompt, Reply, Request, Result

PYTEST = "python -m pytest -q --tb=short -p no:cacheprovider -p no:nbval"
FENCE = re.compile(r"^```[^\n]*\n(.*?)^```", re.S | re.M)
COMMAND = re.compile(
    r"`((?:\w+=\S+ )*(?:pytest\b|(?:\S*python[\d.]*|uv|make|sh|bash) |\./)[^`\n]*)`"
)
GO_ON = re.compile(r"\W*(continue|go on|carry on|keep going|try again|resume)\b", re.I)
STOP = re.compile(r"(^|[.,!] )(please |now |ok )*(stop|cancel|abort|give up)\b(?! \w+ing)", re.I)
CHANGE = r"(?:touch|change|edit|modify)"
NAMES = r" (?:(?:the|file|function|in) )*(`?[\w./-]+(?:\(\))?`?(?:(?:,| or| and) \S*[._/`]\S+)*)"
#: In Korean the file comes first: "only X, change" and "X, do not change".
ONLY_KOREAN = re.compile(r"([\w./-]+\.py)`? ?만 (?:수정|변경|고[치쳐]|바[꾸꿔])", re.A)
AVOID_KOREAN = re.compile(
    r"([\w./-]+\.py)\S* (?:파일\S* )?(?:절대 )?(?:수정하|변경하|고치|바꾸|건드리)지 ?[마말]", re.A
)
#: Makes pytest show where a test is stuck, and stop.
WATCHDOG = " -o faulthandler_timeout=3 -o faulthandler_exit_on_timeout=true"
# Lines of a summary.
ANSWERED, STOPPING = "Wait for the next request.", "Undo the edits and stop."
BLURRED = "Part of my record was cut, so an edit of mine may remain: check the diff."


@dataclass(frozen=True)
class Wishes:
    """The files and functions that the person pointed at, confined the work to, or ruled out."""

    look: frozenset[str]
    only: frozenset[str]
    avoid: frozenset[str]


class Job:
    """One request, sorted into prompts and finished steps."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.prompts: list[str] = []
        self.steps: list[tuple[Call, Result]] = []
        #: The latest reply's steps, and each reply's text by the id of its first call.
        self.latest: list[tuple[Call, Result]] = []
        self.said: dict[str, str] = {}
        #: What compaction left of the job's earlier steps.
        self.summary = ""
        #: How many steps had finished when the person last spoke.
        self.last_heard = 0
        self.requests_used = 0
        self.told_to_stop = False
        self._sort_history()
        self.tools = {t.name: t.parameters.get("properties", {}) for t in request.tools}
        self.text = "\n\n".join(self.prompts)
        # Pasted code, test output and lists of old edits are evidence, not orders.
        self.orders = re.sub(r"Tried: .*", "", FENCE.sub("", self.text))

    def _sort_history(self) -> None:
        calls: dict[str, Call] = {}
        answered = interrupted = False
        for message in self.request.history:
            match message:
                case Prompt(text) if cues.is_summary(text):
                    self._resume_from(text)
                    answered = section(text, "Next steps") == ANSWERED
                case Prompt(text):
                    if answered:
                        self.prompts = self.prompts if GO_ON.match(text) else []
                        self.steps, self.latest, self.said, self.summary = [], [], {}, ""
                    if answered or interrupted or GO_ON.match(text):
                        self.requests_used, self.told_to_stop = 0, False
                    first_line = text.strip().partition("\n")[0]
                    if (self.steps or self.summary) and STOP.search(first_line):
                        self.told_to_stop = True
                    self.prompts.append(text)
                    self.last_heard = len(self.steps)
                    answered = interrupted = False
                case Reply():
                    calls = {call.id: call for call in message.calls}
                    answered, interrupted = not calls, False
                    self.requests_used += 1
                    self.latest = []
                    self.said |= {call.id: message.text for call in message.calls[:1]}
                case Result() if message.call_id in calls:
                    self.steps.append((calls[message.call_id], message))
                    self.latest.append(self.steps[-1])
                    interrupted |= was(message, "Interrupted")

    def _resume_from(self, summary: str) -> None:
        """Prompts from before the goal belong to finished jobs. The rules outlast their prompts."""
        goal = section(summary, "Goal")
        starts = [n for n, prompt in enumerate(self.prompts) if prompt.strip().startswith(goal)]
        self.prompts = self.prompts[starts[-1] :] if starts else [goal]
        self.prompts.append(section(summary, "Constraints"))
        self.summary, self.told_to_stop = summary, section(summary, "Next steps") == STOPPING

    @cached_property
    def notes(self) -> list[str]:
        """The bullets of MEMORY.md, as the instructions give them."""
        rest = "".join(cues.NOTES_HEADING.split(self.request.instructions)[1:][-1:])
        return re.findall(r"(?m)^[-*] (.+)", cues.SKILLS_HEADING.split(rest)[0])

    @cached_property
    def role(self) -> str | None:
        """What a model that can read and not edit is for: "plan", "review" or "explore"."""
        if "edit" in self.tools or "read" not in self.tools:
            return None
        return cues.role(cues.own_words(self.request.instructions))

    def call(self, tool: str, **args: Any) -> Call:
        """A call to `tool`, without the optional arguments that its schema lacks."""
        unknown = {"timeout_s", "offset"} - set(self.tools.get(tool, ()))
        return Call(tool, {name: value for name, value in args.items() if name not in unknown})

    @property
    def requests_left(self) -> int:
        """How many replies the run still allows, counting the one being written."""
        for index, text in reversed(list(self.request.reminders.items())):
            if (limit := cues.budget(text)) is not None:
                since = self.request.history[index + 1 :]
                return limit - sum(isinstance(message, Reply) for message in since)
        return (cues.budget(cues.own_words(self.request.instructions)) or 50) - self.requests_used

    @cached_property
    def told(self) -> str:
        """The instructions, and then the harness's reminders."""
        return "\n\n".join([self.request.instructions, *self.request.reminders.values()])

    @property
    def in_plan_mode(self) -> bool:
        said = [cues.own_words(self.request.instructions), *self.request.reminders.values()]
        return cues.in_plan_mode("\n".join(said))

    @cached_property
    def test_command(self) -> str:
        """The one that the task names, else the one in use, a skill's, a note's, or pytest."""
        named = _commands(self.orders)
        timed = [call.args for call, _ in self.steps if {"command", "timeout_s"} <= {*call.args}]
        in_use = [args["command"].removesuffix(WATCHDOG) for args in timed]
        skills = [result.text for call, result in self.steps if call.name == "skill"]
        noted = _commands("\n".join([*skills, *reversed(self.notes)]))
        likely = re.compile("test|check|verify").search
        return str([*filter(likely, named), *named, *in_use, *filter(likely, noted), PYTEST][0])

    @property
    def notes_files(self) -> list[str]:
        """The notes that the task mentions."""
        return sorted(set(re.findall(r"(?i)(?:[\w-]+/)*(?:AGENTS|NOTES)\.md", self.orders)))

    @cached_property
    def wishes(self) -> Wishes:
        """Every "look at X", "only change X" and "do not touch X" so far."""
        only = self._named(rf"(?:only {CHANGE}|{CHANGE} only)")
        avoid = self._named(rf"(?:(?:not|n['’]t|never) {CHANGE}|stop (?:touch|chang|edit)ing)")
        return Wishes(
            look=self._named(r"(?:look (?:at|in)|focus on|bug is in)"),
            only=only.union(ONLY_KOREAN.findall(self.orders)),
            avoid=avoid.union(AVOID_KOREAN.findall(self.orders)),
        )

    def _named(self, verb: str) -> frozenset[str]:
        lists = re.findall(verb + NAMES, "\n".join([self.orders, *self.notes]), re.I)
        words = re.findall(r"[\w./-]+", " ".join(lists))
        return frozenset(word.removeprefix("./").rstrip("./") for word in words) - {"or", "and", ""}


def _commands(text: str) -> list[str]:
    wanted = re.sub(r"(?i)(do not|don't|never) (run|use) `.*?`", "", text)
    return [c for c in COMMAND.findall(wanted) if not re.search(r"\binstall\b|^\S+\.py$", c)]


def sentences(text: str) -> list[str]:
    """The sentences and lines outside code fences, without their bullets or numbers."""
    lines = re.sub(r"(?m)^\s*([-*]|\d+[.)]) ", "", FENCE.sub("", text))
    return [part.strip() for part in re.split(r"(?<=[.?!]) +|\n", lines) if part.strip()]


def section(summary: str, title: str) -> str:
    """The text under one of a summary's headings."""
    return summary.partition(f"## {title}\n")[2].partition("\n\n## ")[0].strip()


def was(result: Result, fate: str) -> bool:
    """Whether the call was "Refused" or "Interrupted"."""
    return not result.ok and result.text.startswith(f"{fate}:")


def is_named(names: frozenset[str], path: str, function: str = "") -> bool:
    """Whether one of the names is this file, a folder above it, or this function or its class."""
    return any(
        f"/{name}/" in f"/{path}/"
        or f"/{path}".endswith(f"/{name}.py")
        or f".{name}." in f".{function}."
        for name in names
    )
