"""Questions about code: search, read the best few files, and quote what was seen."""

import re
from collections import Counter, defaultdict

from decode_course.practice_model.job import Job, sentences
from decode_course.practice_model.project import is_test
from decode_lite.base.messages import Call, Reply

QUESTION = re.compile(r"(?i)(where|how|what|which|who|when|why|explain|describe)\b(?!.*\byou\b)")
TROUBLE = re.compile(
    r"(?i)\b(fix|repair|debug|bugs?|wrong|broken)\b|(tests?|suite) (\w+ )?(fail|pass|red\b|green)"
)
NAME = re.compile(r"`([\w.]+)(?:\(\))?`|\b(\w+_\w+|[A-Za-z][a-z]+[A-Z]\w*|\w+(?= defined))\b")
FILLER = re.compile(
    r"(?i)wh(ere|at|ich|o|en|y)|how|explain|describe|the[mny]?|and|are|does|for|from|with|th(is|at)"
    r"|its|into|can|has|get|use[sd]?|calls?|defined|code|works?|happens?|made?|makes?|please|not"
)
#: One question's answer. It is said as soon as it is known, since results may become stubs.
FINDING = re.compile(r"(?m)^### .*(?:\n- .*)+")
DEFINES = r"^\s*(?:async )?(?:def|class|function|func|fn) "
MAX_FILES, MAX_QUOTES, MAX_CHILDREN = 3, 6, 6
#: Lines of text by path and number.
Seen = dict[tuple[str, int], str]


def questions(prompt: str) -> list[str]:
    """The questions about code in a prompt that asks for no repair."""
    return [] if TROUBLE.search(prompt) else [s for s in sentences(prompt) if QUESTION.match(s)]


def stems(text: str) -> list[str]:
    """The words that carry meaning, cut short so that `compaction` finds `compacted`."""
    words = [w for w in re.findall(r"[^\W_]{3,}", text.lower()) if not FILLER.fullmatch(w)]
    return list(dict.fromkeys(re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", w)[:6] for w in words))


def answer(job: Job, asked: list[str], preface: str = "") -> Reply:
    """Delegate several questions if there is a tool for it, or else take them one at a time."""
    used = {call.name for call, _ in job.latest}
    if "explore" in used and all(result.ok for _, result in job.latest):
        return Reply("\n\n".join(["The subagents report:", *(r.text for _, r in job.latest)]))
    if "explore" in job.tools and len(asked) > 1 and not job.steps and job.requests_left > 4:
        groups = [asked[n : n + MAX_CHILDREN] for n in range(0, len(asked), MAX_CHILDREN)]
        calls = [Call("explore", {"prompts": group}) for group in groups]
        return Reply("I'll give each question to a subagent.", calls)
    if not {"grep", "read"} <= job.tools.keys():
        return Reply("That needs the grep and read tools, which I have not been given.")
    found = FINDING.findall("\n\n".join([job.summary, *job.said.values()]))
    news = []
    if used & {"grep", "read"} and len(found) < len(asked):
        question, seen = asked[len(found)], _seen(job)
        if "grep" in used and job.requests_left > 1 and (reads := _reads(question, seen)):
            best = [f"{p}:{n}: {seen[p, n][:120]}" for p, n in _ranked(question, seen)[:MAX_QUOTES]]
            return Reply("\n".join(["I'll read around the best of these matches.", *best]), reads)
        news = [_finding(question, seen)]
    if (left := asked[len(found + news) :]) and job.requests_left > 1 and not job.told_to_stop:
        searches = [Call("grep", {"pattern": pattern}) for pattern in _patterns(left[0])]
        return Reply("\n\n".join([*news, f"I'll search for {_listed(left[0])}."]), searches)
    missed = [f"I stopped before I could look into: {question}" for question in left]
    # A heading tells several answers apart. On its own it would only repeat the question.
    told = [each.partition("\n")[2] if len(asked) == 1 else each for each in found + news]
    return Reply("\n\n".join([preface, *told, *missed]).strip())


def _names(question: str) -> list[str]:
    names = [(a or b).split(".")[-1] for a, b in NAME.findall(question)]
    return [name for name in names if name and not FILLER.fullmatch(name)]


def _listed(question: str) -> str:
    return ", ".join(f"`{word}`" for word in _names(question) or stems(question)) or "nothing"


def _patterns(question: str) -> list[str]:
    if names := _names(question):
        return [rf"\b({'|'.join(names)})\b"]
    word = f"({'|'.join(stems(question)) or '(?!)'})"
    together = rf"\b{word}.*\b{word}" if len(stems(question)) > 1 else rf"\b{word}"
    return [rf"(?i){DEFINES}\w*{word}", f"(?i)^(?=.{{,200}}$).*{together}"]


def _seen(job: Job) -> Seen:
    """What the latest search, and the reads after it, showed."""
    seen: Seen = {}
    for call, result in job.steps:
        seen = {} if call.name == "grep" and call.id in job.said else seen
        listed = result.text if call.name == "grep" else job.said.get(call.id, "")
        hits = re.findall(r"(?m)^(.+?):(\d+): (.*)", listed)
        seen |= {(path, int(number)): text for path, number, text in hits}
        if call.name == "read":
            rows = re.findall(r"(?m)^ *(\d+)\t(.*)", result.text)
            seen |= {(call.args["path"], int(number)): text for number, text in rows}
    return seen


def _ranked(question: str, seen: Seen) -> list[tuple[str, int]]:
    """The lines that match, best first: definitions, rare words, and code before tests or prose."""
    names, scores = _names(question), defaultdict[tuple[str, int], float](float)
    words = [rf"\b{n}\b" for n in names] or [rf"(?i)(?<![a-z]){s}" for s in stems(question)]
    for word in words:
        hits = [place for place, text in seen.items() if re.search(word, text)]
        for path, number in hits:
            text = seen[path, number]
            defines = re.search(word, "".join(re.findall(rf"{DEFINES}\w+|^\w+ =", text)))
            weight = 4 if defines else 0.3 if re.match(r"\s*(from|import) ", text) else 1
            weight *= 0.2 if is_test(path, "") or path.endswith((".md", ".json", ".ipynb")) else 1
            scores[path, number] += weight / len(hits) ** 0.3
    # A second line from one file, or about the same words, tells less than the first.
    repeats = Counter[str]()
    for place in sorted(scores, key=lambda place: -scores[place]):
        topic = str([word for word in words if re.search(word, seen[place])])
        scores[place] /= 1 + repeats[place[0]] + (0 if names else repeats[topic])
        repeats.update([place[0], topic])
    return sorted(scores, key=lambda place: -scores[place])


def _reads(question: str, seen: Seen) -> list[Call]:
    best: dict[str, int] = {}
    for path, number in _ranked(question, seen):
        best.setdefault(path, 1 if number < 150 else number - 20)
    return [Call("read", {"path": p, "offset": n}) for p, n in best.items()][:MAX_FILES]


def _finding(question: str, seen: Seen) -> str:
    ranked, lines = _ranked(question, seen), []
    for path, number in ranked[:MAX_QUOTES]:
        text, below = seen[path, number], seen.get((path, number + 1), "").strip()
        about = " " + below.strip('"') if re.match(DEFINES, text) and below[:3] == '"""' else ""
        lines.append(f"- {path}:{number}: `{text.strip()[:120]}`{about}")
    if len(ranked) > MAX_QUOTES:
        lines.append(f"- I saw {len(ranked) - MAX_QUOTES} more matching lines.")
    lines = lines or [f"- I saw no line with {_listed(question)}."]
    return "\n".join([f"### {question}", *lines])
