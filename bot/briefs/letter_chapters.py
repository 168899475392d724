"""The chapters of a brief that the persona wrote to itself: letters, batons and digests."""

import sys
from dataclasses import dataclass

from bot.briefs.budget import Chapter, Section, Tier
from bot.core import audience, clock, hints
from bot.core.i18n import _
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import quote
from bot.letters import letters
from storage import letters as stored_letters
from storage import people, wakes
from storage.letters import Letter, LetterKind
from storage.people import Persona

MOST_LETTERS = 30  # More would hardly fit, and a digest is due after ten wakes.


@dataclass(frozen=True)
class Letterbox:
    """A persona's writings, as one reader may have them."""

    tx: Tx
    persona: Persona
    until: tuple[int, str] | None = None  # for a past self: its wake, and when that ended
    unmarked_only: bool = False

    async def _listed(self, kind: LetterKind, most: int) -> list[Letter]:
        """Return the newest texts of a kind."""
        found = await stored_letters.listed(self.tx, self.persona.id, kind, -1 if self.until else most)
        if self.until:
            wake, ended = self.until
            found = [each for each in found if each.written_at <= ended and (kind != "letter" or each.wake <= wake)]
        return found[:most]

    def _section(self, heading: str, text: str, whole: Command, *, is_quoted: bool = False) -> Section:
        text = audience.public_part(text) if self.unmarked_only and audience.ANY_MARK.search(text) else text
        return Section(f"{heading}\n{quote(text) if is_quoted else text}", whole)

    def _letter(self, letter: Letter, level: str, whole: Command) -> Section:
        heading = _("Your letter of {at}", at=self.tx.local(letter.written_at))
        return self._section(f"{level} {heading}", letters.with_own_fields(letter), whole)

    async def letter(self) -> Chapter:
        found = [self._letter(each, "##", command("letter read")) for each in await self._listed("letter", 1)]
        if not found and not self.until:
            found = [Section(_("You have no letter yet. Leave one with {step}.", step=hints.step("sleep TEXT")))]
        return Chapter("letter", found, tier=Tier.NOW, weight=8)

    async def earlier_letters(self) -> Chapter:
        """Return the other letters since the last digest, each whole or not at all."""
        digest = next(iter(await self._listed("digest", 1)), None)
        sections = [
            self._letter(each, "###", command("letter read {id}", id=each.id))
            for each in (await self._listed("letter", MOST_LETTERS))[1:]
            # A digest is written in mid-session, so that wake's own letter comes after it.
            if not digest or (each.wake, each.sorts_at, each.id) > (digest.wake, digest.sorts_at, digest.id)
        ]
        heading = "## " + _("Your earlier letters since your last digest, newest first")
        return Chapter(
            "earlier_letters", sections, heading, Tier.IF_THERE_IS_ROOM, 6, sys.maxsize, command("letter list")
        )

    async def batons(self, *, summary: bool) -> list[Chapter]:
        """Return the newest baton that the persona wrote, and its client's summary.

        The summary is left out if the persona has since written a baton, or a letter in a later wake.
        """
        found, chapters = await self._listed("baton", 1), []
        own = await stored_letters.newest_own(self.tx, self.persona.id, "baton")
        if self.until:
            own = next(
                (each for each in await self._listed("baton", sys.maxsize) if "automatic" not in each.fields), None
            )
        if own:
            heading = "## " + _("Baton, written {age}", age=self._age(own))
            whole = command("baton read" if [own] == found else "baton read {id}", id=own.id)
            chapters.append(
                Chapter(
                    "baton", [self._section(heading, letters.with_own_fields(own), whole)], tier=Tier.CORE, weight=3
                )
            )
        is_outdated = any(found and letter.wake > found[0].wake for letter in await self._listed("letter", 1))
        if summary and found and found[0] != own and not is_outdated:
            heading = "## " + _("Automatic baton: your client's own summary, {age}", age=self._age(found[0]))
            section = self._section(heading, found[0].text, command("baton read"), is_quoted=True)
            chapters.append(Chapter("summary", [section], tier=Tier.PAST, weight=2))
        return chapters

    def _age(self, letter: Letter) -> str:
        return self.tx.local(letter.written_at) if self.until else clock.ago(letter.written_at, self.tx.now)

    async def digests(self) -> list[Chapter]:
        sections = []
        for each in await self._listed("digest", 1):
            heading = _("Digest, wakes {first} to {last}", first=each.first_wake or 0, last=each.wake)
            sections.append(self._section(f"## {heading}", each.text, command("digest read")))
        for each in await self._listed("forest", 1):
            heading = _("Digest of digests, wakes {first} to {last}", first=each.first_wake or 0, last=each.wake)
            sections.append(self._section(f"## {heading}", each.text, command("digest read --forest")))
        if (
            self.persona.parent_id
            and not self.until
            and await wakes.count_lived(self.tx, self.persona.id) <= 1
            and (digest := await stored_letters.newest(self.tx, self.persona.parent_id, "digest"))
        ):
            parent = await people.persona(self.tx, self.persona.parent_id)
            heading = _("From {name}, whom you were forked from", name=parent.name)
            sections.append(
                self._section(f"## {heading}", digest.text, command("digest read --parent"), is_quoted=True)
            )
        return [Chapter("digests", [each], tier=Tier.PAST) for each in sections]
