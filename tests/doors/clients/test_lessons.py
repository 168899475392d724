"""Lessons at the hooks: before an action, after a failure, and at a prompt."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.driver import environment

LESSON = "不要對 main 強制推送，會蓋掉別人的 commit。"
PUSH = "git push --force origin main"
BEFORE = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini": "BeforeTool"}
SHELL = {"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


@pytest.fixture(autouse=True)
async def _lesson(t, send):
    await t("lesson add --on-command 'push*--force' --on-file 'db/*.sql' --on-error 'non-fast' --as meadow", LESSON)


@pytest.fixture
def is_held(send):
    def is_held(command=PUSH, client="claude-code", **fields):
        fields = {"tool_name": SHELL[client], "tool_input": {"command": command}} | fields
        answer = send(client, BEFORE[client], **fields)
        said = json.dumps(answer, ensure_ascii=False)
        assert not answer or ('"deny"' in said and LESSON in said and "meadow" in said)
        return bool(answer)

    return is_held


async def counts(t):
    lesson = (await t("lesson list"))["lessons"][0]
    return lesson["held"], lesson["heeded"]


@pytest.mark.parametrize("client", BEFORE)
async def test_a_call_is_held_once_and_the_report_says_so(t, started, is_held, client):
    await started(client)
    assert [is_held(each, client) for each in ("git push", PUSH, PUSH, "git push --force x")] == [0, 1, 0, 0]
    assert await counts(t) == (1, 0)
    assert not t.holds("origin main")
    assert "held 1, passed over 1." in (await t("dream run"))["said"]
    assert "held 1, passed over 1." in t.sql("SELECT text FROM messages ORDER BY id DESC")[0][0]
    assert "held" not in (await t("dream run"))["said"]


async def test_a_change_of_course_is_counted(t, started, is_held):
    told = await started("claude-code")
    assert is_held()
    told("PostToolUse", tool_name="Bash")
    assert not is_held("git push --force-with-lease")
    assert await counts(t) == (1, 1)
    assert "held 1, changed course 1." in (await t("dream run --as ridge"))["said"]


async def test_an_own_lesson_holds_only_its_persona_and_is_only_counted_in_public(t, send):
    await t("lesson add --mine --on-command quokka 'Leave the wombat.' --as ridge")
    await t("lesson add --mine --on-command emu 'Leave the emu.' --as meadow")
    held = [send("codex", "PreToolUse", tool_name="Bash", tool_input={"command": each}) for each in ("quokka", "emu")]
    assert list(map(bool, held)) == [True, False]
    assert "wombat" in (await t("dream run"))["said"]
    [(public,)] = t.sql("SELECT text FROM messages WHERE text LIKE '%Dream report%'")
    assert ("wombat" in public, "not named here (1): held 1" in public) == (False, True)


async def test_calls_sent_together_are_all_held(started, is_held):
    await started("claude-code")
    assert [is_held(f"git push --force {name}") for name in "abab"] == [True, True, False, False]


async def test_the_transcript_shows_which_calls_were_sent_together(started, is_held, tmp_path):
    told, transcript = await started("claude-code"), tmp_path / "session.jsonl"
    answers = {"call1": "first", "call2": "first", "call3": "second"}
    lines = [
        {"type": "assistant", "message": {"id": answer, "content": [{"id": call}]}} for call, answer in answers.items()
    ]
    transcript.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    held = []
    for call in answers:
        held.append(is_held(f"git push --force {call}", transcript_path=str(transcript), tool_use_id=call))
        told("PostToolUse", tool_name="Read")
    assert held == [True, True, False]


async def test_it_holds_again_after_a_compaction_or_half_an_hour(t, started, is_held):
    told = await started("claude-code")
    assert [is_held(), is_held()] == [True, False]
    told("SessionStart", source="compact")
    assert [is_held(), is_held()] == [True, False]
    for minutes, expected in ((29, False), (31, True)):
        t.sql("UPDATE holds SET at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?)", f"-{minutes} minutes")
        assert is_held() is expected


async def test_a_subagent_is_held_by_itself_and_takes_no_news(t, started, is_held):
    told = await started("claude-code")
    await t("ding send ridge 'The kettle is on.' --as meadow")
    assert [is_held(agent_id="a"), is_held(agent_id="a"), is_held(agent_id="b"), is_held()] == [1, 0, 1, 1]
    after_failure = told("PostToolUseFailure", agent_id="c", error="rejected (non-fast-forward)")
    assert (LESSON in after_failure, "kettle" in after_failure) == (True, False)
    assert "kettle" in told("PostToolUse", tool_name="Agent")


async def test_an_edit_counts_from_the_projects_root(is_held, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    patch = "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch"
    where = {"cwd": str(tmp_path / "shop/src"), "client": "codex", "tool_name": "apply_patch"}
    assert [is_held(patch.format(path), **where) for path in ("db/1.sql", "../db/1.sql")] == [False, True]


@pytest.mark.parametrize(
    ("client", "name", "fields", "is_shown"),
    [
        ("claude-code", "PostToolUseFailure", {"error": "Exit code 1\nNon-fast-forward"}, True),
        ("claude-code", "PostToolUse", {"tool_response": {"stdout": "non-fast"}}, False),
        ("codex", "PostToolUse", {"tool_response": "non-fast-forward"}, True),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "Output: non-fast\nExit Code: 1"}}, True),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "Output: non-fast"}}, False),
    ],
)
async def test_an_error_brings_its_lesson_once(t, started, client, name, fields, is_shown):
    told = await started(client)
    assert [LESSON in told(name, tool_name=SHELL[client], **fields) for _ in range(2)] == [is_shown, False]
    assert await counts(t) == (0, 0)


def run_hook(t, command, *python_options):
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    words = ["-m", "bot.hook", "--client", "claude-code", "--as", "ridge", "--home", str(t.home)]
    return subprocess.run(
        [sys.executable, *python_options, *words],
        input=json.dumps(event),
        capture_output=True,
        text=True,
        env=environment(t.home),
        timeout=50,
        check=True,
    )


async def test_a_call_that_matches_no_cue_loads_next_to_nothing(t):
    done = run_hook(t, "git status", "-X", "importtime")
    assert (done.stdout, "pydantic" in done.stderr) == ("", False)


async def test_the_call_runs_if_the_tavern_is_busy_or_broken(t):
    with closing(sqlite3.connect(t.home / "tavern.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert run_hook(t, PUSH).stdout == ""
    t.sql("DROP TABLE holds")
    assert list(json.loads(run_hook(t, PUSH).stdout)) == ["systemMessage"]


async def test_a_prompt_brings_what_bears_on_it_once(t, started):
    told = await started("claude-code")
    await t("lesson add 'A backtick inside double quotes eats your text.' --as meadow")
    await t(
        "memory write memory/projects/shop.md --as ridge", "- 結帳頁面的金流服務每週五凌晨維護。\n- The roof is red.\n"
    )
    await t("memory write memory/projects/shop.md --as meadow", "- 結帳頁面的金流服務歸 meadow 管。\n")

    def prompt(text):
        return told("UserPromptSubmit", prompt=text)

    balance = (await t("balance claude"))["balance"]
    prompt("hello")
    assert prompt("Make the text of the button larger, and paint the roof.") == prompt("請幫我看一下這個") == ""
    assert "eats your text" in prompt("Post this in double quotes, with the backticks.")
    assert prompt("Again in double quotes, with the backticks.") == ""
    said = prompt("结账页面为什么连不上金流服务？")
    assert ("每週五凌晨維護" in said, "meadow" in said, "roof" in said) == (True, False, False)
    assert prompt("幫我對 main 強制推送") == ""  # The brief has that lesson.
    told("SessionStart", source="compact")
    assert "每週五凌晨維護" in prompt("结账页面为什么连不上金流服务？")
    assert ((await t("balance claude"))["balance"], t.holds("连不上")) == (balance, False)


async def test_a_prompt_brings_at_most_three_in_1500_characters(t, started):
    told = await started("claude-code")
    for number in range(5):
        await t("lesson add --as meadow", f"{number} 號伺服器的憑證輪替腳本會清空設定檔。" + "細節很多。" * 120)
    said = told("UserPromptSubmit", prompt="伺服器的憑證輪替腳本清空了設定檔")
    assert (said.count("Lesson "), len(said) <= 1500) == (3, True)


@pytest.fixture
async def brings(t, started):
    """Return whether a prompt brings anything, in a window that opened before the lessons were written."""
    told = await started("claude-code")
    return lambda prompt: "From your memory" in told("UserPromptSubmit", prompt=prompt)


async def test_what_the_tavern_says_all_day_brings_no_lesson(t, brings):
    await t("lesson add --as meadow", "晚安儀式之前，掌櫃要先清點酒窖。")
    for number in range(40):
        await t("post --as meadow", f"晚安，掌櫃！第 {number} 桌打烊了。")
        t.later(minutes=5)
    await t("recall 打烊 --as ridge")  # It indexes the chat, as the bot does.
    assert (brings("晚安，掌櫃"), brings("去清點酒窖")) == (False, True)


async def test_a_word_of_three_characters_counts_once(t, brings):
    await t("lesson add --as meadow", "搬家之後，印表機連不上，原因是新的路由器擋住了防火牆的規則，重新設定才恢復。")
    assert (brings("防火牆是誰發明的？"), brings("印表機被防火牆擋住")) == (False, True)


async def test_everyday_english_words_bring_no_lesson(t, brings):
    await t("lesson add --as meadow", "Celery workers hang if Redis drops. Write a list of the open sockets first.")
    assert (brings("Write a list of poems."), brings("Why does Celery need Redis?")) == (False, True)


async def test_a_long_prompt_needs_more_than_a_few_words_in_common(t, brings):
    await t("lesson add --as meadow", "匯出報表之前，先關閉試算表，否則檔案會被鎖住。")
    trip = (
        "下個月帶父母去京都旅行五天，第一天參觀寺廟，第二天搭電車往奈良餵鹿，第三天逛市場、吃抹茶點心，"
        "第四天泡溫泉，最後一天買伴手禮。父親膝蓋開過刀，母親吃素，旅館希望靠近車站，預算每晚六千元。"
    )
    assert (brings(f"{trip}排好行程之後匯出報表。"), brings("排好行程之後匯出報表。")) == (False, True)


async def test_a_name_that_opens_a_short_lesson_is_enough(t, brings):
    await t("lesson add --as meadow", "Terraform 的狀態檔不可以手動修改。")
    await t("lesson add --as meadow", "週五下午不要部署，上次出事時沒有人會修 Ansible。")
    assert (brings("Ansible 是哪一年出現的？"), brings("用 Terraform 多開一台機器")) == (False, True)


async def test_search_words_bring_a_lesson_in_another_language(t, brings):
    await t("lesson add --as meadow", "Check the wall clock before you judge the hour.")
    assert not brings("現在幾點？你的時區算錯了吧")
    await t("lesson set 2 --search-words '时区 几点 算错 深夜' --as meadow")
    assert brings("現在幾點？你的時區算錯了吧")


async def test_a_lessons_english_words_are_found_in_chinese(t, brings):
    await t("lesson add --as meadow", "改完 schema 要先清 cache 再 compile，不然會 timeout。")
    assert brings("编译一直超时，是缓存的问题吗？")


async def test_a_filler_brings_no_lesson(t, brings):
    for text in ("OK responses can be empty.", "Do it again if Kafka hangs.", "Kafka 要重啟。"):
        await t("lesson add --as meadow", text)
    assert (brings("ok"), brings("do it"), brings("重啟 Kafka")) == (False, False, True)


async def test_another_personas_notes_do_not_change_what_a_prompt_brings(t, brings):
    await t("lesson add --as meadow", "Terraform state needs a lock.")
    await t("note --as meadow", "\n".join(f"- Plan {number} is about terraform state." for number in range(40)))
    assert "Plan" in (await t("recall terraform --as meadow"))["said"]  # It indexes the notes.
    assert brings("fix the terraform state")
