"""Markdown and source code as HTML."""

from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt
from pygments import highlight  # type: ignore[import-untyped]
from pygments.formatters import HtmlFormatter  # type: ignore[import-untyped]
from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
from pygments.util import ClassNotFound  # type: ignore[import-untyped]


def code(source: str, language: str = "python", _attributes: str = "") -> str:
    """A highlighted block. A language that Pygments does not know is plain text."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    coloured = highlight(source, lexer, HtmlFormatter(nowrap=True))
    return f'<pre class="highlight"><code>{coloured}</code></pre>'


MARKDOWN = MarkdownIt("commonmark", {"highlight": code}).enable(["table", "strikethrough"])


@dataclass
class Prose:
    """The Markdown of one page, and the level and words of each heading so far, by its anchor."""

    headings: dict[str, tuple[str, str]] = field(default_factory=dict)

    def render(self, source: str) -> str:
        tokens = MARKDOWN.parse(source)
        for token, inline in pairwise(tokens):
            if token.type == "heading_open":
                words = "".join(child.content for child in inline.children or ())
                anchor = words.replace(" ", "-")  # As in JupyterLab, so one link serves both.
                while anchor in self.headings:
                    anchor += "-"
                token.attrSet("id", anchor)
                self.headings[anchor] = token.tag, words
        return str(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))
