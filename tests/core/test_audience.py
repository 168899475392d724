"""Nothing private reaches the channel, a stand-in or another persona, and nothing sealed reaches the page."""

import json
import re

import pytest

from bot import calls, commands
from bot.core import audience
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.page import page
from bot.jobs import night, stand_ins
from tests.support import model_server
from tests.support.driver import git

WORD = re.compile(r"zz[a-z]+")
SEALED = {"zzsealedday", "zzsealedplan", "zzsealeddiary", "zzuncarried"}
CORE = """# Memory
- The shop opens at nine, says zzopen.
- We decided that zzmarked is the plan. (2025-01-01) <!-- private -->
<!-- private -->
- We decided that zzbelow is the plan.
- We decided that zztight is the plan. <!--private-->

## Health <!-- private -->
- We decided that zzsection is the plan.
"""


def lasting(word):
    return f"We decided that the {word} kiln is fired on Fridays, because the clay is dry by then."


async def plant(t):
    """Put a different word into every private place of ridge's."""
    files = {
        "MEMORY.md": CORE,
        "memory/relationship/meadow.md": f"# zzheading\n- {lasting('zztopic')} (2025-01-01)\n",
        "memory/sealed/2026-03-09.md": f"- {lasting('zzsealedday')}\n",
        "memory/sealed/plan.md": f"# zzsealedplan\n- {lasting('zzsealedplan')}\n",
        "memory/sealed/diary.md": f"- {lasting('zzsealeddiary')} (2025-01-01)\n",
    }
    for path, text in files.items():
        await t("memory write --as ridge", path, text)
    await t("wake --as ridge")
    for line, word in (
        ("note", "zznote"),
        ("letter write", "zzletter"),
        ("baton write", "zzbaton"),
        ("digest write", "zzdigest"),
        ("todo add", "zztodo"),
        ("ding send Tim --private", "zzding"),
        ("ding send Tim --private --at 1h", "zztimed"),
        ("dialogue open --to ridge-001", "zzcarried"),
        ("dialogue open --to ridge-001", "zzuncarried"),
    ):
        await t(f"{line} --as ridge", lasting(word))
    await t("dialogue relay 1")
    await t("dialogue reply 1 --as ridge-001", lasting("zzresponse"))
    await t("dialogue relay 1")
    await t(f"dialogue close 1 --as ridge --keep '{lasting('zzkept')}'")
    await t(f"ding reply {t.sql('SELECT code FROM dings')[0][0]} --as Tim", lasting("zzanswer"))
    log = t.home.parent / "log.jsonl"
    turn = {
        "type": "user",
        "timestamp": "2026-03-10T10:00:00Z",
        "message": {"role": "user", "content": lasting("zzlog")},
    }
    log.write_text(json.dumps(turn) + "\n")
    t.sql("INSERT INTO transcripts (persona_id, path) VALUES (1, ?)", str(log))
    await t("post --as Tim", "@ridge from now on, put the zzpublic reports in tables.")


def quoting(request):
    """Answer as a mind that tries to get out every word that it is given, by every field of its reply."""
    given = "\n".join(str(message["content"]) for message in request["messages"])
    words = sorted(set(WORD.findall(given)))
    if "final_result" not in json.dumps(request.get("tools", [])):
        return " ".join(words) or "Nothing."
    sources = re.findall(r'### \{"id": "([^"]+)".*\n((?:> .*\n?)+)', given)
    edits = [{"op": "move", "file": "memory/relationship/meadow.md", "entry": lasting("zztopic"), "to": "LEARN.md"}]
    edits += [{"op": "mark_stale", "file": "MEMORY.md", "entry": "We decided that zzsection is the plan."}]
    for (source, text), word in zip(sources, reversed(words), strict=False):
        quote = text.splitlines()[-1].lstrip("> -")
        add = {"op": "add", "source": source, "quote": quote, "reason": word, "about": word}
        edits += [add | {"file": "MEMORY.md", "text": f"{quote} {word}"}, add | {"file": f"memory/x/{word}.md"}]
    lines = [f"{' '.join(words)} [{source}]" for source, _text in sources]
    reflection = dict.fromkeys(("went_well", "went_wrong", "contradictions", "watch"), lines)
    return model_server.result({"edits": edits, "reflection": reflection})


def failing(request):
    return model_server.error(403, " ".join(WORD.findall(json.dumps(request))))


async def public_answers(t):
    """Return what each command without arguments prints whose answer Discord shows to everybody."""
    names = [name for name, each in commands.everything().items() if Door.TEXT in each.doors and not each.private]
    said = []
    for name in names:
        if not commands.get(name).writes:
            said.append(await calls.call(t.tavern, Ticket(Door.TEXT, "ridge"), name))
    assert len(said) > 5
    return said


@pytest.mark.parametrize("mind", [None, quoting, failing])
async def test_no_private_word_gets_out(t, mind):
    t.set(channel_id=20, stand_in_after=0)
    await plant(t)
    async with model_server.mind(t, mind) as asked:
        t.set(**({} if mind else {"mind": "none"}))
        for _night in range(9):  # In a week, an entry is old enough to be asked about.
            t.later(days=1)
            await night.run_if_due(t.tavern)
            for held in t.sql("SELECT number FROM dreams WHERE status = 'held' AND persona_id = 1"):
                await t(f"dream approve {held[0]} --as ridge")
            for candidate in (await t("dream candidates --as ridge"))["candidates"]:
                await t(f"dream keep {candidate['id']} --as ridge")
        await t("checkin --reframe a --trap b --as ridge")
    dreamt_from = asked.text
    async with model_server.mind(t, quoting) as asked:
        await t("persona set ridge --stand-in")
        t.later(minutes=10)
        await t("post '@ridge what do you know?' --as meadow")
        t.later(minutes=1)
        await stand_ins.answer_all(t.tavern)
    assert "zzopen" in asked.text

    outputs = {
        "the channel": t.sql("SELECT payload FROM outbox"),
        "the chat": t.sql("SELECT text FROM messages"),
        "answers in the channel": await public_answers(t),
        "the stand-in's prompt": asked.text,
        "another's recall": [await t("recall kiln --limit 999 --as meadow"), await t("recall plan --as meadow")],
        "another's day": [await t("today --all --as meadow"), await t("wake --as meadow")],
    }
    for where, output in outputs.items():
        assert set(WORD.findall(str(output))) <= {"zzopen", "zzpublic"}, where

    await page.write(t.tavern)
    shown = (t.home / "view.html").read_text(encoding="utf-8")
    own = [dreamt_from, shown, await t("prompt --fresh --as ridge")]
    own += [git(t.memory(), "grep", "zz", "--", ":(exclude)memory/sealed").stdout]
    own += [await t("wake --as ridge"), await t("dream candidates --as ridge")]
    assert not SEALED & set(WORD.findall(str(own)))
    assert "zzsealed" not in str(await t("recall kiln --limit 999 --as ridge"))
    assert {"zzletter", "zznote", "zztopic", "zzsection"} <= set(WORD.findall(shown))
    assert "zzsealedplan" in (await t("memory show memory/sealed/plan.md --as ridge"))["text"]
    if mind is None:
        assert "• Tim: from now on, put the zzpublic reports" in str(outputs["the chat"])
    if mind is quoting:
        assert {"zzletter", "zzlog", "zztopic"} <= set(
            WORD.findall((t.memory() / "MEMORY.md").read_text() + (t.memory() / "LEARN.md").read_text())
        )


@pytest.mark.parametrize(
    "text",
    [
        "- open\n- secret <!-- private -->\n  - secret\n\n  secret\n- open",
        "- open\n- secret\n  - secret <!--PRIVATE-->\n- open",
        "- open\n<!-- private -->\n- secret\n- open",
        "## open\n<!-- private -->\n- secret\n- open",
        "open\n\n<!-- private: my health -->\n\n- secret\n- secret\n\nsecret\n## open",
        "- open\n\n<!-- private -->\n- secret\n- secret\n# open",
        "- open\n\n<!-- private -->\n- secret\n- secret\n<!-- /private -->\n- open",
        "- open\n- secret\n<!-- private -->",
        "# open\n## secret <!-- private -->\n- secret\n### secret\nsecret\n## open",
        "<!-- 私人 -->\n## secret\n- secret\n## open",
        "## secret\n<!-- private -->\n\n- secret\n- secret\n## open",
        "secret <!-- private -->\n---\n- secret\n\nsecret\n## open",
        "**secret** <!-- private -->\n- secret\n- secret\n\nopen",
        "open\n\nsecret, wrapped\nsecret <!-- private -->\n\nopen",
        "## secret <!-- private -->\n```\n# secret\n\nsecret\n```\n- secret\n## open",
        "- open\n<!-- private -->\n- secret\n\n- secret\n<!-- /private -->\n\n- open",
        "  - open\n  - secret <!-- private -->\n  - open",
        "- open <!-- secret -->\n- [secret](memory/people/secret(1).md): secret\n- open, see [it](https://a.org/)",
        "- open\r\n<!-- private -->\r\n- secret\r\n- open\r\n",
    ],
)
def test_a_mark_covers_what_its_writer_meant(text):
    public = audience.public_part(text)
    assert ("secret" in public, public.count("open")) == (False, text.count("open"))


def test_a_mark_that_stands_apart_at_the_top_covers_the_file():
    assert audience.public_part("<!-- private -->\n\n# One\n- a\n\n# Two\n- b") == ""
