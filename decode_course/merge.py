"""Refresh a learner's notebook from a newer edition, keeping each cell that they wrote."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator

from decode_course.blanks import defined_names
from decode_course.notebook_files import Cell, Notebook, digest, lines, source_of

#: The fingerprint of each cell as it was handed out, by the cell's id.
Prints = dict[str, str]


def fingerprints(notebook: Notebook) -> Prints:
    """What to remember about an edition, to tell later which cells the learner changed."""
    return {cell["id"]: _fingerprint(cell) for cell in notebook["cells"]}


def is_unchanged(mine: Notebook, given: Prints) -> bool:
    """Whether a notebook was at most run. Running the last cell adds an empty one."""
    empty = {digest("code\n"), digest("markdown\n")}
    now, before = map(_fingerprint, mine["cells"]), given.values()
    return [mark for mark in now if mark not in empty] == [m for m in before if m not in empty]


def merge(mine: Notebook, given: Prints, new: Notebook, exercises: set[str]) -> Notebook:
    """The new edition with the learner's cells in it. Run in order, it ends with their answers."""
    homes = _match_cells(mine["cells"], given, new["cells"], exercises)
    fresh = {cell["id"]: cell for cell in new["cells"]}
    slots: dict[str, list[Cell]] = {"": []} | {name: [cell] for name, cell in fresh.items()}
    written = {
        index: cell
        for index, cell in enumerate(mine["cells"])
        if _fingerprint(cell) != given.get(homes.get(index, cell.get("id", "")))
    }
    answered = {name for cell in written.values() for name in _names(cell)}
    own: list[Cell] = []
    last = ""
    for index, cell in enumerate(mine["cells"]):
        last = homes.get(index, last)
        if index in homes and _fingerprint(cell) == _fingerprint(fresh[last]):
            slots[last][0] = cell | {"id": last}  # With its outputs.
        elif index in written:
            own.append(cell := dict(cell))
            if index in homes and exercises.intersection(_names(fresh[last])) <= answered:
                cell["id"], slots[last] = last, []
            slots[last].append(cell)
    cells = _keep_attempt_order([cell for slot in slots.values() for cell in slot], own, exercises)
    cells = _with_unique_ids(list(_without_late_blanks(cells, own, exercises)))
    return new | {"cells": cells, "metadata": mine["metadata"] | new["metadata"]}


def _match_cells(
    mine: list[Cell], given: Prints, new: list[Cell], exercises: set[str]
) -> dict[int, str]:
    """For each of the learner's cells, the id of the new cell that it is a version of."""

    def answers(old: Cell, fresh: Cell) -> bool:
        return bool(exercises.intersection(_names(old), _names(fresh)))

    def has_same_job(old: Cell, fresh: Cell) -> bool:
        is_exercise = not exercises.isdisjoint(_names(old))
        return answers(old, fresh) if is_exercise else old["cell_type"] == fresh["cell_type"]

    # Pasting a cell changes its id and some editors drop ids, so the id is only the first test.
    tests: list[Callable[[Cell, Cell], bool]] = [
        lambda old, fresh: old.get("id") == fresh["id"] and has_same_job(old, fresh),
        lambda old, fresh: _fingerprint(old) in (given.get(fresh["id"]), _fingerprint(fresh)),
        lambda old, fresh: _is_edited(old, given) and _names(old)[:1] == _names(fresh)[:1] != [],
        lambda old, fresh: _is_edited(old, given) and answers(old, fresh),
    ]
    homes: dict[int, str] = {}
    for same in tests:
        for fresh in (cell for cell in new if cell["id"] not in homes.values()):
            free = (i for i, old in enumerate(mine) if i not in homes and same(old, fresh))
            if (index := next(free, None)) is not None:
                homes[index] = fresh["id"]
    return homes


def _keep_attempt_order(cells: list[Cell], own: list[Cell], exercises: set[str]) -> list[Cell]:
    """Of two attempts at an exercise the later one counts, so no move may swap them."""
    attempts = Counter(name for cell in own for name in _names(cell) if name in exercises)
    rivals = [cell for cell in own if any(attempts[name] > 1 for name in _names(cell))]
    in_order = iter(rivals)
    return [next(in_order) if _is_among(cell, rivals) else cell for cell in cells]


def _without_late_blanks(cells: list[Cell], own: list[Cell], exercises: set[str]) -> Iterator[Cell]:
    """Drop blank cells that a split or a move put below their answer, which they would replace."""
    answered: set[str] = set()
    for cell in cells:
        if _is_among(cell, own):
            answered |= exercises.intersection(_names(cell))
            yield cell
        elif answered.isdisjoint(_names(cell)):
            yield cell
        elif rest := _without(answered, source_of(cell)):
            yield cell | {"source": lines(rest)}


def _without(names: set[str], source: str) -> str:
    try:
        statements = ast.parse(source).body
    except SyntaxError:
        return source
    kept = source.split("\n")
    for node in reversed(statements):
        if not names.isdisjoint(defined_names(ast.unparse(node))):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            del kept[first - 1 : node.end_lineno]
    return "\n".join(kept).strip()


def _is_among(cell: Cell, cells: list[Cell]) -> bool:
    return any(cell is each for each in cells)


def _is_edited(cell: Cell, given: Prints) -> bool:
    return _fingerprint(cell) not in given.values()


def _names(cell: Cell) -> list[str]:
    return defined_names(source_of(cell)) if cell["cell_type"] == "code" else []


def _fingerprint(cell: Cell) -> str:
    return digest(f"{cell['cell_type']}\n{source_of(cell).rstrip()}")


def _with_unique_ids(cells: list[Cell]) -> list[Cell]:
    named: dict[str, Cell] = {}
    for cell in cells:
        name = cell.get("id") or f"mine-{_fingerprint(cell)}"
        while name in named:
            name = f"mine-{digest(name)}"
        named[name] = cell | {"id": name}
    return list(named.values())
