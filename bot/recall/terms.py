"""The terms that a text is found by.

Words in spaced scripts lose their accents, and are stemmed. Chinese and Japanese give each character and each
overlapping pair, which finds a word of any length without a dictionary. Korean is treated the same way, because it
attaches particles to its words.
"""

import re
import unicodedata
from functools import lru_cache
from operator import add

import snowballstemmer

from bot.core.text import UNSPACED, fold

EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
HANGUL = "\uac00-\ud7a3"
RUN_OR_WORD = re.compile(rf"([{UNSPACED}]+|[{HANGUL}]+)|([^\W_{UNSPACED}{HANGUL}]+(?:\+\+|#(?!\w))?|[{EMOJI}])")
# Latin and Greek letters without their accents. In other scripts a mark makes another letter.
UNACCENTED = {
    code: "".join(part for part in unicodedata.normalize("NFD", chr(code)) if not unicodedata.combining(part))
    for code in (*range(0xC0, 0x400), *range(0x1E00, 0x2000))
} | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
ACCENTED = re.compile("[\u00c0-\u03ff\u1e00-\u1fff]")
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can could d did do
    does doing done don during each few for from had has have having he her here hers him his how i if in into is
    it its just ll m me more most my no nor not of off on once only or other our out over own re s same she should
    so some such t than that the their them then there these they this those through to too under until up us ve
    very was we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
# Stemming misses these irregular forms. They matter because a question says "buy" where its answer says "bought".
IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
    driven:drive drove:drive eaten:eat fell:fall felt:feel flew:fly forgot:forget forgotten:forget found:find
    gave:give given:give gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know
    known:know led:lead lost:lose made:make meant:mean men:man met:meet paid:pay people:person ran:run rode:ride
    said:say sang:sing saw:see seen:see sent:send shot:shoot slept:sleep sold:sell spent:spend spoke:speak
    stood:stand swam:swim taken:take taught:teach thought:think threw:throw told:tell took:take went:go
    women:woman won:win wore:wear written:write wrote:write""".split()  # noqa: SIM905
)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) < 3 or len(word) > 30 or not (word.isascii() and word.isalpha()):
        return word[:60]
    # Each call makes its own stemmer, because a stemmer keeps state and dreams run in threads.
    return str(snowballstemmer.stemmer("english").stemWord(IRREGULAR.get(word, word)))


def pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def is_pair(term: str) -> bool:
    """Return whether a term of several characters comes from a script that is split into pairs."""
    return bool((found := RUN_OR_WORD.match(term)) and found[1])


def plain(text: str) -> str:
    """Return the text folded, and without accents."""
    return ACCENTED.sub(lambda letter: letter[0].translate(UNACCENTED), fold(text))


def for_index(text: str) -> str:
    """Return the text's terms for the index, separated by spaces."""
    terms: list[str] = []
    for run, word in RUN_OR_WORD.findall(plain(text)):
        if run:
            terms += run
            terms += pairs(run)
        else:
            terms.append(stem(word))
    return " ".join(terms)


def for_query(text: str) -> list[str]:
    """Return a query's distinct terms, without stop words unless there is nothing else."""
    pieces = RUN_OR_WORD.findall(plain(text))
    terms: list[str] = []
    for run, word in [(run, word) for run, word in pieces if word not in STOP_WORDS] or pieces:
        terms += (pairs(run) or [run]) if run else [stem(word)]
    return list(dict.fromkeys(terms))


def phrases(text: str) -> list[list[str]]:
    """Return the runs of terms that stand side by side in the index of any text that holds this one."""
    found: list[list[str]] = [[]]
    for run, word in RUN_OR_WORD.findall(plain(text)):
        if run:
            found += [pairs(run) or [run], []]
        else:
            found[-1].append(stem(word))
    return [each for each in found if each]
