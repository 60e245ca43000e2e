"""Streams Markdown: a finished block is printed once, and the unfinished block is redrawn."""

from decode_cli.display import Display, markdown_parser
from decode_lite.base.events import Event, Finished, TextDelta
from decode_lite.base.messages import Reply
from decode_lite.base.text import normalise


class StreamingDisplay(Display):
    """A display that does not wait for the whole reply."""

    def __init__(self) -> None:
        super().__init__()
        self.open_block = ""

    def __call__(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self.open_block += event.text
            if "\n" in event.text:
                finished, self.open_block = split_blocks(self.open_block)
                self.say(finished)
        elif isinstance(event, Reply | Finished) and self.open_block:
            rest, self.open_block = self.open_block, ""
            self.say(rest)
            if isinstance(event, Finished):
                super().__call__(event)
        else:
            super().__call__(event)

    def live_lines(self, count: int) -> list[str]:
        """The end of the open block, styled and wrapped for the terminal."""
        if not self.open_block.strip():
            return []
        with self.console.capture() as capture:
            self.console.print(self.prose(self.open_block))
        return capture.get().rstrip("\n").split("\n")[-count:]


def split_blocks(text: str) -> tuple[str, str]:
    """The Markdown blocks that no further text can change, and the rest."""
    lines = normalise(text).split("\n")
    tokens = markdown_parser().parse("\n".join(lines[:-1]))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])
