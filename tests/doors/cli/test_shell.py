import io
import json
import os
import subprocess
import sys

import pytest

from bot.doors import output
from tests.support.driver import COMMAND, command, environment


def data(home, *words, **options):
    return json.loads(command(home, *words, "--json", **options).stdout)


async def test_shared_options_go_anywhere_and_json_is_one_object(t):
    done = command(t.home, "--json", "ding", "--as", "ridge", "send", "meadow", "--request-id=1", "hi")
    assert (done.returncode, done.stderr, json.loads(done.stdout)["warnings"]) == (0, "", [])


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        ("post hi --as nobody", 1, "Nobody is called"),
        ("post --file missing --as ridge", 1, "missing was not read"),
        ("post hi --loud --as ridge", 2, "no option --loud"),
        ("post -dash --as ridge", 2, "`--`"),
        ("post two words --as ridge", 2, "Too many"),
        ("post hi --as ridge --as meadow", 2, "only once"),
        ("post --as ridge", 2, "TEXT is missing"),
        ("pay gemini 1.5 --as ridge", 2, "AMOUNT must be a whole number"),
        ("wait --timeout soon --as ridge", 2, "--timeout must be a number"),
        ("trigger list --scope wide", 2, "--scope is one of: session, global"),
        ("read --peek=yes --as ridge", 2, "--peek takes no value"),
        ("read --peak --as ridge", 2, "Did you mean --peek?"),
        ("read --since 99999999999999999999 --as ridge", 2, "since"),
        ("wake ridge", 2, "after --as"),
        ("actor rename a b", 2, "`actor rename`. Use one of"),
        ("rollback", 2, "`dream rollback`"),
        ("post hi --reply-to #7 --as ridge", 1, "no message #7"),
        ("ding sned x", 2, "ding send"),
        ("ding", 2, "ding reply"),
    ],
)
async def test_a_bad_command_line_is_explained_and_posts_nothing(t, in_process, words, status, says):
    done = in_process(t.home, *words.split(), "--json")
    assert done.returncode == status
    assert says in json.loads(done.stdout)["error"]["message"]
    assert t.sql("SELECT * FROM messages") == []


@pytest.mark.parametrize("option", ["--as", "--file", "--reply-to"])
def test_an_option_without_its_value_is_explained_in_the_users_language(tmp_path, option):
    done = command(tmp_path / "new", "post", "hi", option, env={"TAVERN_LANGUAGE": "zh-TW"})
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, f"{option} 後面需要一個值。")


async def test_text_from_a_pipe_loses_its_byte_order_mark_and_last_line_end(t):
    command(t.home, "post", "-", "--as", "ridge", feed="\ufeff`酒館`\n🦉\n")
    assert t.sql("SELECT text FROM messages") == [("`酒館`\n🦉",)]


async def test_text_may_come_from_a_utf_16_file_with_windows_line_ends(t, tmp_path):
    (tmp_path / "utf16").write_bytes("`酒館`\r\n🦉\r\n".encode("utf-16"))
    command(t.home, "post", "--file", "utf16", "--as", "ridge")
    assert t.sql("SELECT text FROM messages") == [("`酒館`\n🦉",)]


async def test_a_big5_file_is_refused(t, tmp_path):
    (tmp_path / "big5").write_bytes("酒館".encode("big5"))
    assert "Big5" in command(t.home, "post", "--file", "big5", "--as", "ridge").stderr
    assert t.sql("SELECT text FROM messages") == []


async def test_after_two_dashes_an_option_is_text(t):
    command(t.home, "post", "--as", "ridge", "--", "--json")
    assert t.sql("SELECT text FROM messages") == [("--json",)]


@pytest.mark.parametrize("code_page", ["cp950", "cp1252"])
async def test_chinese_and_emoji_survive_and_escape_codes_do_nothing(t, code_page):
    text, env = "酒館简体🦉\x1b[2J\x9b0m\x07", {"PYTHONIOENCODING": code_page, "PYTHONUTF8": "0", "LC_ALL": "C"}
    command(t.home, "post", "-", "--as", "ridge", feed=text, env=env)
    assert "酒館简体🦉\\x1b[2J\\x9b0m\\x07" in command(t.home, "read", "--peek", "--as", "Tim", env=env).stdout
    raw = command(t.home, "read", "--as", "Tim", "--json", env=env).stdout
    assert json.loads(raw)["messages"][0]["text"] == text
    assert "\x9b" not in raw


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")
@pytest.mark.parametrize("words", ["post - --as ridge", "post --file huge --as ridge", "hook --as ridge", "run"])
async def test_70_mb_is_refused_under_a_memory_cap(t, tmp_path, words):
    import resource

    (tmp_path / "huge").write_bytes(b"x" * 70_000_000)
    done = command(
        t.home,
        *words.split(),
        feed=b"x" * 70_000_000,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2),
    )
    assert "larger than the limit" in done.stdout + done.stderr
    assert t.sql("SELECT * FROM messages") == []


async def test_a_closed_pipe_does_not_mark_messages_read(t):
    await t("post hi --as meadow")
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, "read", "--as", "ridge"], stdout=writer, env=environment(t.home)).returncode == 1
    os.close(writer)
    assert (await t("read --as ridge"))["messages"]


async def test_a_files_name_given_as_text_is_pointed_out(t, tmp_path):
    (tmp_path / "letter.md").write_text("The letter.")
    assert "--file" in data(t.home, "sleep", "letter.md", "--as", "ridge")["warnings"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
async def test_a_write_whose_result_cannot_be_shown_is_not_called_refused(t):
    with open("/dev/full", "wb") as full:
        line = [*COMMAND, "post", "hi", "--as", "ridge"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, env=environment(t.home))
    assert done.returncode == 3
    assert b"It was done" in done.stderr
    assert t.sql("SELECT text FROM messages") == [("hi",)]


async def test_the_daily_commands_load_nothing_heavy(t):
    loaded = command(t.home, "post", "hi", "--as", "Tim", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "aiosqlite" in names
    assert not names & {"discord", "mcp", "matplotlib", "pydantic_ai", "rich", "yaml", "filelock"}


def test_windows_error_for_a_closed_pipe_counts_as_one():
    class Closed(io.StringIO):
        def flush(self):
            raise OSError(22, "Invalid argument")

    with pytest.raises(BrokenPipeError):
        output.say("text", Closed())
