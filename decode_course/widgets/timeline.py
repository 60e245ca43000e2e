"""Subagents on a timeline. Time is counted in requests, so the picture never depends on a clock."""

from collections.abc import Iterable, Sequence

import ipywidgets as w  # type: ignore[import-untyped]

from decode_course.widgets.controls import bar, frame, keys, present
from decode_course.widgets.markup import escape, gist
from decode_course.widgets.transcript import publish
from decode_lite.base.events import Event, FromChild, Requested
from decode_lite.base.messages import Prompt, Reply
from decode_lite.tools.explore import AT_ONCE

#: A child's question, and a word for each of its requests.
Lane = tuple[str, list[str]]

NO_CHILDREN = "No subagent ran, so there is nothing to draw."


def timeline(events: Iterable[Event], at_once: int = AT_ONCE) -> None:
    """Display the children of a run's latest `explore`, with a slider for how many run at once."""
    if not (lanes := lanes_in(events)):
        publish(NO_CHILDREN, NO_CHILDREN)
        return
    at_once = max(1, min(at_once, len(lanes)))
    still = keys(f"At once: {at_once}") + _html(lanes, at_once)
    present(panel(lanes, at_once), still, _plain(lanes, at_once), "timeline")


def lanes_in(events: Iterable[Event]) -> list[Lane]:
    """What each child of the latest `explore` did, in the order of the questions."""
    calls: list[dict[int, Lane]] = [{}]
    for event in events:
        if not isinstance(event, FromChild):
            calls += [{}] * bool(calls[-1])
            continue
        match event.event:
            case Prompt(text):
                calls[-1].setdefault(event.number, (text, []))
            case Requested():
                calls[-1][event.number][1].append("no reply")
            case Reply(calls=made):
                tools = dict.fromkeys(call.name for call in made)
                calls[-1][event.number][1][-1] = "+".join(tools) or "report"
    latest = next(filter(None, reversed(calls)), {})
    return [latest[number] for number in sorted(latest)]


def starts(lanes: Sequence[Lane], at_once: int) -> list[int]:
    """The tick at which each subagent starts, if it takes the first free slot."""
    free_at, found = [0] * at_once, []
    for _, requests in lanes:
        free_at.sort()
        found.append(free_at[0])
        free_at[0] += len(requests)
    return found


def panel(lanes: Sequence[Lane], at_once: int) -> w.VBox:
    """The slider, and the picture that follows it."""
    slider = w.IntSlider(at_once, min=1, max=len(lanes), description="At once")
    picture = w.HTML(_html(lanes, at_once))
    slider.observe(lambda change: setattr(picture, "value", _html(lanes, change.new)), "value")
    return frame(bar(slider), picture, sheets=["timeline"])


def _caption(lanes: Sequence[Lane], at_once: int) -> str:
    sizes = [len(requests) for _, requests in lanes]
    end = max(map(sum, zip(starts(lanes, at_once), sizes, strict=True)))
    return f"{at_once} at once: {sum(sizes)} requests, and the parent waits {end} ticks."


def _html(lanes: Sequence[Lane], at_once: int) -> str:
    # The scale is that of one at a time, so that the picture shortens as the slider moves.
    tick = 100 / max(1, sum(len(requests) for _, requests in lanes))
    rows = []
    for (question, requests), start in zip(lanes, starts(lanes, at_once), strict=True):
        boxes = [("queued", start, "waiting")] * bool(start)
        boxes += [("report" if word == "report" else "request", 1, word) for word in requests]
        drawn = " ".join(
            f'<span class="dl-{kind}" style="width:{ticks * tick:.2f}%">{escape(word)}</span>'
            for kind, ticks, word in boxes
        )
        rows.append(f'<small>{escape(gist(question))}</small><div class="dl-lane">{drawn}</div>')
    return f"{''.join(rows)}<p><b>{_caption(lanes, at_once)}</b></p>"


def _plain(lanes: Sequence[Lane], at_once: int) -> str:
    rows = [
        f"from tick {start}: {', '.join(requests)} · {gist(question)}"
        for (question, requests), start in zip(lanes, starts(lanes, at_once), strict=True)
    ]
    return "\n".join([*rows, _caption(lanes, at_once)])
