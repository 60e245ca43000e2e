"""The README, the manual and the notebooks' shell blocks, read as GitHub reads them."""

import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
SHELLS = {"sh", "bash", "shell", "console", "zsh"}
#: A block in one of these is shown and not run. Any other language is a mistake.
DATA = {"", "text", "json", "yaml", "toml", "markdown"}
_FILE_NAME = re.compile(r"(?:# |<!-- )([\w./-]+\.\w+)(?: -->)?\n")


@dataclass(frozen=True)
class Block:
    """A fenced block. If its first line is a comment that names a file, `text` is the rest."""

    language: str
    text: str
    file: str | None

    @property
    def commands(self):
        """Each command of a shell block, with the exit code that its comment promises."""
        if self.language not in SHELLS:
            return []
        lines = (line.strip() for line in re.sub(r"\s*\\\n\s*", " ", self.text).splitlines())
        split = (re.fullmatch(r"(.*?)(?:\s+# (?:exits (\d+))?.*)?", line) for line in lines)
        return [(m[1], int(m[2] or 0)) for m in split if m[1] and not m[1].startswith("#")]


class Page:
    def __init__(self, path, text=None):
        self.path, self.text = path, path.read_text(encoding="utf-8") if text is None else text
        self._tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    @property
    def blocks(self):
        found = []
        for token in self._tokens:
            if token.type in ("fence", "code_block"):
                named = None if token.info in SHELLS else _FILE_NAME.match(token.content)
                text = token.content[named.end() if named else 0 :]
                found.append(Block(token.info, text, named and named[1]))
        return found

    @property
    def commands(self):
        return [command for block in self.blocks for command, _ in block.commands]

    @property
    def snippets(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        targets = (token.attrs.get("href") or token.attrs.get("src") for token in self._inline)
        return [target for target in targets if target]

    @property
    def anchors(self):
        found = []
        for opening, title in zip(self._tokens, self._tokens[1:], strict=False):
            if opening.type == "heading_open":
                words = "".join(child.content for child in title.children).lower()
                slug = re.sub(r"[^\w -]", "", words).replace(" ", "-")
                found.append(slug)
        return {s + (f"-{n}" if n else "") for s in found for n in range(found.count(s))}


def _typed_at_a_terminal(path):
    cells = nbformat.read(path, 4).cells
    prose = Page(path, "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))
    return Page(path, "".join(f"```sh\n{b.text}```\n" for b in prose.blocks if b.commands))


NOTEBOOKS = {path.name: _typed_at_a_terminal(path) for path in ROOT.glob("notebooks/*.ipynb")}
PAGES = {path.name: Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
