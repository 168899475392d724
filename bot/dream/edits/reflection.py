"""The checks on a model's reflection: each line has a source, and only the human speaks for the human."""

import re

from bot.core import secrets
from bot.core.i18n import _
from bot.core.text import one_line
from bot.dream.edits.guards import flat
from bot.dream.gather.material import Material
from bot.dream.language import scoring
from bot.dream.language.statements import Source
from bot.dream.plan import Reflection
from bot.recall import terms

QUOTED = re.compile(r'“([^”]+)”|"([^"]+)"|「([^」]+)」')
CITATION = re.compile(r"\s*\[[^\[\]]*\]\W*$")
MOST_LINES, LONGEST_LINE = 10, 400


def _source_of(text: str, sources: list[Source]) -> Source | None:
    """Return the source that a line cites, or else the first source that has two thirds of the line's words."""
    if cited := [source for source in sources if re.search(rf"{re.escape(source.id)}(?!\d)", text)]:
        return cited[0]
    own = set(terms.for_query(text))
    return next(
        (s for s in sources if own and 3 * len(own & set(terms.for_index(s.text).split())) >= 2 * len(own)), None
    )


def _humans_source(text: str, material: Material) -> Source | None:
    """Return the source in which the human said everything that the line quotes."""
    quotes = [flat("".join(each)).strip(".。") for each in QUOTED.findall(text)] or [flat(CITATION.sub("", text))]
    for source in material.sources:
        said = flat(" ".join(scoring.human_words(source, material.owner)))
        if all(quote and quote in said for quote in quotes):
            return source
    return None


def without_secrets(reflection: Reflection) -> Reflection:
    return Reflection(
        **{
            name: [
                _shortened(text)
                for text in texts[:MOST_LINES]
                if not secrets.holds_secret(CITATION.sub("", text[:2000]))
            ]
            for name, texts in reflection.model_dump().items()
        }
    )


def _shortened(text: str) -> str:
    citation = CITATION.search(text[-300:])
    return (
        one_line(text.removesuffix(citation[0]), LONGEST_LINE) + f" {flat(citation[0])}"
        if citation
        else one_line(text, LONGEST_LINE)
    )


def grounded(reflection: Reflection, material: Material) -> tuple[Reflection, list[str]]:
    """Return the reflection's lines that have a source, each with a citation, and why each other line is left out."""
    kept: dict[str, list[str]] = {"watch": reflection.watch}
    left_out = []
    for name, texts in reflection.model_dump(exclude={"watch"}).items():
        for number, text in enumerate(map(_shortened, texts[:MOST_LINES]), 1):
            is_felt = name == "human_felt"
            if source := _humans_source(text, material) if is_felt else _source_of(text, material.sources):
                kept.setdefault(name, []).append(f"{CITATION.sub('', text)} [{source.id}]")
            else:
                why = _("It does not quote the human's own words.") if is_felt else _("It cites no source.")
                left_out.append(f"{name} #{number}: {why}")
    return Reflection(**kept), left_out
