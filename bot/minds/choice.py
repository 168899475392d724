"""Which mind a persona has."""

import importlib.util
import re
import shutil
from dataclasses import dataclass

from pydantic import SecretStr

from bot.errors import Refusal
from bot.i18n import _
from bot.settings import A_MIND, LONGEST_MIND, MIND, Settings
from bot.tavern.context import Tx
from bot.text import one_line
from storage import roster
from storage.roster import Persona

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}
OPENAI_COMPATIBLE = ("openai", "openai-chat", "openai-responses", "ollama")


@dataclass(frozen=True)
class Mind:
    spec: str
    timeout: float
    base_url: str | None = None
    api_key: SecretStr | None = None

    @property
    def can_judge(self) -> bool:
        """Whether it can read and weigh a text, as a dream or a letter needs. The mock only echoes."""
        return self.spec != "mock"

    @property
    def lack(self) -> str | None:
        """What has to be installed before it can think, if anything."""
        if self.spec in PROGRAMS and not shutil.which(PROGRAMS[self.spec]):
            return _("`{program}` is not on the PATH. Install it, and sign in.", program=PROGRAMS[self.spec])
        if ":" in self.spec and not importlib.util.find_spec("pydantic_ai"):
            return _("The `model` extra is not installed: `uv tool install '.[model]'`.")
        return None


def check(spec: str) -> None:
    if len(spec) > LONGEST_MIND or not re.fullmatch(MIND, spec):
        raise Refusal("bad_mind", _("{spec!r} is no mind. Give {expected}.", spec=one_line(spec), expected=_(A_MIND)))


def named(settings: Settings, spec: str) -> Mind | None:
    """Return the mind of that name. A server's key never goes to another provider."""
    check(spec)
    provider = spec.partition(":")[0]
    if settings.mind_base_url and provider not in (*OPENAI_COMPATIBLE, settings.mind.partition(":")[0]):
        mind = Mind(spec, settings.mind_timeout)
    else:
        mind = Mind(spec, settings.mind_timeout, settings.mind_base_url, settings.mind_api_key)
    return None if spec == "none" else mind


def for_all_dreams(settings: Settings) -> Mind | None:
    if not settings.dream_model:
        return None
    return Mind(settings.dream_model, settings.dream_timeout, settings.dream_base_url, settings.dream_api_key)


async def of(tx: Tx, persona: Persona, *, for_dream: bool = False) -> Mind | None:
    """Return the persona's mind. A guest's has only one that the owner gave it by name."""
    is_guest = (await roster.actor(tx, persona.actor_id)).is_guest
    if for_dream and not is_guest and (mind := for_all_dreams(tx.settings)):
        return mind
    return named(tx.settings, persona.mind or ("none" if is_guest else tx.settings.mind))


async def required(tx: Tx, persona: Persona) -> Mind:
    if mind := await of(tx, persona):
        return mind
    raise none_set(persona)


def none_set(persona: Persona) -> Refusal:
    return Refusal("no_mind", _("{name} has no mind. {how}", name=persona.name, how=how_to_set(persona.name)))


def how_to_set(name: str) -> str:
    return _(
        "The owner sets one with `tavernkeep persona set {name} --mind claude-code` (or codex, gemini, "
        "provider:model).",
        name=name,
    )
