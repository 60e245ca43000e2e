"""A cell's stored outputs as HTML. Only what was displayed as HTML is markup; the rest is text."""

import re
from base64 import b64encode
from html import escape
from typing import Any

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from decode_course.site.prose import MARKDOWN


def output(stored: dict[str, Any]) -> str:
    """The richest form of an output that needs no script."""
    data = {
        kind: "".join(value) for kind, value in stored.get("data", {}).items() if "json" not in kind
    }
    plain = data.get("text/plain", "")
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return str(MARKDOWN.render(data["text/markdown"]))
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            encoded = b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind]
            return f'<img src="data:{kind};base64,{encoded.strip()}" alt="{escape(plain)}">'
    return _terminal(
        plain or "".join(stored.get("text", "")) or "\n".join(stored.get("traceback", ""))
    )


def _terminal(text: str) -> str:
    segments = Text.from_ansi(text.rstrip("\n")).render(Console())
    layout = "columns" if re.search(r"\S   +\S", text) else "lines"  # Columns must not wrap.
    return f'<pre class="printed {layout}">{"".join(map(_coloured, segments))}</pre>'


def _coloured(segment: Segment) -> str:
    """The sixteen named colours become classes, so that each theme has shades that can be read."""
    text, style = escape(segment.text), segment.style
    if style and (colour := style.color) and not colour.is_default:
        if colour.number is not None and colour.number < 16:
            text = f'<span class="ansi-{colour.number % 8}">{text}</span>'
        else:
            text = f'<span style="color:{colour.get_truecolor().hex}">{text}</span>'
    return f"<b>{text}</b>" if style and style.bold else text
