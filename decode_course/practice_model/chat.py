"""Requests that are not repairs: a few that one tool call answers, and everything else."""

import re
import shlex

from decode_course.practice_model.cues import SKILLS_HEADING, role
from decode_course.practice_model.explore import answer, questions, stems
from decode_course.practice_model.job import GO_ON, Job, sentences, was
from decode_lite.base.messages import Call, Reply

REPAIR = re.compile(
    r"(?ai)\b(fix(es|ing)?|repair|mend|debug|bug(s|gy)?|pass(es|ing)?|fail\w*|broken?|green|wrong"
    r"|(py|unit)?tests?|suite|crash\w*|incorrect|(is|are) red|(not|n.t) work(ing)?|\w+n.t work"
    r"|(make|get) (\w+ ){1,3}work(ing)?|(correct|resolve|solve) (the|this|it))\b|(?-i:Tried: )"
    r"|테스트|고[쳐치]|수정|버그|디버[그깅]|통과|실패|오류|에러"
)
ABOUT = (
    "I am the practice model: a small program, not a language model. I can repair simple bugs in "
    'a Python project that has tests (say "make the tests pass"), and I understand "read FILE", '
    '"list files", "search for TEXT" and "run `COMMAND`". I can also look up '
    '"Where is NAME defined?". To talk to a real language model, '
    "choose one with `--model`."
)
MAX_LINES = 40
PREFERENCE = re.compile(r"(?i)(please )?(always|never|remember( that|:)|from now on)")
RECALL = re.compile(r"(?i)(what|which|do you)\b.*\b(you remember|your notes|I prefer|I t[eo]l[ld])")
NO_PLAN = "I cannot design a change, but a plan would start from these lines. Run the tests after."


def small_talk(job: Job) -> Reply | None:
    """The reply to anything but a repair job."""
    first = job.prompts[0].strip() if job.prompts else ""
    call = _simple_call(job, re.sub(r"(?i)^(please|can you|could you) ", "", first))
    if call is None:
        return _about_notes(job, first) or _load_skill(job, first) or _unless_repair(job, first)
    if call.name not in job.tools:
        return Reply(f"That needs the {call.name} tool, which I have not been given.")
    if not job.steps or was(job.steps[-1][1], "Interrupted"):
        return Reply(f"I'll use {call.name} for that.", [call])
    result = job.steps[-1][1]
    if not result.ok:
        return Reply(f"That did not work. {result.text}")
    lines = result.text.splitlines()
    rest = f"\n\n{len(lines) - MAX_LINES} more lines followed." if len(lines) > MAX_LINES else ""
    shown = "\n".join(lines[:MAX_LINES])
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", shown)), default=0))
    return Reply(f"This is what {call.name} returned:\n\n{fence}\n{shown}\n{fence}{rest}")


def _about_notes(job: Job, first: str) -> Reply | None:
    if RECALL.match(first) or re.match(r"(?i)do you remember\b", first):
        if not job.notes:
            return Reply("I have no notes from earlier sessions.")
        return Reply("My notes say:\n" + "".join(f"\n- {note}" for note in job.notes))
    if first and all(map(PREFERENCE.match, sentences(job.text) or [""])):
        return Reply("I'll offer that for my notes when a chat ends, and heed it once it is there.")
    return None


def _load_skill(job: Job, first: str) -> Reply | None:
    """A skill fits when the task has the words of its name, or two from its description."""
    if job.steps or job.summary or "skill" not in job.tools or first.startswith("Skill "):
        return None
    catalogue = "".join(SKILLS_HEADING.split(job.request.instructions)[1:][-1:]).strip()
    words = {*stems(first)}
    fits = {
        name: len(words & {*stems(about)}) + 2 * (set() < {*stems(name)} <= words)
        for name, about in re.findall(r"(?m)^- ([\w-]+): (.*)", catalogue.partition("\n\n")[0])
    }
    if fits and fits[name := max(fits, key=fits.__getitem__)] >= 2:
        return Reply(f"The {name} skill fits, so I'll load it.", [Call("skill", {"name": name})])
    return None


def _unless_repair(job: Job, first: str) -> Reply | None:
    whole = [" ".join(first.split())[:200]]
    if asked := questions(first):
        return answer(job, asked)
    if job.role == "explore":
        return answer(job, whole)
    if REPAIR.search(job.text):
        return None
    if job.role == "plan":
        return answer(job, whole, NO_PLAN)
    if [call.name for call, _ in job.steps] == ["skill"]:
        skill = job.steps[0][1].text
        return Reply(f"I cannot follow free-form steps, but here they are.\n\n{skill}")
    if {"grep", "read"} <= job.tools.keys() and not {"edit", "write", "bash"} & job.tools.keys():
        return None if job.role == "review" else answer(job, whole)
    reviewing = "edit" not in job.tools and "review" in (job.role, role(first))
    working = job.steps or GO_ON.match(first) or reviewing
    return None if working else Reply(ABOUT)


def _simple_call(job: Job, text: str) -> Call | None:
    if found := re.fullmatch(r"(?i)(?:run|execute):? `([^`]+)`\W*", text):
        return Call("bash", {"command": found[1]})
    if re.fullmatch(r"(?i)run (the )?tests\W*", text):
        return Call("bash", {"command": job.test_command})
    if found := re.fullmatch(
        r"(?i)(?:read|show|open|cat)(?: me)?(?: the file)? `?(\S*[./]\S*?\w)`?[.?!]?", text
    ):
        return Call("read", {"path": found[1]})
    if re.fullmatch(r"(?i)(ls|(list|show|what|which)( \w+){0,2} files( \w+){0,4})\W*", text):
        if "glob" in job.tools:
            return Call("glob", {"pattern": "**/*"})
        return Call("bash", {"command": "ls"})
    if found := re.fullmatch(r"""(?i)(?:search for|grep(?: for)?) [`"']?(.+?)[`"']?[.?]?""", text):
        if "grep" in job.tools:
            return Call("grep", {"pattern": re.escape(found[1])})
        return Call("bash", {"command": f"grep -rnF -e {shlex.quote(found[1])} ."})
    return None
