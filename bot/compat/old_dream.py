"""Released names of the dream."""

from bot.dream.dreamers import briefing as briefings
from bot.dream.gather.material import Material
from bot.dream.language.scoring import _verdict
from bot.dream.language.statements import Block
from bot.dream.plan import Plan
from bot.minds import calls, choice, exchange
from bot.settings import Settings


class NoPlan(Exception):
    """The model gave no usable plan. The message says why."""


async def propose(settings: Settings, briefing: str) -> Plan:
    """Ask a model for a plan, for no persona and so on no budget."""
    if (mind := choice.for_all_dreams(settings)) is None:
        raise NoPlan("TAVERN_DREAM_MODEL")
    request = exchange.MindRequest("", exchange.said(briefing), schema=Plan.model_json_schema())
    try:
        return calls.shaped(await calls.think(mind, request), Plan)
    except exchange.MindError as error:
        raise NoPlan(settings.without_secrets(calls.without_keys(settings, str(error)))) from None


def judge(sentence: str, block: Block) -> tuple[int, str]:
    """Return how sure it is that a sentence of a note lasts, and its kind."""
    verdict = _verdict(sentence, block, "", "note")
    return verdict.sureness, verdict.kind


def compose(material: Material) -> briefings.Briefing:
    """Return the first page of a briefing, behind the task."""
    return briefings.with_task(material, briefings.pages(material)[0])
