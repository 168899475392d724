"""Fitting what a hook has to say into one answer, and marking as told only what did fit."""

from bot import news
from bot.briefs.budget import Section, fit
from bot.core.i18n import _
from bot.core.operations import Caller, NoData, Result
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import printable, width
from bot.wakes import windows
from storage import conversations
from storage.conversations import Window

# Claude Code passes on 10,000 characters whole, and counts an emoji as two.
ANSWER_CHARACTERS = 9700
NEWS_CHARACTERS = 8000  # leaves space for the usual reminders
MOST_ITEMS = 12


def _clipped(text: str, limit: int, pointer: str) -> str:
    if width(text) <= limit:
        return text
    kept = text.encode("utf-16-le")[: 2 * (limit - width(pointer) - 1)].decode("utf-16-le", "ignore")
    return f"{kept}\n{pointer}"


def answer(
    tx: Tx,
    caller: Caller,
    window: Window,
    reminders: list[str],
    sections: list[Section],
) -> Result[NoData]:
    sections = sections + [Section(warning) for warning in tx.warnings]
    reminders = [printable(each) for each in reminders]
    budget = ANSWER_CHARACTERS - width("\n\n".join(reminders))
    text = "\n\n".join(reminders + fit(sections, budget))
    if width(text) > ANSWER_CHARACTERS:
        text = "\n\n".join(reminders + fit(sections, budget // 2))
    result = Result(
        _clipped(text, ANSWER_CHARACTERS, "… " + _("(the rest: {command})", command=command("brief"))), NoData()
    )
    shown = [section.mark for section in sections if section.mark and _was_shown(section, result.text)]
    if shown:
        result.receipt = lambda later: windows.announce(later, caller, window, shown)
    return result


def _was_shown(section: Section, text: str) -> bool:
    """Return whether the answer shows enough of a section for it to count as announced.

    A section that was only crowded out comes again later, whole. If a section is too long for any answer, its first
    line is enough.
    """
    is_too_long = width(section.text) > NEWS_CHARACTERS
    return (section.text.partition("\n")[0] if is_too_long else section.text) in text


async def news_for(
    tx: Tx, caller: Caller, window: Window, *, only_urgent: bool = False, passive: bool = True
) -> list[Section]:
    """Return as many items of news as fit whole, and always the first.

    The rest wait for the next event, or for `wait`.
    """
    told = await conversations.told_news(tx, window.id)
    found = await news.unannounced(tx, caller, guests=False)
    items = [each for each in found if each.mark not in told and (each.is_urgent or not only_urgent)]
    items = [each for each in items if passive or not each.is_passive]
    sections = [Section(item.text, item.command, mark=item.mark) for item in items[:MOST_ITEMS]]
    while len(sections) > 1 and sum(width(section.text) for section in sections) > NEWS_CHARACTERS:
        sections.pop()
    if rest := len(items) - len(sections):
        sections.append(Section(_("And {count} more: {commands}", count=rest, commands=command("wait"))))
    return sections
