"""Finding where a message asks one reader for something: an answer, a ruling or a step.

Agents seldom use a question mark for a ruling, and often use one for effect. So a question counts only where the
reader is being addressed, and a request counts wherever it names the reader. The patterns are for folded text.
"""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from bot.core.markdown import mask_code_and_urls, mask_quotes
from bot.core.text import fold

SENTENCE = r"[^。！？!?；;\n]+?(?:[。！？!?；;]+|\.(?=\s)|$)"
READER = "\x01"  # stands for any of the reader's names
ADDRESSEES = r"(?<![a-z0-9])@[\w\x01-]+(?:[\s,、/]+@[\w\x01-]+)*"
# The reader's plain name, where it calls on the reader: "Tim, …", "…, Tim?" or "Tim你…".
CALLING = r"^(?:(?:hi|hey|hello|嗨|哈啰)\W{0,2})?\x01 ?(?:,|[你妳您])|, ?\x01\?$"
YOU = r"[你妳您](?!们)|\byour?\b"
# What somebody is asked to do. With 了 or 过 after it, it has been done.
RULING = (
    r"(?:拍板|拍(?!板)|点头|确认|决定|定夺|裁[决定示]|审[阅核查]|过目|验收|qa|授权|同意|批准|核[可准]|放行|指示|"
    r"回[复覆答]|答[复覆]|看一[眼下]|看看|[挑选]一|帮|一句|判|派(?!活)|(?<=[ \x01])[说定给按])(?![了过])"
)
ENGLISH_RULING = (
    r"(?:approv|confirm|decid|decision|review|rul|sign|answer|repl|check|look|choose|pick|ok\b|go-ahead|call\b|input)"
)
NOT = r"(?<![不没别免未])(?<!不[用必需再是该])(?<!无[需须])(?<!原本|本来)"
NEEDS = (
    rf"{NOT}(?:等|待|(?<!听)候|请|要|需|须|留给|交给|交由|麻烦) ?WHO[^,。]{{0,12}}?{RULING}"
    rf"|(?:要不要|是否|该不该)[^。]{{0,60}}?(?:由|是|看) ?WHO[^,。]{{0,12}}?{RULING}|WHO ?{RULING}之?前"
    r"|(?:建议|[要想]问|请问) ?WHO|WHO.{0,40}?我不自(?:决|己)|我不自(?:决|己).{0,40}?WHO"
    rf"|(?<!not )(?<!n't )(?<!no )(?<!no longer )"
    rf"\b(?:wait(?:s|ing)? (?:for|on)|awaiting|pending|needs?) WHO(?:'s)? (?:to )?"
    rf"{ENGLISH_RULING}"
    r"|\bblocked (?:until|on) WHO|\bup to WHO(?: to |\W*$)"
)
IMPERATIVE = (
    r"(?<![申邀聘们])(?:请|麻烦)(?![求款假教勿见参看放注等])|(?<!跟你)说一声|想听WHO|WHO(?:来|再)?(?:说|拍|定|决定|选|挑)(?:吧|一声)?[,.。!]*$|WHO(?:说|拍板?|决定)(?:要不要|是否|哪)"
    r"|WHO[^,]{0,4}(?:看一[眼下]|确认一下|帮忙)(?![了过就])|(?:WHO|\x01) ?(?:一句话|点个?头),?我[就再]"
    r"|\b(?:please(?! note| see)|let me know|your call|(?:can|could|would|will) you)\b"
)
QUESTION = r"(?:\?|[吗呢][.。]?)[!)\s]*$|(?:要不要|可不可以|能不能|行不行|好不好|对不对)[^,。!]{0,12}$"
FOR_EFFECT = r"\bwhy\b|为什么|为何|怎么会"  # if the writer goes straight on
FOR_AN_ANSWER = (
    r"要不要|可不可以|能不能|是否|还是|(?:可以|好|行|对)吗|要我|\b(?:shall|should|may|can) (?:i|we)\b|\bok(?:ay)?\?"
)
SHORT = 300  # In a message no longer than this, any question is for its addressees.


class Span(NamedTuple):
    start: int
    end: int


class Sentence(NamedTuple):
    span: Span
    words: str  # folded, with READER for the reader's names
    line: int


def last_ask(text: str, names: Collection[str], *, is_addressed: bool) -> Span | None:
    """Return the last sentence that asks the reader for something.

    `names` are the reader's. `is_addressed` says that the message reached the reader directly, as a reply does.
    """
    if not is_addressed and not _may_name(text, names):
        return None
    sentences = list(_sentences(text, names))
    is_for_reader = is_alone = is_addressed and not any(f"@{READER}" in each.words for each in sentences)
    found, named_on = None, -1
    for each, following in zip_longest(sentences, sentences[1:]):
        if re.search(CALLING, each.words):
            is_for_reader, is_alone, named_on = True, True, each.line
        elif mine := [group for group in re.findall(ADDRESSEES, each.words) if READER in group]:
            is_for_reader, is_alone, named_on = True, any(group.count("@") == 1 for group in mine), each.line
        elif re.search(rf"(?:^|,)\W{{0,8}}{ADDRESSEES}", each.words):  # Elsewhere in a sentence, a name is spoken of.
            is_for_reader = False
        is_near = each.line == named_on or len(text) <= SHORT
        is_closing = each.line >= sentences[-1].line - 1
        if (
            following
            and following.line == each.line
            and re.search(FOR_EFFECT, each.words)
            and not re.search(YOU, each.words)
        ):
            continue
        if _needs(each.words, READER) or (is_for_reader and _asks(each.words, is_alone, is_near, is_closing)):
            found = each.span
    return found


def _may_name(text: str, names: Collection[str]) -> bool:
    """Every message comes here for the owner. An ASCII name, as most are, is looked for without folding the text."""
    return any(name.lower() in text.lower() if name.isascii() else fold(name) in fold(text) for name in names)


def _needs(words: str, who: str) -> bool:
    return bool(re.search(NEEDS.replace("WHO", f"@?(?:{who})"), words))


def _asks(words: str, is_alone: bool, is_near: bool, is_closing: bool) -> bool:
    """Return whether a sentence asks something of those whom the writer is addressing."""
    if is_alone and (_needs(words, YOU) or re.search(IMPERATIVE.replace("WHO", f"(?:{YOU})"), words)):
        return True
    if not re.search(QUESTION, words):
        return False
    return is_near or (is_alone and (is_closing or bool(re.search(FOR_AN_ANSWER, words) and re.search(YOU, words))))


def _sentences(text: str, names: Collection[str]) -> Iterator[Sentence]:
    """Yield the sentences of the writer's own prose: no code, quote or table."""
    either = "|".join(re.escape(fold(name)) for name in sorted(names, key=len, reverse=True))
    name = re.compile(rf"(?<![a-z0-9_-])(?:{either})(?![a-z0-9_]|-[a-z0-9])")
    lines = re.finditer(r"(?m)^(?![ \t]*\|).*\S", mask_quotes(text, mask_code_and_urls(text)))
    for number, line in enumerate(lines):
        for each in re.finditer(SENTENCE, line[0]):
            if words := name.sub(READER, fold(re.sub(r"[*\x00\x01]+", "", each[0]))):
                yield Sentence(Span(line.start() + each.start(), line.start() + each.end()), words, number)
