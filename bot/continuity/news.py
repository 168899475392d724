"""What is waiting for someone. `wait`, hooks and the brief share one record of what was announced."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypedDict, TypeVar

from bot.continuity import dialogue, dings, todos
from bot.i18n import _, sentences
from bot.printed import Command, command
from bot.tavern import hints, pages
from bot.tavern.context import Tx
from storage import chains, messages
from storage import dings as stored_dings
from storage import todos as stored_todos
from storage.chains import Chain
from storage.dings import Ding
from storage.roster import Speaker
from storage.todos import Todo
from storage.wakes import Wake

Announcement = tuple[str, int]
T = TypeVar("T")


class NewsData(TypedDict):
    messages: list[pages.MessageData]
    dings: list[dings.DingData]
    dialogues: list[dialogue.DialogueData]
    todos: list[todos.TodoData]


@dataclass(frozen=True)
class NewsItem:
    """One piece of news as text, with the command that shows it whole and the mark that it leaves."""

    text: str
    command: Command
    mark: Announcement


@dataclass
class News:
    """All that waits for one reader: mentions, dings, answers, dialogue letters, letters to carry, and to-dos."""

    mentions: list[pages.Shown] = field(default_factory=list)
    dings: list[Ding] = field(default_factory=list)
    answers: list[Ding] = field(default_factory=list)
    letters: list[Chain] = field(default_factory=list)
    to_carry: list[Chain] = field(default_factory=list)
    todos: list[Todo] = field(default_factory=list)

    def items(self, tx: Tx) -> list[NewsItem]:
        return [
            *(
                NewsItem(dings.describe(tx, each), command("ding list --unread-only"), ("ding", each.id))
                for each in self.dings
            ),
            *(
                NewsItem(dings.describe_answer(each), command("ding list --sent"), ("reply", each.id))
                for each in self.answers
            ),
            *(
                NewsItem(_letter(tx, each), command("dialogue show {id}", id=each.id), ("letter", each.last.writing_id))
                for each in self.letters
            ),
            *(
                NewsItem(
                    f"{dialogue.summary(each)} → {hints.step(f'dialogue relay {each.id}')}",
                    command("dialogue list"),
                    ("carry", each.last.writing_id),
                )
                for each in self.to_carry
            ),
            *(
                NewsItem(todos.describe_news(tx, each), command("todo show {id}", id=each.id), todos.mark(each))
                for each in self.todos
            ),
            *(NewsItem(each.describe(tx), command("read"), ("message", each.message.seq)) for each in self.mentions),
        ]

    def leave_out_guests(self) -> None:
        self.dings = [ding for ding in self.dings if ding.sender_role != "guest"]
        self.answers = [ding for ding in self.answers if ding.recipient_role != "guest"]
        self.todos = [todo for todo in self.todos if "guest" not in (todo.giver_role, todo.note and todo.holder_role)]

    def keep_a_page(self) -> int:
        """Keep a page of each kind of news, and return how many items are left for the next."""
        before = len([*self.dings, *self.answers, *self.letters, *self.todos])
        self.dings = _page(self.dings, lambda ding: ding.text)
        self.answers = _page(self.answers, lambda ding: ding.reply or "")
        self.letters = _page(self.letters, lambda chain: chain.last.text)
        self.todos = _page(self.todos, lambda todo: todo.text + todo.note)
        return before - len([*self.dings, *self.answers, *self.letters, *self.todos])

    def data(self) -> NewsData:
        delivered: list[dialogue.DeliveredData] = [
            {**dialogue.data(each), **dialogue.letter_data(each, each.last)} for each in self.letters
        ]
        return NewsData(
            messages=[each.data() for each in self.mentions],
            dings=[dings.data(each) for each in self.dings + self.answers],
            dialogues=[*delivered, *map(dialogue.data, self.to_carry)],
            todos=[todos.data(each) for each in self.todos],
        )


def _page(items: list[T], text_of: Callable[[T], str]) -> list[T]:
    """Return as many items as fit a page, and always the first."""
    sizes = accumulate(len(text_of(item)) for item in items[: pages.PAGE_MESSAGES])
    return items[: max(1, sum(size <= pages.PAGE_CHARACTERS for size in sizes))]


def _letter(tx: Tx, chain: Chain) -> str:
    text = dialogue.describe_letter(chain, chain.last)
    return text if chain.closed_at else f"{text}\n→ {hints.step(f'dialogue reply {chain.id} TEXT')}"


async def outstanding(tx: Tx, reader: Speaker) -> News:
    """Return dings and letters that want an answer, announced or not, and answers and to-dos not yet seen."""
    news = News(
        dings=await stored_dings.received(tx, reader, open_only=True),
        answers=await stored_dings.new_replies(tx, reader),
        todos=await stored_todos.untold(tx, reader),
    )
    if reader.persona:
        news.letters = await dialogue.delivered_to(tx, reader.persona, await messages.announced(tx, reader, "letter"))
    if reader.actor.courier:
        news.to_carry = [
            chain
            for chain in await chains.listed(tx, open_only=True)
            if chain.courier_id == reader.actor.id and chain.status == "awaiting_courier"
        ]
    return news


async def unannounced(tx: Tx, reader: Speaker, *, only_from: Speaker | None = None, guests: bool = True) -> News:
    """Return the news that has not been announced to the reader yet."""
    news = await outstanding(tx, reader)
    if news.dings:
        seen = await messages.announced(tx, reader, "ding")
        news.dings = [ding for ding in news.dings if ding.id not in seen]
    if news.letters or news.to_carry:
        seen = await messages.announced(tx, reader, "letter")
        news.letters = [chain for chain in news.letters if chain.last.writing_id not in seen]
        seen = await messages.announced(tx, reader, "carry")
        news.to_carry = [chain for chain in news.to_carry if chain.last.writing_id not in seen]
    if not guests:
        news.leave_out_guests()
    if only_from:
        _keep_from(news, only_from)
        found = await messages.new_from(tx, reader, only_from, pages.PAGE_MESSAGES)
    else:
        found = await messages.new_mentions(tx, reader, pages.PAGE_MESSAGES, guests=guests)
    shown = await pages.with_fires(tx, found)
    news.mentions = pages.fit_page(shown if guests else [each.without_guests() for each in shown])
    return news


def _keep_from(news: News, author: Speaker) -> None:
    def is_author(actor_id: int, persona_id: int | None) -> bool:
        return actor_id == author.actor.id and author.key[1] in (0, persona_id)

    news.dings = [ding for ding in news.dings if is_author(ding.actor_id, ding.persona_id)]
    news.answers = [ding for ding in news.answers if is_author(ding.to_actor_id, ding.to_id)]
    news.todos = [todo for todo in news.todos if is_author(*todo.giver_key) or is_author(*todo.holder_key or (0, 0))]
    news.letters = [chain for chain in news.letters if is_author(chain.actor_id, chain.last.persona_id)]
    news.to_carry = [chain for chain in news.to_carry if is_author(chain.actor_id, chain.last.persona_id)]


async def greeting(tx: Tx, speaker: Speaker, wake: Wake, earned: int) -> str:
    """Return the tavern's answer to a check-in: what is waiting, and what was earned."""
    waiting = await outstanding(tx, speaker)
    text = _(
        "{name} is checked in, wake {wake}. Waiting: dings {dings}, dialogue letters {letters}, unread messages "
        "{unread}.",
        name=speaker.name,
        wake=wake.number,
        dings=len(waiting.dings) + len(waiting.answers),
        letters=len(waiting.letters),
        unread=await messages.count_unread(tx, speaker, messages.cursor(speaker)),
    )
    reward = _("Earned {amount}, balance {balance}.", amount=earned, balance=speaker.actor.balance)
    return sentences(text, reward if earned else None)
