import base64
import gzip
import json
import re
import sqlite3
import stat
import sys
from contextlib import closing
from datetime import date
from types import SimpleNamespace

import pytest

from bot.doors.page import charts, chat, page, personas, tokens
from tests.support import lively
from tests.support.driver import CASES, command


async def html(t):
    await page.write(t.tavern)
    return (t.home / "view.html").read_text(encoding="utf-8")


def history(text):
    packed = re.search(r'id="history" type="text/plain">([^<]*)', text)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))["messages"]


def everything_stored(t):
    with closing(sqlite3.connect(t.home / "tavern.db")) as connection:
        return list(connection.iterdump())


async def test_the_page_shows_the_tavern_and_changes_nothing(empty):
    await lively.fill(empty)
    before = everything_stored(empty)
    text = await html(empty)
    for shown in (
        "tavernkeep dialogue relay 1",
        "May I order a second pump?",
        "Calibrate the moisture sensor.",
        "<strong>was never slow</strong>",
        "Nearly. I doubt more than you did.",
        "Carried at dawn.",
        "🌙 Dream 3 · ridge",
        "Written directly, on ",
        "tavernkeep dream rollback 3 --as ridge",
        "<ins>+ - Never deploy on Fridays.",
        'src="data:image/webp;base64,',
        "check-in reward",
        "Sealed letters and files: 1.",
    ):
        assert shown in text
    assert lively.SEALED not in text
    assert "Apologise" not in text
    assert everything_stored(empty) == before


async def test_each_command_that_it_offers_settles_what_waits(t):
    await t("ding send Tim 'Which pump?' --as ridge")
    await t("post '@Tim which bed?' --as meadow")
    await t("dialogue open 'Are we the same?' --to ridge-001 --as ridge")
    await t("todo add --for Tim 'Buy seeds.' --as ridge")
    commands = re.findall(r'(?:Answer|Relay|Done)</small> <button class="command">tavernkeep ([^<]+)', await html(t))
    assert len(commands) == 4
    for line in commands:
        await t(line.replace("TEXT", "Yes."))
    assert "Nothing waits for you." in await html(t)


async def test_it_delivers_no_timed_ding(t):
    await t("ding send Tim tea --at 5m --as ridge")
    t.later(hours=1)
    before = everything_stored(t)
    await html(t)
    assert everything_stored(t) == before


async def test_each_entry_is_removed_by_the_command_beside_it(t):
    await t("memory write memory/shed.md --as ridge", "---\ntitle: Shed\n---\n# Shed\n\n- oak door\n- tin roof")
    await t("note 'saw a heron' --as ridge")
    await t("remember 'tea at five' --as ridge")
    for words in ("oak door", "saw a heron", "tea at five"):
        line = re.search(f'<li>[^<]*{words}.*?removal"[^>]*>tavernkeep ([^<]+)', await html(t), re.DOTALL)[1]
        await t(line)
        assert words not in await html(t)
    assert "tin roof" in await html(t)


async def test_letters_are_in_the_order_written_and_told_apart(t):
    for news in ("修好了燈籠。", "換了水泵。"):
        await t("letter write --as ridge", f"給醒來的我 ——\n\n{news}")
        t.later(days=1)
    t.sql("UPDATE writings SET wake = iif(id = 1, 16, 2), header = json_set(header, '$.trigger', 'cmd_goodnight')")
    text = await html(t)
    assert re.findall(r'"gist">([^<]*。)<', text) == ["換了水泵。", "修好了燈籠。"]
    assert ("Wake 2" in text, "Wake 16" in text, "cmd_goodnight" in text) == (True, False, False)
    assert [each["title"] for each in (await t("letter list --as ridge"))["letters"]] == ["換了水泵。", "修好了燈籠。"]


async def test_this_months_tokens_are_by_cause_and_account_and_an_empty_account_stays(t):
    t.later(days=40)
    await t("pay gemini 100 --as ridge")
    async with t.tavern.read() as tx:
        found = await tokens.read(tx)
    month = next(iter(found.months.values()))
    assert month.causes == {"payment": tokens.Flow(100, 100)}
    assert month.accounts == {"gemini": tokens.Flow(100, 0), "claude": tokens.Flow(0, 100)}
    assert (found.legend[0], {each.name: each.balance for each in found.balances}["claude"]) == ("payment", 0)


async def test_a_letter_shows_once_it_is_carried(t):
    await t("dialogue open 'a secret question' --to ridge-001 --as ridge")
    assert "a secret question" not in await html(t)
    await t("dialogue relay 1")
    assert "a secret question" in await html(t)


async def test_both_sides_show_how_a_dialogue_closed_and_its_uncarried_letter_stays_sealed(t):
    await t("dialogue open 'never carried' --to ridge-001 --as ridge")
    await t("dialogue close 1 --keep 'Doubt is useful.' --as ridge")
    text = await html(t)
    assert text.count("Kept: Doubt is useful.") == 2
    assert "never carried" not in text


async def test_it_shows_an_imported_tavern(empty):
    await empty("import", CASES / "old-tavern")
    text = await html(empty)
    assert text.count('class="turn') == empty.sql("SELECT count(*) FROM chain_letters")[0][0] > 0
    assert 'id="unassigned"' in text
    assert len(history(text)) == empty.sql("SELECT count(*) FROM messages")[0][0]
    assert "(wake 0)" not in text


async def test_a_sealed_folder_stays_sealed(t):
    await t("memory write memory/sealed/diary.md 'for nobody' --as ridge")
    text = await html(t)
    assert "for nobody" not in text
    assert "Sealed letters and files: 1." in text


async def test_a_deleted_message_is_not_shown_nor_quoted(t):
    seq = (await t("post 'said in haste' --as ridge"))["seq"]
    await t(f"post 'indeed' --reply-to {seq} --as meadow")
    t.sql("UPDATE messages SET deleted = 1 WHERE seq = ?", seq)
    text = await html(t)
    assert "said in haste" not in text + str(history(text))


async def test_it_says_what_did_not_fit(t, monkeypatch):
    monkeypatch.setattr(chat, "MOST_PACKED", 150)
    monkeypatch.setattr(personas, "MOST_CHARACTERS", 25)
    for word in ("first", "second", "third"):
        await t("post --as ridge", f"{word} post")
        await t("letter write --as ridge", f"{word} letter")
    result = await page.write(t.tavern)
    text = (t.home / "view.html").read_text(encoding="utf-8")
    assert [each in text for each in ("third post", "second post", "second letter", "first letter")] == [1, 0, 1, 0]
    for said in (text, result.text):
        assert "Older messages: 2." in said
        assert "Older letters of ridge (1)." in said


def test_a_long_shelf_crowds_out_no_other():
    shelves = [[SimpleNamespace(text="x" * size)] * count for size, count in ((10, 100), (10, 2), (500, 1))]
    assert personas.share(shelves, 70) == [5, 2, 0]


async def test_what_cannot_be_read_is_named_and_holds_up_nothing(t, tmp_path):
    (t.memory() / "big5.md").write_bytes("記憶".encode("big5"))
    (t.memory() / "notepad.md").write_bytes("- 記事本\r\n".encode("utf-16"))
    (t.memory("meadow") / ".git").rename(tmp_path / "lost")
    (t.memory("ridge-001") / ".git" / "HEAD").write_text("damaged")
    (tmp_path / "broken.png").write_bytes(b"no image")
    await t("post look --attach broken.png --as ridge")
    result = await page.write(t.tavern)
    assert sorted(warning.partition(":")[0] for warning in result.warnings) == ["meadow", "ridge", "ridge-001"]
    assert "unreadable: 1." in result.text
    text = (t.home / "view.html").read_text(encoding="utf-8")
    assert "big5.md was not read" in text
    assert "<li>記事本" in text


async def test_a_workspaces_other_files_are_no_memory(t, tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    (folder / "MEMORY.md").write_text("- kept in mind")
    (folder / "README.md").write_text("about the project")
    await t("memory adopt workspace --as ridge")
    text = await html(t)
    assert "kept in mind" in text
    assert "about the project" not in text


async def test_tokens_are_summed_by_the_local_day(t):
    t.set(timezone="Asia/Taipei")
    t.later(hours=5)
    await t("pay gemini 3 --as ridge")
    async with t.tavern.read() as tx:
        found = await tokens.read(tx)
    assert [(mark.value, found.legend[mark.series]) for mark in found.chart.marks if mark.label == "2026-03-11"] == [
        (-3, "payment"),
        (3, "payment"),
    ]


@pytest.mark.parametrize(("days", "period", "last"), [(100, "week", "2026-06-15"), (500, "month", "2027-07")])
async def test_a_long_ledger_is_charted_in_longer_periods(t, days, period, last):
    t.later(days=days)
    await t("grant gemini 3")
    async with t.tavern.read() as tx:
        found = await tokens.read(tx)
    assert (found.period, found.chart.last) == (period, last)


def test_bars_stack_away_from_zero():
    chart = charts.stacked_bars({"a": [(0, 30), (1, 10), (1, -10)]})
    assert list(chart.scale.ticks) == [-10, 0, 10, 20, 30, 40]
    assert [(mark.y, mark.height) for mark in chart.marks] == [(20, 60), (0, 20), (80, 20)]


def test_one_empty_night_can_be_charted():
    assert [(mark.x, mark.y) for mark in charts.line({date(2026, 1, 1): 0}).marks] == [(50, 100)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes and a shell script")
def test_it_opens_a_private_file_and_keeps_the_browsers_words_out_of_the_json(tmp_path):
    command(tmp_path / "new", "actor", "add", "claude")
    browser, out = tmp_path / "browser", tmp_path / "my page.html"
    browser.write_text('#!/bin/sh\necho "opened $1"')
    browser.chmod(0o755)
    out.write_text("an older page")
    done = command(tmp_path / "new", "view", "--out", out.name, "--json", env={"BROWSER": f"{browser} %s"})
    assert json.loads(done.stdout) == {"path": str(out), "left_out": [], "warnings": []}
    assert f"opened {out.as_uri()}" in done.stderr
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


async def test_it_says_when_no_browser_opens(t, in_process, monkeypatch):
    monkeypatch.setattr(page.webbrowser, "open", lambda _url: False)
    assert "No browser could be opened" in in_process(t.home, "view").stderr
    assert in_process(t.home, "view", "--no-open").stderr == ""


async def test_only_the_owner_gets_it(t, in_process):
    done = in_process(t.home, "view", "--no-open", "--as", "ridge")
    assert done.returncode == 1
    assert not (t.home / "view.html").exists()


@pytest.mark.parametrize("name", ["tavern.db", "memory"])
async def test_it_replaces_nothing_but_a_page(t, in_process, name):
    done = in_process(t.home, "view", "--no-open", "--out", t.home / name)
    assert (done.returncode, "is no page" in done.stderr) == (1, True)
