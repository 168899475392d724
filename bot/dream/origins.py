"""Where the entries that dreams have made came from."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from bot.core.audience import Audience, of_source
from bot.core.tavern import Tx
from bot.dream import lesson_review
from bot.dream.edits import document
from bot.dream.edits.document import Entry
from bot.dream.edits.draft import Change
from bot.people import accounts
from storage import dreams
from storage.chat import LIVE_ROOM
from storage.files.history import Commit, History
from storage.people import Persona


@dataclass(frozen=True)
class Origin:
    quote: str
    source: str
    author: str
    day: str | None
    dream: int  # its number
    candidate: int | None = None  # if the dream only offered it

    @property
    def audience(self) -> Audience:
        return of_source("chat" if self.source.startswith(f"{LIVE_ROOM}:") else "note")


def _origin(change: Change, persona: Persona, owner: str, dream: int, candidate: int | None = None) -> Origin:
    says, dated = document.bare(change.line), document.DATED.search(document.COMMENT.sub("", change.line))
    # Plans of format 1 have no quote and no author. In those, the owner's words start with the owner's name.
    author = change.author or (owner if not change.quote and says.startswith(f"{owner}: ") else persona.name)
    return Origin(change.quote or says, change.source, author, dated[1] if dated else None, dream, candidate)


async def by_entry(tx: Tx, persona: Persona) -> dict[str, Origin]:
    """Return the origins, by what each entry says."""
    found, owner = {}, (await accounts.owner(tx)).name
    for number, plan in await dreams.plans(tx, persona.id):
        for change in (Change(**each) for each in json.loads(plan) if each["line"]):
            found[document.bare(change.line)] = _origin(change, persona, owner, number)
    for kept in await dreams.candidates(tx, persona.id):
        if kept.state == "kept" and not lesson_review.is_cue(kept) and (dream := await dreams.get(tx, kept.dream_id)):
            found[kept.text] = _origin(Change(**json.loads(kept.change)), persona, owner, dream.number, kept.id)
    return found


def commits_by_line(history: History) -> dict[tuple[str, str], Commit]:
    """Return the commit that wrote each current line, keyed by the line's file and words.

    A line that was removed and written again belongs to the later commit. A moved line keeps its original commit.
    """
    found: dict[tuple[str, str], Commit] = {}
    copies = Counter[tuple[str, str]]()
    for commit, changes in groupby(history.changed_lines(), lambda line: line.commit):
        lines = [((each.path, document.bare(each.text)), each.is_added) for each in changes]
        leaving = {place[1]: found[place] for place, is_added in lines if not is_added and place in found}
        for place, is_added in sorted(lines, key=lambda line: line[1]):
            copies[place] += 1 if is_added else -1
            if is_added:
                found.setdefault(place, leaving.get(place[1], commit))
            elif copies[place] <= 0:
                found.pop(place, None)
    return found


def of_entry(dreamt: Mapping[str, Origin], entry: Entry) -> Origin | None:
    """Return the entry's origin if a dream wrote it.

    An entry without a dream's `type` mark was written by somebody else, even if it has the same words.
    """
    return dreamt.get(entry.says) if "<!-- type:" in entry.first else None
