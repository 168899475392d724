"""The built-in dreamer, which needs no model. It keeps only the plain cases, and offers the best of the rest."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import PurePosixPath

from bot.core.i18n import _, in_quotes
from bot.core.text import count_fitting, fold, one_line
from bot.dream.edits import document
from bot.dream.edits.document import Entry
from bot.dream.edits.draft import FLAG_ABOVE, HOLD_ABOVE, Change, Unfit
from bot.dream.edits.guards import Guards, entry_text
from bot.dream.gather.material import Material
from bot.dream.language import cues, scoring
from bot.dream.language.scoring import Statement
from bot.dream.language.statements import Source
from bot.dream.plan import Edit, Reflection, Type
from bot.memory import layout
from bot.recall import likeness, terms
from bot.recall.likeness import Gist, Index, Likeness

OCCASIONS_TO_PROMOTE = 3
STATE_GOES_STALE = timedelta(days=30)
MOST_NOTED = 5
MOST_KEPT, MOST_KEPT_BYTES = 30, 10_000  # per night, well below the size at which a dream is held
MOST_WEIGHED = 300  # statements compared with memory and each other. A night keeps far fewer anyway.
MOST_OFFERED = 12
PREFERS = re.compile(r"\bprefers?\b|偏好")
TYPES: dict[str, Type] = {
    "user": "user",
    "feedback": "feedback",
    "project": "project",
    "reference": "reference",
    "lesson": "feedback",
}
DEFAULT_FILES = {
    "user": "memory/people/preferences.md",
    "feedback": "memory/feedback/rules.md",
    "lesson": layout.MORE_LESSONS,
    "project": "memory/projects/decisions.md",
    "reference": "memory/reference/pointers.md",
}


@dataclass(eq=False)
class Belief:
    """Something that memory holds (`entry`), or is about to (`statement`)."""

    says: str
    day: date | None
    entry: Entry | None = None
    statement: Statement | None = None
    replaces: Entry | None = None
    occasions: set[str] = field(default_factory=set)
    overruled: bool = False

    @property
    def words(self) -> set[str]:
        place = f"{PurePosixPath(self.entry.path).stem} {self.entry.heading}" if self.entry else ""
        return set(terms.for_index(f"{place} {self.says}").split())

    @property
    def subject(self) -> set[str]:
        """The terms of the belief's subject, such as a project's name.

        The subject is a heading, or the "Heading: " that an earlier dream put in front of the entry.
        """
        if self.statement:
            title = "" if self.statement.source.author else self.statement.heading
        elif self.entry and self.entry.heading not in ("", _("Remembered"), _("From dreams")):
            title = scoring.subject(self.entry.heading)
        else:
            title = scoring.subject(self.says.partition(": ")[0]) if ": " in self.says[:40] else ""
        return set(terms.for_query(title))


def _about_something_else(new: Belief, old: Belief) -> bool:
    return bool(new.subject and old.subject and not (new.subject & old.words or old.subject & new.words))


class Reading:
    """The sources' statements, set against what memory holds, in the order in which they were made."""

    def __init__(self, guards: Guards, sources: list[Source]) -> None:
        self._guards = guards
        self._index: Index[Belief] = Index()
        self.beliefs: list[Belief] = []
        self.contradictions: list[str] = []
        for copies in guards.draft.old_entries():
            if not document.POINTER.match(copies[0].first):
                entry = copies[0]
                self._hold(
                    guards.gist(entry.says),
                    Belief(entry.says, entry.day, entry, overruled=bool(document.STALE.search(entry.first))),
                )
        found = [each for source in sources for each in scoring.read(source, guards.material.owner)]
        plain = sorted((each for each in found if each.is_plain), key=lambda each: (each.pinned, each.day))
        self.unsure = [each for each in found if not each.is_plain] + plain[:-MOST_WEIGHED]
        weighed = set(map(id, plain[-MOST_WEIGHED:]))
        for statement in sorted((each for each in found if id(each) in weighed), key=lambda each: each.day):
            self._consider(statement)

    def _hold(self, gist: Gist, belief: Belief) -> None:
        self._index.add(gist, belief)
        self.beliefs.append(belief)

    def _consider(self, statement: Statement) -> None:
        says = entry_text(statement.quote, statement.heading, statement.day)
        gist = self._guards.gist(entry_text(statement.quote, "", statement.day))
        near = [
            (likeness.compare(gist, old), old, belief) for old, belief in self._index.near(gist) if not belief.overruled
        ]
        occasion = {statement.day.isoformat()} if statement.standing else set()
        new = Belief(says, statement.day, statement=statement, occasions=occasion)
        if not (statement.corrects and self._overrule(new, gist, near)):
            for how, old, belief in near:
                if how in (Likeness.SAME, Likeness.ALIKE):
                    is_preference = (
                        statement.standing or belief.occasions or (belief.entry and "type: user" in belief.entry.first)
                    )
                    belief.occasions |= {statement.day.isoformat()} if is_preference else set()
                    if not self._is_another_matter(statement, belief) and (
                        how is Likeness.SAME or (is_preference and 3 * len(gist.terms - old.terms) <= len(gist.terms))
                    ):
                        return
            self.contradictions += [
                f"{_both(belief.says, says)} [{statement.source.id}]"
                for _how, old, belief in near
                if not _about_something_else(new, belief)
                and likeness.contradicts(
                    gist, old, both_prefer=all(PREFERS.search(fold(e)) for e in (says, belief.says))
                )
            ][:1]
        self._hold(gist, new)

    @staticmethod
    def _is_another_matter(statement: Statement, belief: Belief) -> bool:
        """Return whether the statement and the belief stand under different headings, such as two projects."""
        earlier = belief.statement
        return bool(
            earlier
            and earlier.heading
            and statement.heading
            and earlier.heading != statement.heading
            and not (earlier.source.author or statement.source.author)
            and not statement.standing
        )

    @staticmethod
    def _overrule(new: Belief, gist: Gist, near: list[tuple[Likeness, Gist, Belief]]) -> bool:
        """Let a correction overrule the belief that it is about, and return whether it did.

        It must be clear which belief is meant. Otherwise both stay, and the report asks which is right.
        """
        near = [each for each in near if not _about_something_else(new, each[2])]
        if any(how is Likeness.SAME for how, _old, _belief in near):
            return False
        fitting = [
            belief
            for _how, old, belief in near
            if likeness.overrules(gist, old) and (belief.day or date.min) <= (new.day or date.max)
        ]
        fitting = [belief for belief in fitting if belief.subject & new.words] or fitting
        if not fitting or (
            fitting[0].subject and any(each.subject not in (set(), fitting[0].subject) for each in fitting)
        ):
            return False
        fitting[0].overruled, new.replaces = True, fitting[0].entry or fitting[0].replaces
        return True

    def occasions(self) -> set[tuple[str, str]]:
        """Return each belief's words with each day on which it was met."""
        return {(belief.says, day) for belief in self.beliefs for day in belief.occasions}


def _both(first: str, second: str) -> str:
    return _("“{first}” against “{second}”", first=one_line(first, 120), second=one_line(second, 120))


def propose(guards: Guards, reading: Reading) -> None:
    """Try each edit on the guards' draft, sized so that the dream is not held."""
    placer, tonight = _Placer(guards), _within_the_limit(reading)
    days = Counter(says for says, _day in guards.material.occasions | reading.occasions())
    for belief in reading.beliefs:
        is_earned = days[belief.says] >= OCCASIONS_TO_PROMOTE
        if belief.overruled:
            continue
        if belief.entry and is_earned and "/" in belief.entry.path and "/archive/" not in belief.entry.path:
            placer.promote(belief.entry)
        elif belief.statement and belief not in tonight:
            reading.unsure.append(belief.statement)
        elif belief.statement and not (belief.replaces and placer.supersede(belief.statement, belief.replaces)):
            placer.add(belief.statement, to_index=is_earned)


def _within_the_limit(reading: Reading) -> set[Belief]:
    """Return the new beliefs that one night may add: first those for the index, and then the newest."""
    new = [each for each in reversed(reading.beliefs) if each.statement and not each.overruled]
    new.sort(key=lambda each: not (each.statement and each.statement.pinned))
    return set(new[: count_fitting((len(each.says.encode()) for each in new[:MOST_KEPT]), MOST_KEPT_BYTES)])


def offers(guards: Guards, reading: Reading) -> list[Change]:
    """Return the best statements that were not kept, each as the change that would add it."""
    placer, found = _Placer(guards), list[Change]()
    offered: Index[str] = Index()
    for text in guards.material.on_offer:
        offered.add(guards.gist(text), text)
    # Ties go to the newer statement, and then to the longer one, which is likelier to make sense alone.
    ranked = sorted(reading.unsure, key=lambda e: (e.is_plain, e.score, e.day, len(e.quote.encode())), reverse=True)
    for statement in list({each.quote: each for each in ranked}.values())[:MOST_WEIGHED]:
        if len(found) == MOST_OFFERED:
            break
        if change := placer.tried(statement):
            gist = guards.gist(document.bare(change.line))
            if not any(likeness.compare(gist, old) is Likeness.SAME for old, _text in offered.near(gist)):
                offered.add(gist, "")
                found.append(change)
    return found


def confirm_marks(guards: Guards, *, only_todays: bool = False) -> None:
    """Repeat the last dream's stale marks.

    A mark is repeated only if memory still holds the marked entry's replacement, or an unmarked copy of the entry.
    """
    held = {copies[0].says for copies in guards.draft.old_entries() if not document.STALE.search(copies[0].first)}
    for mark in guards.material.last_marks:
        if (mark.replacement or mark.entry) not in held or (only_todays and mark.day != guards.draft.today):
            continue
        marked = [entry for entry in guards.draft.find(mark.file, mark.entry) if document.STALE.search(entry.first)]
        for section, entry in {entry.section: entry for entry in marked}.items():
            guards.attempt(
                Edit(
                    op="mark_stale",
                    file=mark.file,
                    entry=entry.text,
                    under=section,
                    repeats=mark.repeats,
                    reason=mark.reason,
                )
            )


class _Placer:
    def __init__(self, guards: Guards) -> None:
        self.guards = guards
        topics = [
            path
            for path in guards.material.files
            if "/" in path and not path.endswith("/" + layout.INDEX) and "/archive/" not in path
        ]
        self.topics = {
            path: set(terms.for_query(PurePosixPath(path).stem))
            for path in topics
            if path not in DEFAULT_FILES.values()
        }

    def _edit(self, statement: Statement, file: str, **more: str) -> Edit:
        fields = {
            "op": "add",
            "file": file,
            "source": statement.source.id,
            "quote": statement.quote,
            "heading": statement.heading,
            "type": TYPES[statement.kind],
        }
        return Edit.model_validate(fields | more)

    def supersede(self, statement: Statement, old: Entry) -> bool:
        if self.guards.draft.share_changed(old.path, added=1, rewritten=len(old.lines)) > HOLD_ABOVE:
            return False
        edit = self._edit(
            statement,
            old.path,
            op="supersede",
            entry=old.text,
            under=old.section,
            reason=_("corrected on {day}", day=statement.day),
        )
        return self.guards.attempt(edit) is None

    def promote(self, entry: Entry) -> None:
        reason = _("met on three occasions")
        self.guards.attempt(
            Edit(op="move", file=entry.path, entry=entry.text, under=entry.section, to=layout.INDEX, reason=reason)
        )

    def _places(self, statement: Statement, *, to_index: bool) -> list[str]:
        """Return the files to try for the statement, best first. The last is a topic file, in case core is full."""
        added = 1 if self._index_has_section() else 3
        if statement.pinned or (to_index and self.guards.draft.share_changed(layout.INDEX, added=added) <= FLAG_ABOVE):
            return [layout.INDEX, self._topic(statement)]
        return [*([layout.LESSONS] if statement.kind == "lesson" else []), self._topic(statement)]

    def add(self, statement: Statement, *, to_index: bool) -> None:
        for place in self._places(statement, to_index=to_index):
            if self.guards.attempt(self._edit(statement, place), at_once=statement.pinned) is None:
                return

    def tried(self, statement: Statement) -> Change | None:
        """Return the change that would add the statement, if it passes the guards."""
        try:
            return self.guards.checked(self._edit(statement, self._places(statement, to_index=False)[0]))
        except Unfit:
            return None

    def _index_has_section(self) -> bool:
        heading = f"## {_('From dreams')}"
        return any(line.body == heading for line in self.guards.draft.documents.pages.get(layout.INDEX, []))

    def _topic(self, statement: Statement) -> str:
        """Return the existing topic file whose name occurs in the statement, or else the default file for its kind."""
        words = set(terms.for_index(f"{statement.heading} {statement.quote}").split()) if self.topics else set()
        named = [path for path, name in self.topics.items() if name and name <= words]
        return max(named, key=lambda path: len(self.topics[path]), default=DEFAULT_FILES[statement.kind])


def reflect(material: Material, reading: Reading) -> Reflection:
    """Return the built-in dreamer's reflection on the sources."""
    felt = [
        (glad, f"{in_quotes(one_line(text, 200))} [{source.id}]")
        for source in material.sources
        for glad, text in scoring.feelings(source, material.owner)
    ]
    new = [(belief, belief.statement) for belief in reading.beliefs if belief.statement and not belief.overruled]
    company = Counter(source.author for source in material.sources if source.author)
    newest = {source.author: source.id for source in material.sources}
    old_claims = [
        _("Verify, since it is over 30 days old: {entry}", entry=one_line(belief.says, 160))
        for belief in reading.beliefs
        if belief.entry
        and belief.day
        and material.today - belief.day > STATE_GOES_STALE
        and cues.CURRENT_STATE.search(fold(belief.says))
    ]
    return Reflection(
        went_well=[text for glad, text in felt if glad][-MOST_NOTED:],
        went_wrong=[f"{belief.says} [{said.source.id}]" for belief, said in new if said.kind == "lesson"][-MOST_NOTED:],
        human_felt=[
            _("Pleased: {text}", text=text) if glad else _("Displeased: {text}", text=text) for glad, text in felt
        ][-MOST_NOTED:],
        judgement=[
            f"{_both(belief.replaces.says, belief.says)} [{said.source.id}]" for belief, said in new if belief.replaces
        ][-MOST_NOTED:],
        relationships=[
            _("Messages from {name}: {count}", name=name, count=count) + f" [{newest[name]}]"
            for name, count in company.most_common(MOST_NOTED)
        ],
        contradictions=reading.contradictions[-MOST_NOTED:],
        watch=old_claims[:MOST_NOTED],
    )
