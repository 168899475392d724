"""The checks that every edit passes, whoever proposed it."""

import re
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, cached_property

from bot.core import audience, markdown, secrets
from bot.core.audience import Audience, Viewer
from bot.core.i18n import N_, _
from bot.core.text import UNSPACED, fold, neutralise, one_line, printable
from bot.dream.edits import document
from bot.dream.edits.draft import Change, Draft, Unfit
from bot.dream.gather.material import Material
from bot.dream.language import relative_dates, scoring, statements
from bot.dream.language.statements import Source
from bot.dream.plan import Edit, Repeat
from bot.memory import layout
from bot.recall import likeness, terms
from bot.recall.likeness import Gist, Index, Likeness
from storage.files.memory_folder import caseless, is_memory_path
from storage.lessons import Lesson

NUMBER = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:[.:]\d+)*")
# Numbers and dates that are spelt out, in folded text. A lone 一 is mostly part of another word.
SPELT_OUT = re.compile(
    r"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|once|twice|half"
    r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|april|(?<=in )may|june|july|august|september|october|november|december)(?=s?\b)"
    r"|(?:周|星期|礼拜)[一二三四五六日天]|[一零〇二两三四五六七八九十百千万]{2,}|[二两三四五六七八九十]|一(?=[月日号点份次])"
)
WORD = re.compile(
    rf"(?=([{UNSPACED}]{{2}}|(?<![^\W{UNSPACED}])[^\W{UNSPACED}]+))"
)  # In unspaced scripts, each pair of characters counts as a word.
PATH = re.compile(r"`?[\w.~:-]*[/\\]\S+")
LONGEST_ENTRY = 1200
SHORTEST_QUOTE = 6  # bytes
NEIGHBOURHOOD, MOST_LINES = 400, 20  # the most characters between two lines of a quote; the most lines in a quote
NOT_QUOTED = N_("Its quote is not in the source word for word.")
NOT_GATHERED = N_("Its source is not among the gathered ones.")
MARGIN = 600  # bytes left free in a core file, for marks and for `remember`


def flat(text: str) -> str:
    """Return the text with each run of white space as one space."""
    return " ".join(text.split())


def entry_text(words: str, heading: str, day: date) -> str:
    """Return the words as one line with absolute dates. Nothing in it can pass for a mark, a tag or an escape code."""
    words, heading = (each.replace("**", "") if each.count("**") % 2 else each for each in (words, heading))
    text = flat(relative_dates.absolute(f"{heading}: {words}" if heading else words, day))
    return printable(neutralise(text)).replace("<!--", "<!‐‐").replace("-->", "‐‐>")


def _figures(text: str) -> set[str]:
    folded = fold(text)
    return {*NUMBER.findall(folded), *SPELT_OUT.findall(folded)}


def _audience_of(text: str, quoted: str, source: Source) -> Audience:
    """Return the audience of a new entry.

    A dreamer reads private texts too, and could leak them in its wording. So an entry is as public as its source only
    if all its words occur in that source.
    """
    has_other_words = set(WORD.findall(fold(text))) - set(WORD.findall(fold(f"{quoted} {source.text}")))
    return min(source.audience, Audience.PERSONA) if has_other_words else source.audience


class _Quotable:
    """A source as the guards read it: without its code."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = flat("\n".join(markdown.prose_lines(source.text)))

    @cached_property
    def blocks(self) -> list[tuple[str, statements.Block]]:
        return [(flat(block.text), block) for block in statements.blocks(self.source.text)]

    def block_of(self, quote: str) -> statements.Block:
        return next((block for text, block in self.blocks if quote in text), statements.Block(quote))

    def lines_of(self, quote: str) -> list[str]:
        """Return a quote's lines without their bullets, if the source has them in that order, and near each other."""
        lines = [
            flat(line[bullet.end() if (bullet := statements.BULLET.match(line)) else 0 :]) for line in quote.split("\n")
        ]
        lines = [line for line in lines if line]
        pattern = f".{{0,{NEIGHBOURHOOD}}}?".join(map(re.escape, lines[:MOST_LINES]))
        is_there = all(line in self.text for line in lines) and (len(lines) == 1 or re.search(pattern, self.text))
        if not is_there or len(lines) > MOST_LINES or len("".join(lines).encode()) < SHORTEST_QUOTE:
            raise Unfit(_(NOT_QUOTED))
        return lines

    def around(self, lines: list[str]) -> str:
        """Return the quote with its heading and its neighbouring lines, leaving out any that hold a secret."""
        places = [i for i, (text, _block) in enumerate(self.blocks) if lines[0] in text or lines[-1] in text][:2]
        near = [block for place in places for _text, block in self.blocks[max(place - 3, 0) : place + 4]]
        texts = dict.fromkeys(text for block in near for text in (block.heading, block.lead_in, block.text))
        return ". ".join(text for text in texts if not secrets.holds_secret(text))


def _joined(lines: list[str]) -> str:
    """Return a lead-in and its list as one line."""
    return flat(
        " ".join(line if line[-1] in ":：.。;；,，!！" else f"{line};" for line in lines[:-1]) + f" {lines[-1]}"
    )


class Guards:
    """The checks on a dream's edits. Each edit that passes is applied to `draft` before the next is checked."""

    def __init__(self, material: Material) -> None:
        self.material = material
        self.draft = Draft(material.files, material.today.isoformat(), material.last_marks)
        self._sources = {source.id: source for source in material.sources}
        self._quotable: _Quotable | None = None
        self._may_create = cache(material.may_create)
        self._known: Index[str] = Index()
        for copies in self.draft.old_entries():
            self._known.add(self.gist(copies[0].says), copies[0].says)
        for block in statements.blocks(material.identity):
            for start, end in block.sentences():
                self._known.add(self.gist(block.text[start:end]), block.text[start:end])
        self._dropped: Index[str] = Index()
        for text in material.dropped:
            self._dropped.add(self.gist(text), text)

    def gist(self, text: str) -> Gist:
        return likeness.gist(text, self.material.owner)

    def attempt(self, edit: Edit, *, at_once: bool = False) -> str | None:
        """Apply the edit, or return why it is left out."""
        try:
            change = self.checked(edit)
            self.draft.apply(replace(change, at_once=True) if at_once else change)
        except Unfit as unfit:
            return str(unfit)
        if change.line:
            self._known.add(self.gist(document.bare(change.line)), document.bare(change.line))
        return None

    def checked(self, edit: Edit) -> Change:
        """Return the change that an edit would make, or raise `Unfit`."""
        self._check_file(edit.file)
        moves = edit.op == "move" or (edit.op == "mark_stale" and edit.repeats and bool(edit.to))
        if moves:
            self._check_file(edit.to)
            if edit.file == layout.LESSONS:
                raise Unfit(_("A lesson stays in LEARN.md. Moving it would end it."))
            if edit.to == edit.file:
                raise Unfit(_("The entry is in {file} already.", file=edit.to))
        change = Change(
            edit.op,
            edit.file,
            entry="" if edit.op == "add" else self._old_words(edit),
            to=edit.to if moves else "",
            repeats=edit.repeats and edit.op == "mark_stale",
            reason=self._reason(edit),
            source=edit.source if edit.op in ("add", "supersede") else "",
            under=edit.under and edit.under.strip("# "),
        )
        if edit.op in ("add", "supersede"):
            change = self._with_new_line(change, edit)
        if edit.op == "supersede" or (edit.op == "mark_stale" and not edit.repeats):
            self._check_evidence(change, edit)
        # Only one dream reads each message. So a quote from the owner is newer than the rejection, and overrides it.
        is_owners = bool(change.source) and self._sources[change.source].kind == "owner"
        if not is_owners and self.material.turned_down.intersection(change.keys):
            raise Unfit(_("The owner has turned this down before."))
        self._check_space(change)
        return change

    def check_repeat(self, repeat: Repeat, lesson: Lesson) -> None:
        quotable = self._source(repeat)
        quotable.lines_of(repeat.quote)
        if quotable.source.day < date.fromisoformat(lesson.at[:10]) - timedelta(days=1):  # That day is in UTC.
            raise Unfit(_("Its source is older than the lesson."))

    def _old_words(self, edit: Edit) -> str:
        """Return all that the entry says, though the edit may name it by its first line."""
        named = document.bare_lines(edit.entry.split("\n"))
        wordings = {entry.says for entry in self.draft.find(edit.file, named, edit.under and edit.under.strip("# "))}
        return wordings.pop() if len(wordings) == 1 else named

    def _check_file(self, path: str) -> None:
        is_topic = path.startswith("memory/") or path in self.material.files
        if path not in (layout.INDEX, layout.LESSONS) and not (
            is_topic and is_memory_path(path) and layout.is_topic(path)
        ):
            raise Unfit(_("A dream edits only MEMORY.md, LEARN.md and topic files such as memory/projects/NAME.md."))
        pages = self.draft.documents.pages
        if path not in pages and (caseless(path) in map(caseless, pages) or not self._may_create(path)):
            raise Unfit(_("{file} cannot be read or written.", file=path))

    def _check_space(self, change: Change) -> None:
        path = change.to or change.file
        text = change.line or (change.entry if change.to else "")
        if not text or "/" in path:
            return
        sizes = self.draft.documents.sizes
        grown = sum(
            sizes[core] - len(self.material.files.get(core, "").encode()) for core in (layout.INDEX, layout.LESSONS)
        )
        needed = len(text.encode()) + MARGIN
        # MEMORY.md's own size is not checked here, because `index_upkeep` moves entries out of it afterwards.
        if (
            path == layout.LESSONS and sizes[path] + needed > layout.CORE_FILE_BYTES
        ) or grown + needed > self.material.core_allowance:
            raise Unfit(_("{file} is full. Use a topic file.", file=path))

    def _reason(self, edit: Edit) -> str:
        reason = entry_text(one_line(edit.reason, 120), "", self.material.today).replace("--", "-")
        return (
            reason
            if reason and not secrets.holds_secret(reason)
            else _("superseded")
            if edit.op == "supersede"
            else _("stale")
            if edit.op == "mark_stale"
            else ""
        )

    def _source(self, edit: Edit | Repeat) -> _Quotable:
        source = self._sources.get(edit.source)
        if source is None:
            raise Unfit(_(NOT_GATHERED))
        if self._quotable is None or self._quotable.source is not source:
            self._quotable = _Quotable(source)
        return self._quotable

    def _with_new_line(self, change: Change, edit: Edit) -> Change:
        quotable = self._source(edit)
        source, lines = quotable.source, quotable.lines_of(edit.quote)
        heading = flat(edit.heading) if flat(edit.heading) in quotable.text else ""
        blocks = [quotable.block_of(line) for line in lines]
        day, quote = blocks[0].day or source.day, _joined(lines)
        for line, block in zip(lines, blocks, strict=True):
            self._check_whole(line, flat(block.text))
            self._check_quote(line, block, is_listed=len(lines) > 1)
        # The source's author wins over the dreamer's heading, so that a dreamer cannot misattribute a quote.
        heading = source.author or heading
        text = quoted = entry_text(markdown.ADDRESSEES.sub("", quote) if source.author else quote, heading, day)
        if wording := flat(edit.text).removeprefix("- "):
            worded = entry_text(wording, "" if heading in wording else heading, day)
            is_sound = self._is_faithful(worded, text, entry_text(quotable.around(lines), "", day), day)
            text = worded if is_sound and not secrets.holds_secret(worded) and len(worded) <= LONGEST_ENTRY else text
        self._check_worth(text, replaces=change.entry if edit.op == "supersede" else None)
        is_public = Viewer.PUBLIC.may_see(_audience_of(text, quoted, source))
        line = f"- {text} ({day}) <!-- type: {edit.type} -->" + ("" if is_public else f" {audience.MARK}")
        at_once = edit.file == layout.INDEX and scoring.belongs_in_index(quote, source, self.material.owner)
        about = entry_text(one_line(edit.about, 100), "", day)
        return replace(change, line=line, quote=quote, author=source.author, about=about, at_once=at_once)

    def _check_evidence(self, change: Change, edit: Edit) -> None:
        """Reject a stale mark unless a source speaks of the same thing as the entry.

        `mark_stale` needs no evidence if the entry is noise, or if the last dream already marked it.
        """
        entries = self.draft.find(change.file, change.entry, change.under)
        is_marked = any((mark.file, mark.entry) == (change.file, change.entry) for mark in self.material.last_marks)
        if not entries or (edit.op == "mark_stale" and (is_marked or scoring.is_noise(change.entry))):
            return
        if edit.quote:
            evidence = [_joined(self._source(edit).lines_of(edit.quote))]
        else:
            evidence = [block.text for source in self.material.sources for block in statements.blocks(source.text)]
        old = self.gist(change.entry)
        if not any(likeness.bears_on(self.gist(text), old) for text in evidence):
            raise Unfit(_("No quote shows that this entry has changed: it has to be about the same thing."))

    def _check_whole(self, quote: str, around: str) -> None:
        """Reject a quote that leaves out a negation before it.

        "allowed on Fridays" is a word-for-word quote of "not allowed on Fridays", but says the opposite.
        """
        lead = likeness.CLAUSE_END.split(fold(around[: max(around.find(quote), 0)]) + " ")[-1]
        if likeness.NEGATOR.search(lead):
            raise Unfit(_("Its quote leaves out a negation. Quote the whole statement."))

    def _is_faithful(self, text: str, quoted: str, around: str, day: date) -> bool:
        """Return whether a wording says what the quote says, adding only from the lines around it."""
        if _figures(text) - _figures(f"{quoted} {around}") - {day.isoformat()}:
            return False
        # The wording must not swap one of the quote's figures for a figure from a neighbouring line.
        if _figures(text) - _figures(quoted) and _figures(quoted) - _figures(text):
            return False
        own, original = self.gist(text), self.gist(quoted)
        added = own.terms - original.terms - self.gist(around).terms - set(map(terms.stem, NUMBER.findall(text)))
        shared = own.terms & original.terms
        keeps_enough = 3 * len(shared) >= min(len(own.terms), len(original.terms))
        return keeps_enough and 3 * len(added) <= len(own.terms) and not (own.denied ^ original.denied) & shared

    def _check_quote(self, quote: str, block: statements.Block, *, is_listed: bool) -> None:
        before = block.text[: max(block.text.find(quote), 0)][-80:]
        if secrets.holds_secret(quote, f"{block.heading} {block.lead_in} {before}"):
            raise Unfit(_("It holds a secret."))
        if is_listed and PATH.fullmatch(quote):  # Under its lead-in, a path says where to find something.
            return
        if scoring.is_noise(quote) or scoring.is_noise(before.rpartition(". ")[2].rpartition("。")[2] + quote):
            raise Unfit(_("It is an activity log or passing state."))

    def _check_worth(self, text: str, replaces: str | None) -> None:
        if secrets.holds_secret(text):
            raise Unfit(_("It holds a secret."))
        if len(text) > LONGEST_ENTRY:
            raise Unfit(_("It is longer than {limit} characters.", limit=LONGEST_ENTRY))
        new = self.gist(text)
        for index, why in ((self._known, _("Memory already holds it.")), (self._dropped, _("It was dropped before."))):
            for old, says in index.near(new):
                if says == text or (says != replaces and likeness.compare(new, old) is Likeness.SAME):
                    raise Unfit(why)
