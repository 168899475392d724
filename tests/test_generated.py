"""The catalogues and the command reference are whole and up to date. `make generated` rewrites them."""

import pytest

from bot.channel.client import TavernClient
from bot.channel.ui.slash_commands import Translator
from bot.core import i18n
from cogs.loading import COGS
from tests.support import generated
from tests.support.driver import command


def test_the_command_reference_is_up_to_date():
    assert generated.REFERENCE.read_text(encoding="utf-8") == generated.reference()


def test_the_table_of_chinese_characters_is_openccs():
    pytest.importorskip("opencc")
    assert generated.SIMPLIFIED.read_text(encoding="utf-8") == generated.simplified_table()


@pytest.mark.parametrize("locale", generated.LOCALES)
def test_every_text_is_translated_with_its_placeholders(locale):
    translations, compiled = generated.translations(locale), i18n.catalogue(locale)
    assert translations.keys() == set(generated.messages())
    for text, translation in translations.items():
        assert translation, text
        assert generated.placeholders(translation) == generated.placeholders(text), text
        assert compiled.gettext(text) == translation


def test_the_simplified_catalogue_has_the_mainlands_words():
    """Converting Taiwan's text leaves its spellings, and turns 簡報, the brief, into a slide show."""
    text = "".join(generated.translations("zh_CN").values())
    assert [word for word in ("演示文稿", "纪录", "身分", "帐号", "讯息", "视窗", "伺服器") if word in text] == []


@pytest.mark.parametrize(
    ("language", "terms"),
    [
        ("zh-TW", "酒館報到 自叮 信使 自動留言 觸發詞 夢境 以後報告一律用表格"),
        ("zh-CN", "酒馆报到 自叮 信使 自动留言 触发词 梦境"),
    ],
)
def test_the_demo_speaks_the_users_terms(tmp_path, language, terms):
    said = command(tmp_path / "new", "demo", env={"TAVERN_LANGUAGE": language}).stdout
    assert [term for term in [*terms.split(), "⚡", "•"] if term not in said] == []


async def test_the_dream_records_headings_in_simplified_chinese(t):
    i18n.use("zh-CN")
    await t("dream run --force --as ridge")
    record = (await t("dream show --as ridge"))["text"]
    assert all(
        f"## {heading}\n" in record for heading in ("回顾周期", "记忆变化", "自我觉察", "关系洞察", "下次梦境应关注")
    )


async def test_slash_commands_are_sent_in_both_scripts(t):
    async with TavernClient(t.tavern, COGS) as client:
        for cog in COGS:
            await client.add_cog(cog(client))
        sent = [await each.get_translated_payload(client.tree, Translator()) for each in client.tree.get_commands()]
    while sent:
        each = sent.pop()
        sent += each.get("options", [])
        texts = each["description_localizations"]
        assert texts.keys() == {"zh-TW", "zh-CN"}
        assert all(text != each["description"] and len(text) <= 100 for text in texts.values())
