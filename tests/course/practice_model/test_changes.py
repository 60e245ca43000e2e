import random

from decode_course.practice_model.changes import Change, to_change, to_edit


def test_every_edit_and_its_undo_match_once_even_among_repeated_lines():
    rng, pool = random.Random(1), ["x = 1", "x = 10", "    x = 1", "y = x", ""]
    for _ in range(2000):
        lines = ["def f():", *rng.choices(pool, k=8), "end"]
        text, number = "\n".join(lines), rng.randrange(2, 10)
        before = lines[number - 1]
        after = rng.choice([*pool[:4], f"if x:\n    return\n{before}"])
        if not before or after == before:
            continue
        change = Change("f.py", number, before, after)
        edit = to_edit(change, text)
        edited = text.replace(edit.old, edit.new)
        assert text.count(edit.old) == edited.count(edit.new) == 1
        assert edited.split("\n") == "\n".join(
            [*lines[: number - 1], after, *lines[number:]]
        ).split("\n")
        assert edited.replace(edit.new, edit.old) == text
        assert to_change(edit, text) == change
