import pytest

from tests.support.driver import command

TEXT = "一樣的酒館\r\nagain"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
async def test_a_marked_file_reads_and_keeps_its_encoding(t, encoding):
    (t.memory() / "MEMORY.md").write_bytes(f"\ufeff{TEXT}".encode(encoding))
    await t("remember 燈籠 --as ridge")
    assert (t.memory() / "MEMORY.md").read_bytes().startswith(f"\ufeff{TEXT}\r\n".encode(encoding))
    assert "- 燈籠" in (await t("memory show MEMORY.md --as ridge"))["said"]


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("big5"),
        TEXT.encode("utf-32"),
        *(text.encode(f"utf-16-{order}") for text in ("一樣的酒館", "你好\n", "plain") for order in ("le", "be")),
    ],
    ids=ascii,
)
async def test_any_other_encoding_is_refused_by_the_files_name(t, data):
    (t.memory() / "LEARN.md").write_bytes(data)
    assert "LEARN.md: It is not UTF-8" in await t.refused("unreadable", "memory show LEARN.md --as ridge")


async def test_chinese_utf_16_without_its_mark_is_not_posted(t, tmp_path):
    (tmp_path / "letter.txt").write_bytes("一起一樣一直".encode("utf-16-le"))
    done = command(t.home, "post", "--file", "letter.txt", "--as", "ridge")
    assert (done.returncode, t.sql("SELECT text FROM messages")) == (1, [])
    assert "letter.txt was not read" in done.stderr


@pytest.mark.parametrize("verb", ["note", "remember"])
async def test_a_nul_in_a_text_does_not_make_its_file_unreadable(t, verb):
    for text in ("odd\0byte", "quokka"):
        await t(f"{verb} --as ridge", text)
    said = (await t("recall 'odd quokka' --as ridge"))["said"]
    assert "odd\ufffdbyte" in said
    assert "quokka" in said
