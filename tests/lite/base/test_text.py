import codecs
import random

import pytest

from decode_lite.base.text import NotTextError, decode, write_atomic
from decode_ops.wording import printable


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("안녕 café", "utf-8"),
        ("안녕 café", "utf-8-sig"),
        ("안녕 café", "utf-16"),
        ("안녕 café", "utf-32"),
        ("# 성적을 계산한다", "cp949"),
        ("don’t", "cp1252"),
        ("Größe, café, 5 €", "cp1252"),
        ("name\nJOÃO CONCEIÇÃO\nStudent Two\n", "cp1252"),
        ("id,name,email\ns1,José Muñoz,a@x.edu\ns2,Bob Smith,b@x.edu\n", "cp1252"),
        ("id,name,email\ns1,김민준,a@x.edu\ns2,Bob Smith,b@x.edu\n", "cp949"),
        ("".join(f"s{n},0,미제출\n" for n in range(40)), "cp949"),
        ("박영희.ipynb", "cp949"),
        ("\x1b[32m통과\x1b[0m\n", "cp949"),
        ("x = 1\n" * 3000 + "# 성적을 계산한다\n", "cp949"),
        ("// 这是一个测试程序\nint x = 1; // 初始化变量\n", "gbk"),
        ("// 合計を計算する\nint x;\n", "cp932"),
        ("# Проверка суммы заказа\nx = 1\n", "cp1251"),
        ("# coding: koi8-r\nпривет", "koi8-r"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert decode(text.encode(encoding)).text == text


def test_a_named_encoding_replaces_the_guess_but_not_utf8():
    assert decode("Łódź".encode("cp1250"), "cp1250").text == "Łódź"
    assert decode("Łódź".encode(), "cp1250").text == "Łódź"
    with pytest.raises(NotTextError):
        decode(b"caf\xe9", "cp949")


def test_any_bytes_are_either_refused_or_saved_back_unchanged():
    rng = random.Random(1)
    pieces = [b"\r", b"\n", b"a", b"\xb0", b"\xa1", b"\x92", b"\x81", codecs.BOM_UTF8, b"\xff\xfe"]
    for _ in range(2000):
        data = b"".join(rng.choices(pieces, k=rng.randrange(10)))
        try:
            file = decode(data)
        except NotTextError:
            assert data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE))
        else:
            assert file.encode(file.text) == data


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\u202e\tb\r\n") == "a\\x1b[2J\\u202e\tb\n"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    with pytest.raises(UnicodeEncodeError):
        write_atomic(path, "\ud800")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
