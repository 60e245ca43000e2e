"""What a reader may see of each cell of a master."""

from collections.abc import Iterator
from dataclasses import dataclass

from decode_course import blanks
from decode_course.notebook_files import Notebook, source_of
from decode_course.site.outputs import output
from decode_course.site.prose import Prose, code


@dataclass(frozen=True)
class Shown:
    """One cell, as HTML. An exercise has its stub as `source`, and the outputs of `worked`."""

    is_code: bool
    source: str
    worked: str = ""
    outputs: tuple[str, ...] = ()
    #: This is a lab's first answer, from which on no output is shown.
    ends_outputs: bool = False

    @property
    def opens_with_hints(self) -> bool:
        return self.source.startswith("<details")


def shown_cells(master: Notebook, prose: Prose, *, reveal: bool) -> Iterator[Shown]:
    """Without `reveal`, hide every answer and all later output, which an answer may have made."""
    withheld = False
    for cell in master["cells"]:
        source, is_code = source_of(cell), cell["cell_type"] == "code"
        stub = blanks.blank(source, blanks.CODE if is_code else blanks.MARKDOWN)
        render, is_answer = code if is_code else prose.render, stub != source
        if reveal or not (withheld or is_answer):
            worked = render(blanks.worked(source)) if is_answer else ""
            yield Shown(is_code, render(stub), worked, tuple(map(output, cell.get("outputs", ()))))
        else:
            yield Shown(is_code, render(stub), ends_outputs=not withheld)
            withheld = True
