"""Rust keeps unit tests in the files that they test, so there only the tests are protected."""

import re

_TEST_ITEM = re.compile(rb"#\[(cfg\(test\)|(\w+::)?test)\]")
#: Text in which a brace means nothing, and then the marks that can end an item.
_TOKEN = re.compile(rb"""//[^\n]*|r#"(?s:.*?)"#|"(?s:\\.|[^"\\])*"|'(\\.|[^'\\])'|[{};]""")


def has_tests(source: bytes) -> bool:
    return bool(_TEST_ITEM.search(source))


def with_tests_of(old: bytes, new: bytes) -> bytes | None:
    """`new`, with its tests as they were in `old`. None if there is no telling where they go."""
    wanted, spans = [old[start:end] for start, end in _test_items(old)], _test_items(new)
    if set(wanted) <= {new[start:end] for start, end in spans}:
        return new
    if len(wanted) != len(spans):
        return None
    for item, (start, end) in reversed(list(zip(wanted, spans, strict=True))):
        new = new[:start] + item + new[end:]
    return new


def _test_items(source: bytes) -> list[tuple[int, int]]:
    """Where each outermost module or function that is marked as a test starts and ends."""
    spans, end = [], 0
    while found := _TEST_ITEM.search(source, end):
        depth, end = 0, len(source)
        for token in _TOKEN.finditer(source, found.end()):
            depth += (token[0] == b"{") - (token[0] == b"}")
            if depth <= 0 and token[0] in (b"}", b";"):
                end = token.end()
                break
        spans.append((found.start(), end))
    return spans
