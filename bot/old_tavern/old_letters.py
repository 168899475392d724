"""Reading the old tavern's letters, digests, batons, dialogues and dings, and working out whose each letter is."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bot.core import clock, dates
from bot.core.i18n import _
from bot.core.text import fold_name
from bot.old_tavern.old_records import Tick, skipping, whole_number
from bot.old_tavern.old_tree import OldFile, Skip, Tree
from storage.files import front_matter
from storage.files.textfiles import fingerprint
from storage.letters import LetterKind

TIME_FIELDS = ("written_at", "consolidated_at", "ts_utc", "date")
NOBODY = ("n/a", "none", "null", "nobody", "unknown", "_unassigned", "unassigned")
REMARK = re.compile(r"[(（].*")
DING_HEADER = re.compile(
    r"^---[ \t]*\n(?:[ \t]*\n)*(?:[^\W\d][\w -]*[:：].*\n(?:[ \t]*\n)*){2,40}---[ \t]*$", re.MULTILINE
)
ANSWER = re.compile(r"^#{2,4} *reply by +(.+?) *@ *(.*)$", re.MULTILINE | re.IGNORECASE)
DING_TRAILERS = ("<!--.*-->", "---+", "[—–] .+ @ .+")


@dataclass
class OldLetter:
    file: OldFile
    kind: LetterKind
    header: dict[str, str]
    text: str
    at: str
    persona: str  # empty for a letter that is kept for the owner
    actor: str
    key: str
    wake: int | None
    moment: datetime | None = None  # the time in its header or file name, if any; `at` may be a guess
    keyed_as: str = ""  # the persona in its key: as signed or filed, before `attribute` corrects the name
    copies: list[OldFile] = field(default_factory=list)

    @property
    def signature(self) -> str:
        return self.header.get("written_by_persona") or self.header.get("persona", "")

    def key_with(self, text: str) -> str:
        """Return the import key that this letter would have with the given text."""
        kind = "digest" if self.kind == "forest" else self.kind
        return _key(kind, self.keyed_as, self.moment, text)


@dataclass
class OldDing:
    path: str
    header: dict[str, str]
    recipient: str
    actor: str
    at: str
    text: str
    answers: list[tuple[str, str]] = field(default_factory=list)  # time and text

    @property
    def key(self) -> str:
        return "ding " + fingerprint(f"{fold_name(self.recipient)}\0{self.header.get('ding_id')}\0{self.at}")

    def says(self, name: str) -> bool:
        """Return whether this header field is true."""
        return self.header.get(name, "").lower().startswith(("true", "yes", "1"))


def _name(tree: Tree, value: str) -> str:
    """Return the name without a remark in brackets, or an empty string for a word that means nobody."""
    if value in tree.declared:
        return value
    name = REMARK.sub("", value).strip()
    return "" if name.lower() in NOBODY else name


def _key(kind: LetterKind, persona: str, moment: datetime | None, text: str) -> str:
    return f"{kind} " + fingerprint(f"{fold_name(persona)}\0{moment or ''}\0{text}")


def _letter(tree: Tree, file: OldFile, kind: LetterKind) -> OldLetter:
    whole = tree.text(file)
    header, text = front_matter.parse(whole)
    if not text:
        raise Skip(_("It is empty."))
    if not header and re.match(r"\s*---[ \t]*\n\w+:", whole):
        tree.guess(file.path, _("Its front matter is not closed, or cannot be read, and was kept as text."))
    stated = next((header[name] for name in TIME_FIELDS if header.get(name)), "")
    moment = dates.best_moment(stated, file.name)
    # A date in the future would hide every letter that is written until then.
    now, modified = clock.utc_now(), datetime.fromtimestamp((tree.root / file.path).stat().st_mtime, UTC)
    possible = (moment, dates.best_moment(file.name), modified)
    written = next((each for each in possible if each and each <= now), now)
    at = clock.stamp(written)
    if written != dates.find_moment(stated):
        tree.guess(file.path, _("It has no usable time, so {time} was taken.", time=at))
    folder = _name(tree, file.parts.get("folder") or file.parts.get("own", ""))
    is_unassigned = kind == "letter" and file.parts.get("folder", "").lower() == "_unassigned"
    persona = _name(tree, header.get("written_by_persona") or header.get("persona", "")) or (
        "" if is_unassigned else folder
    )
    is_forest = kind == "digest" and ("shelf" in file.parts or header.get("type") == "forest_digest")
    numbered = re.match(r"(\d{1,7})_", file.name) if file.parts.get("shelf", "").lower() == "wakes" else None
    wake = int(numbered[1]) if numbered else whole_number(header.get("wake"))
    return OldLetter(
        file,
        "forest" if is_forest else kind,
        header,
        text,
        at,
        persona,
        _name(tree, header.get("actor") or file.parts.get("actor", "")),
        _key(kind, persona, moment, text),
        wake,
        moment,
        persona,
    )


def read_letters(tree: Tree, tick: Tick) -> list[OldLetter]:
    """Return the old letters, oldest first and each once.

    A copy in wakes/ or rests/ is not a letter of its own. It only supplies the original's wake number.
    """
    found: dict[str, OldLetter] = {}
    by_text: dict[tuple[str, str], OldLetter] = {}
    for kind in ("letter", "digest", "baton", "dialogue"):
        for file in sorted(tree.files[kind], key=lambda file: "shelf" in file.parts):
            tick()
            with skipping(tree, file.path):
                letter = _letter(tree, file, kind)
                original = found.get(letter.key)
                if kind == "letter":
                    same = by_text.setdefault((fold_name(letter.persona), letter.text), letter)
                    is_copy = (
                        "shelf" in file.parts and "shelf" not in same.file.parts and same.wake in (None, letter.wake)
                    )
                    original = original or (same if is_copy else None)
                if original:
                    original.wake = original.wake or letter.wake
                    original.copies.append(file)
                else:
                    found[letter.key] = letter
    return sorted(found.values(), key=lambda letter: (letter.at, len(letter.file.name), letter.file.name))


def position_of(letter: OldLetter) -> int:
    """Return the letter's place in its dialogue, from its file name and type. Its time is no reliable guide."""
    side = re.search(r"(outgoing|response)(?:[_-]?(\d)(?!\d))?", letter.file.name.lower())
    is_response = side[1] == "response" if side else "response" in letter.header.get("type", "")
    return 2 * max(int(side[2] or 1) - 1 if side else 0, 0) + is_response


def is_closing(letter: OldLetter) -> bool:
    """Return whether the letter closes its dialogue, by its header or by a `Status: CLOSED` line.

    The word "closed" in ordinary prose does not count.
    """
    marked = re.search(r"^[ \t#*>_-]*Status[\s*_]*[:：][\s*_]*CLOSED\b", letter.text, re.MULTILINE | re.IGNORECASE)
    is_exported = "delivered" in letter.header  # In an export, only the header gives the dialogue's status.
    return bool(marked and not is_exported) or letter.header.get("status", "").lower() == "closed"


def dialogues_of(letters: list[OldLetter]) -> list[list[OldLetter]]:
    """Group one folder's dialogue files into dialogues. A closing file comes last in its dialogue."""
    found: list[list[OldLetter]] = []

    def order(letter: OldLetter) -> int:
        return 99 if letter.header.get("type") == "dialogue_closing" else position_of(letter)

    for letter in sorted(letters, key=order):
        dialogue = _named_chain(found, letter)
        answers_elsewhere = not letter.persona and ".md" in _answers(letter)
        if dialogue is None and order(letter) and not letter.header.get("chain") and not answers_elsewhere:
            fitting = [each for each in found if len(each) <= order(letter) and not each[0].header.get("chain")]
            dialogue = min(
                fitting, key=lambda each: (order(letter) - len(each), _apart(each[-1], letter)), default=None
            )
        if dialogue is None:
            found.append([letter])
        else:
            dialogue.append(letter)
    return found


def _answers(letter: OldLetter) -> str:
    return letter.header.get("in_reply_to") or letter.header.get("in_response_to", "")


def _named_chain(found: list[list[OldLetter]], letter: OldLetter) -> list[OldLetter] | None:
    answers = _answers(letter)
    minute = dates.find_moment(answers)
    for dialogue in found:
        if letter.header.get("chain"):
            if dialogue[0].header.get("chain") == letter.header["chain"]:
                return dialogue
        elif any(each.file.stem in answers for each in dialogue):
            return dialogue
    waiting = (
        dialogue for dialogue in found if len(dialogue) == position_of(letter) and not letter.header.get("chain")
    )
    return next((dialogue for dialogue in waiting if minute and dialogue[-1].at[:16] == clock.stamp(minute)[:16]), None)


def _apart(first: OldLetter, second: OldLetter) -> float:
    return abs((datetime.fromisoformat(first.at) - datetime.fromisoformat(second.at)).total_seconds())


def _trimmed(text: str) -> str:
    """Return the text without the signature, rule and comment that frame an inbox entry."""
    text = text.strip()
    for trailer in DING_TRAILERS:
        rest, _newline, last = text.rpartition("\n")
        text = rest.rstrip() if re.fullmatch(trailer, last.strip()) else text
    return text


def dings(tree: Tree) -> list[OldDing]:
    found = []
    for file in tree.files["inbox"]:
        with skipping(tree, file.path):
            text = tree.text(file)
            heads = [(block, front_matter.parse(block[0])[0]) for block in DING_HEADER.finditer(text)]
            heads = [(block, header) for block, header in heads if "ding_id" in header or "from_persona" in header]
            if len(heads) < len(re.findall(r"(?im)^ding[_ -]id *:", text)):
                tree.skip(file.path, _("A ding's front matter is not closed, so that ding was left out."))
            for (block, header), end in zip(
                heads, [block.start() for block, _header in heads[1:]] + [len(text)], strict=False
            ):
                with skipping(tree, file.path, f"{header.get('ding_id', '')}: "):
                    found.append(_ding(tree, file, header, text[block.end() : end]))
    return found


def _ding(tree: Tree, file: OldFile, header: dict[str, str], body: str) -> OldDing:
    moment = dates.best_moment(header.get("ding_at", ""))
    if moment is None:
        raise Skip(_("It has no time that can be read."))
    question, *answered = ANSWER.split(body)
    ding = OldDing(
        file.path,
        header,
        _name(tree, header.get("to_persona", "")) or file.parts["folder"],
        file.parts["actor"],
        clock.stamp(moment),
        _trimmed(question),
    )
    for when, text in zip(answered[1::3], answered[2::3], strict=True):
        ding.answers.append((clock.stamp(dates.best_moment(when) or moment), _trimmed(text)))
    return ding


def folder_owners(tree: Tree, letters: list[OldLetter]) -> dict[str, str]:
    """Map each letters folder that is not named after a persona to the persona that signed most of its files."""
    signed: dict[str, list[str]] = defaultdict(list)
    for letter in letters:
        for file in (letter.file, *letter.copies) if letter.kind != "baton" else ():
            signed[file.parts["folder"]].append(letter.persona if letter.signature else "")
    for file in (*tree.files["boxes"], *tree.files["constitution"]):
        with suppress(Skip):  # A bad file is reported when it is read as a to-do list or a constitution.
            signed[file.parts["folder"]] += filter(None, [front_matter.parse(tree.text(file))[0].get("persona")])
    taken = {fold_name(name) for name in tree.declared} | set(NOBODY)
    found = {}
    for folder, signatures in signed.items():
        if signatures and fold_name(folder) not in taken | set(map(fold_name, signatures)):
            [(name, count)] = Counter(signatures).most_common(1)
            if name and count > len(signatures) / 2:
                found[folder] = name
    return found


def attribute(tree: Tree, letters: list[OldLetter], folders: dict[str, str]) -> list[OldLetter]:
    """Give each letter to the persona that wrote it. Return the letters, less any that then turn out to be copies."""
    declared = {fold_name(name) for name in tree.declared}
    personas = declared | {fold_name(letter.persona) for letter in letters if letter.signature}
    for letter in letters:
        first_word = letter.persona.partition(" ")[0]
        if fold_name(letter.persona) not in declared and fold_name(first_word) in declared:
            letter.persona = first_word  # The rest is a title.
        elif not letter.signature and letter.persona in folders:
            letter.persona = folders[letter.persona]
        elif letter.kind == "letter" and "from_persona" in letter.header and fold_name(letter.persona) not in personas:
            letter.persona = ""  # It is in a shared folder of letters between personas, not to a next self.
    distinct: dict[tuple[str, str, str, str], OldLetter] = {}
    for letter in sorted(letters, key=lambda letter: letter.persona != letter.keyed_as):
        first = distinct.setdefault((letter.kind, fold_name(letter.persona), letter.at, letter.text), letter)
        first.copies += [] if first is letter else [letter.file, *letter.copies]
    kept = set(map(id, distinct.values()))
    return [letter for letter in letters if id(letter) in kept]
