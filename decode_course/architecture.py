"""The architecture diagram of the agent, as it is at the end of each notebook."""

import argparse
from pathlib import Path
from xml.dom.minidom import Element, parseString

from decode_lite.base.text import read_text, write_atomic


def stage(svg: str, number: int) -> str:
    """`svg` with notebook `number`'s parts highlighted, and later parts as bare outlines."""
    drawing = parseString(svg)
    marked = [g for g in drawing.getElementsByTagName("g") if g.hasAttribute("data-stage")]
    groups = {int(group.getAttribute("data-stage")): group for group in marked}
    if number not in groups:
        raise ValueError(f"The drawing has no stage {number}. Choose from {sorted(groups)}.")
    for at, group in groups.items():
        group.setAttribute("class", "built" if at < number else "new" if at == number else "later")
        if at > number:
            _keep_outlines(group)
    for group in drawing.getElementsByTagName("g"):
        if group.getAttribute("class") == "key-to-come" and number == max(groups):
            group.setAttribute("display", "none")
    news = f" Notebook {number} adds {groups[number].getAttribute('aria-label')}."
    drawing.getElementsByTagName("desc")[0].appendChild(drawing.createTextNode(news))
    return drawing.toxml() + "\n"


def _keep_outlines(group: Element) -> None:
    group.removeAttribute("aria-label")
    for child in list(group.childNodes):
        if child.nodeName != "rect":
            group.removeChild(child)


def main() -> None:
    """Write `architecture-NN.svg` beside the source for each notebook number given."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("numbers", type=int, nargs="+", metavar="NUMBER")
    parser.add_argument("--source", type=Path, default=Path("solutions/figures/architecture.svg"))
    args = parser.parse_args()
    try:
        stages = {number: stage(read_text(args.source), number) for number in args.numbers}
    except OSError as error:
        parser.error(f"{args.source}: {error.strerror}. Name the drawing with --source.")
    except ValueError as error:
        parser.error(str(error))
    for number, svg in stages.items():
        write_atomic(args.source.with_name(f"architecture-{number:02}.svg"), svg)


if __name__ == "__main__":
    main()
