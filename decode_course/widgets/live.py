"""A transcript that grows while the agent runs."""

import ipywidgets as w  # type: ignore[import-untyped]

from decode_course.widgets.markup import draw
from decode_course.widgets.rows import Step, rows, steps
from decode_lite.base.events import Event


class LiveTranscript:
    """Only the latest request is redrawn, so an earlier result stays open while it is read."""

    def __init__(self, *, opened: bool = False) -> None:
        self.opened = opened
        self._step: Step = []
        self._pages = w.VBox()
        self.box = w.VBox([self._pages]).add_class("dl-scroll")

    def add(self, event: Event) -> None:
        *done, step = steps([*self._step, event])
        if done or not self._step:
            self._pages.children += (w.HTML().add_class("dl-step"),)
        self._step = step
        self._pages.children[-1].value = draw(rows(step), opened=self.opened)

    def clear(self) -> None:
        pages, self._pages.children, self._step = self._pages.children, (), []
        for page in pages:
            page.close()
