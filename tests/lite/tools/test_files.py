import codecs
import random
import re

import pytest

from decode_lite import Mode
from tests.lite.agent.driving import Answers, call, result, results

pytestmark = pytest.mark.anyio

ENCODINGS = [
    (b"", "utf-8", "é한"),
    (codecs.BOM_UTF8, "utf-8", "é한"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "é한"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "é한"),
    (b"", "cp949", "한글"),
    (b"", "cp1252", "é "),
]


async def test_an_edit_changes_no_other_byte_nor_the_file_mode(tmp_path):
    rng, calls, expected = random.Random(2), [], {}
    for number in range(300):
        mark, encoding, word = rng.choice(ENCODINGS)
        ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
        lines = [f"<{n}>{word}{rng.choice(ends)}" for n in range(rng.randint(1, 8))]
        raw = "".join(lines).rstrip(rng.choice(["", "\r\n"]))
        old, path = f"<{rng.randrange(len(lines))}>", tmp_path / str(number)
        new = rng.choice([word, "x", *(["x\ny"] if len(ends) == 1 and len(lines) > 1 else [])])
        path.write_bytes(mark + raw.encode(encoding))
        path.chmod(mode := rng.choice([0o600, 0o644, 0o755]))
        calls.append(call("edit", path=path.name, old=old, new=new))
        expected[path] = mark + raw.replace(old, new.replace("\n", ends[0])).encode(encoding), mode
    assert all(each.ok for each in await results(tmp_path, *calls))
    assert {p: (p.read_bytes(), p.stat().st_mode & 0o777) for p in tmp_path.iterdir()} == expected


@pytest.mark.parametrize(
    ("data", "old", "new", "cause"),
    [
        (b"a\na\n", "a", "b", "2 times, first on lines 1 and 2"),
        (b"aaa", "aa", "b", "2 times"),
        (b"total = 1\n", "total  = 1", "b", "nearest line is 'total = 1'"),
        (b"a", "", "b", "empty"),
        (b"a\0", "a", "b", "binary"),
        ("a 한글".encode("cp949"), "a", "🙂", "cp949"),
    ],
)
async def test_an_edit_that_cannot_be_made_says_why_and_changes_nothing(
    tmp_path, data, old, new, cause
):
    (tmp_path / "f").write_bytes(data)
    edited = await result(tmp_path, call("edit", path="f", old=old, new=new))
    assert not edited.ok and cause in edited.text
    assert (tmp_path / "f").read_bytes() == data


async def test_write_keeps_an_old_files_line_ends_and_gives_a_new_one_its_own(tmp_path):
    (tmp_path / "old").write_bytes(b"a\r\n")
    old = call("write", path="old", content="b\nc\n")
    await results(tmp_path, old, call("write", path="a/b/new.bat", content="b\r\n"))
    assert (tmp_path / "old").read_bytes() == b"b\r\nc\r\n"
    assert (tmp_path / "a/b/new.bat").read_bytes() == b"b\r\n"


async def test_a_write_that_cannot_be_previewed_is_an_error_for_the_model(tmp_path):
    write = call("write", path="x" * 300, content="x")
    assert not (await result(tmp_path, write, mode=Mode.DEFAULT, person=Answers("yes"))).ok


@pytest.mark.parametrize("width", [1, 40])
async def test_following_the_offsets_reads_every_line_once(tmp_path, width):
    lines = [f"{n}{'한' * width}" for n in range(2500)]
    (tmp_path / "f").write_text("\n".join(lines), encoding="utf-8")
    seen, offset = [], 1
    while offset:
        text = (await result(tmp_path, call("read", path="f", offset=offset))).text
        seen += re.findall(r"(?m)^ *\d+\t(.*)", text)
        offset = next(map(int, re.findall(r"offset=(\d+)", text)), None)
    assert seen == lines


async def test_read_explains_what_it_cannot_show(project):
    (project / "empty").touch()
    (project / "wide").write_bytes(b"x" * 200_000)
    cases = {"empty": "[empty file]", "wide": "bytes cut", ".": "not a file", "no": "not exist"}
    found = await results(project, *(call("read", path=path) for path in cases))
    assert all(said in each.text for said, each in zip(cases.values(), found, strict=True))
    assert "only 2 lines" in (await result(project, call("read", path="ages.py", offset=3))).text
