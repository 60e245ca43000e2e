"""Files that are not UTF-8: the result says how each was read, and an edit never garbles one."""

import pytest

from tests.lite.agent.driving import call, result, results

pytestmark = pytest.mark.anyio


async def test_each_result_names_the_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes("성적을 계산한다\nx\n".encode("cp949"))
    (tmp_path / "b.txt").write_bytes("성적을 계산한다\n".encode())
    calls = [call("read", path="a.txt"), call("grep", pattern="성적")]
    calls += [
        call("edit", path="a.txt", old="x", new="y"),
        call("write", path="a.txt", content="z"),
    ]
    for each in await results(tmp_path, *calls):
        assert each.ok and each.text.count("[a.txt is taken to be cp949]") == 1
        assert "b.txt is" not in each.text


@pytest.mark.parametrize(
    ("comment", "added", "encoding", "is_made"),
    [
        ("这是一个测试程序，初始化变量", "中文", "gbk", True),
        ("合計を計算する", "日本", "cp932", True),
        ("Проверка суммы заказа", "итог", "cp1251", True),
        ("성적을 계산한다", "합계", "cp949", True),
        ("计算总价", "中文", "gbk", False),
        ("這是測試", "中文", "big5", False),
        ("Łódź", "ó ą", "cp1250", False),
    ],
)
async def test_an_edit_is_written_rightly_or_refused(tmp_path, comment, added, encoding, is_made):
    before = f"// {comment}\nint x = 1;\n"
    (path := tmp_path / "p.c").write_bytes(before.encode(encoding))
    edited = await result(tmp_path, call("edit", path="p.c", old="1;", new=f"2; // {added}"))
    after = before.replace("1;", f"2; // {added}") if edited.ok else before
    assert path.read_bytes() == after.encode(encoding)
    assert edited.ok if is_made else edited.ok or "was not changed" in edited.text
