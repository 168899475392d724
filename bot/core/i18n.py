"""Translation: user-facing text goes through `_`, in the one language that the process has chosen."""

import gettext
import re
from collections.abc import Iterable
from pathlib import Path

from bot.core import printed

COMMAND = re.compile("`tavernkeep ([^`]+)`")
LOCALE = Path(__file__).parents[1] / "locale"
LANGUAGES = ("en", "zh-TW", "zh-CN")
_language = "en"
_catalogue = gettext.NullTranslations()


def catalogue(language: str) -> gettext.NullTranslations:
    return gettext.translation("tavernkeep", LOCALE, [language.replace("-", "_")], fallback=True)


def use(language: str) -> None:
    """Choose the process's language."""
    global _language, _catalogue
    _language, _catalogue = language, catalogue(language)


def language() -> str:
    return _language


def _(message: str, /, **values: object) -> str:
    """Translate, then fill in. Values are never read as templates.

    A code span that starts with `tavernkeep` is a command, and is printed so that its reader can run it.
    """
    translated = _catalogue.gettext(message) if message else ""
    return "".join(
        str(printed.command(piece, **values)) if number % 2 else piece.format(**values) if values else piece
        for number, piece in enumerate(COMMAND.split(translated))
    )


def N_(message: str) -> str:
    """Mark text for the catalogues, to be translated where it is shown."""
    return message


def sentences(*parts: str | None) -> str:
    """Join the sentences that are not empty. Chinese puts no space between them."""
    return (" " if _language == "en" else "").join(filter(None, parts))


def listed(items: Iterable[str]) -> str:
    """Join the items with the language's list comma."""
    return (", " if _language == "en" else "、").join(items)


def in_quotes(text: str) -> str:
    """Put the text in the language's quotation marks."""
    return _("“{text}”", text=text)
