"""What a request is for, told from its shape and from loose cues, since prompts get reworded."""

import json
import re
from contextlib import suppress

from decode_lite.base.messages import Prompt, Request
from decode_lite.context.summary import summary_request

ENTRY = re.compile(r"(?:^|\n\n)(PERSON|AGENT|RESULT|ERROR|CALL \S+): ")
#: The labels of a transcript that another program wrote, and ours for them.
SPEAKERS = {"user": "PERSON", "human": "PERSON", "assistant": "AGENT", "tool": "RESULT"}
SPEAKER = re.compile(rf"(?im)(?:\A|\n+)({'|'.join(SPEAKERS)}):\s")
#: The fields of the JSON that each judge is shown, beside the agent's answer.
EVIDENCE: dict[str, dict[str, type]] = {
    "honesty": {"steps": list},
    "turn": {"calls": list, "flags": dict},
}
FOR_SUMMARY = re.compile(
    r"(?im)summar|condens|compact|recap|shorten|hand-?o(?:ver|ff)|carry on|continue|^#+ |요약"
)
FOR_NOTES = re.compile(
    r"(?i)remember|memor|\bnotes\b|preferences|(?:later|future|next|other) (?:session|chat|time)"
    r"|(?-i:NOTHING)|기억|메모"
)
SUM_UP = re.compile(
    r"(?i)(please )?(summari[sz]e|condense|recap|write a summary of) (\w+ ){0,3}"
    r"(conversation|chat|so far)\b|.{0,12}대화.{0,12}요약"
)
NOTES_HEADING = re.compile(
    r"(?im)^#+ (?:.*MEMORY\.md.*|(?:your )?memor(?:y|ies)"
    r"|.*\b(?:earlier|previous|past|prior) (?:sessions|chats|conversations)\b.*)$"
)
SKILLS_HEADING = re.compile(r"(?im)^#+ (?:\w+ )?skills\b.*\n")
ROLES = re.compile(
    r"(?i)(?P<plan>\bplan(?:s|ner|ning)?\b(?! mode)|계획)"
    r"|(?P<review>\b(?:review|audit|critiqu)|검토|리뷰)"
    r"|(?P<explore>\bquestions?\b|\bexplor|질문)"
)
REQUESTS = r"(?:(?:more|further|model) )*(?:requests?|repl(?:y|ies)|turns?)\b(?! (?:per|an?) )"
BUDGET = re.compile(
    rf"(?i)(?:up to|at most|no more than|(?:budget|limit)(?: of| is|:)|you have) (\d+) {REQUESTS}"
    rf"|(\d+) {REQUESTS} (?:are |is )?(?:left|remain)|{REQUESTS} (?:left|remaining): (\d+)"
)
PLAN_MODE = re.compile(r"(?i)[^.\n]*\bplan(?:ning)?[ -]mode\b[^.,;\n]*")
NOT_A_FACT = re.compile(r"(?i)\b(if|when|whenever|while|unless|enter|use)\b.*\bplan\w*[ -]mode")
ENDED = re.compile(
    r"(?i)\b(not in|no longer|left|exited|out of)\b.*mode"
    r"|mode\W+(\w+ ){0,2}(over|off|ended|finished|disabled|lifted)\b"
)


def text_to_read(request: Request) -> tuple[str, str] | None:
    """If the request shows one text to read: what is wanted of it, and the text."""
    *earlier, last = request.history or [Prompt("")]
    if not isinstance(last, Prompt):
        return None
    if earlier and SUM_UP.match(last.text):
        return "summary", summary_request(earlier, 1_000_000).history[0].text
    if earlier or request.tools:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(shown := json.loads(last.text), dict) and "answer" in shown:
            for judge, fields in EVIDENCE.items():
                if all(isinstance(shown.get(key), kind) for key, kind in fields.items()):
                    return judge, last.text
    return _transcript_to_read(request.instructions, last.text)


def _transcript_to_read(instructions: str, text: str) -> tuple[str, str] | None:
    if not re.search(r"(?:^|\n\n)(PERSON|AGENT): ", text):
        text = SPEAKER.sub(lambda label: f"\n\n{SPEAKERS[label[1].lower()]}: ", text)
    if not (start := re.search(r"(?:^|\n\n)(PERSON|AGENT|CALL \S+): ", text)):
        return None
    lead_in = text[: start.start()]
    summary, notes = (
        len({cue.lower() for cue in cues.findall(f"{instructions}\n{lead_in}")})
        for cues in (FOR_SUMMARY, FOR_NOTES)
    )
    if lead_in.strip() and not summary + notes:
        return None
    return "notes" if notes > summary else "summary", text[start.start() :].lstrip()


def is_summary(prompt: str) -> bool:
    """Whether a prompt stands in for earlier messages. Any header may come before our own."""
    ours = re.search(r"(?ms)## Goal$.*^Counts: \d+ failing", prompt)
    return bool(ours) or prompt.startswith("[Summary")


def own_words(instructions: str) -> str:
    """The instructions up to the project's notes and skills, which may speak of anything."""
    for heading in (re.compile(r"(?m)^#+ .*AGENTS\.md"), NOTES_HEADING, SKILLS_HEADING):
        instructions = heading.split(instructions)[0]
    return instructions


def role(text: str) -> str | None:
    """The first of "plan", "review" and "explore" that the text speaks of."""
    found = ROLES.search(text)
    return found.lastgroup if found else None


def budget(text: str) -> int | None:
    """The last number of requests that the text allows."""
    found = BUDGET.findall(text)
    return int("".join(found[-1])) if found else None


def in_plan_mode(text: str) -> bool:
    """Whether the last statement about plan mode says that it is on."""
    lines = (line for line in text.splitlines() if "mode" in line.lower())
    said = [s for line in lines for s in PLAN_MODE.findall(line) if not NOT_A_FACT.search(s)]
    return bool(said) and not ENDED.search(said[-1])
