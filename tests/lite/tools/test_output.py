import random

from decode_lite.tools.output import cap_output


def test_output_is_never_over_either_limit_and_says_when_it_was_cut():
    rng = random.Random(3)
    for _ in range(3000):
        text = "".join(rng.choices(["a", "한", "🙂", "\n", "\r\n", "x" * 30], k=rng.randrange(80)))
        max_lines, max_bytes = rng.randint(2, 40), rng.randint(60, 600)
        capped = cap_output(text, max_lines, max_bytes)
        assert len(capped.splitlines()) <= max_lines and len(capped.encode()) <= max_bytes
        fits = len(text.splitlines()) <= max_lines and len(text.encode()) <= max_bytes
        assert capped == text if fits else "bytes cut" in capped


def test_long_lines_keep_as_much_of_the_end_as_of_the_start():
    capped = cap_output("".join(f"line {n} {'x' * 90}\n" for n in range(998)))
    assert "line 200 " in capped and "line 800 " in capped
