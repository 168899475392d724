"""Which mind a persona has."""

import importlib.util
import os
import re
import shutil
from dataclasses import dataclass

from pydantic import SecretStr

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.settings import A_MIND, LONGEST_MIND, MIND, Settings
from bot.core.tavern import Tx
from bot.core.text import one_line
from storage import minds, people
from storage.people import Persona

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}
OPENAI_COMPATIBLE = ("openai", "ollama")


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
        """A message that says what must be installed before the mind can think, or None."""
        if self.spec in PROGRAMS and not shutil.which(PROGRAMS[self.spec]):
            return _("`{program}` is not on the PATH. Install it, and sign in.", program=PROGRAMS[self.spec])
        if ":" in self.spec and not importlib.util.find_spec("openai"):
            return _("The `model` extra is not installed: `uv tool install '.[model]'`.")
        return None


def check(spec: str) -> None:
    if len(spec) > LONGEST_MIND or not re.fullmatch(MIND, spec):
        raise Refusal("bad_mind", _("{spec!r} is no mind. Give {expected}.", spec=one_line(spec), expected=_(A_MIND)))


def _provider(spec: str) -> str:
    """Return a mind's provider, or "" for a coding agent. Every `openai-*` provider counts as `openai`."""
    provider, is_provided, _model = spec.partition(":")
    return re.sub("^openai-.*", "openai", provider) if is_provided else ""


async def named(tx: Tx, spec: str) -> Mind | None:
    """Return the mind of that name. It gets TAVERN_MIND_API_KEY only if the key was set for its server."""
    check(spec)
    settings, provider = tx.settings, _provider(spec)
    if settings.mind_base_url:
        is_its_server = provider in (*OPENAI_COMPATIBLE, _provider(settings.mind))
    else:
        is_its_server = bool(settings.mind_api_key) and provider == (
            _provider(settings.mind) or await _only_provider(tx, spec)
        )
    server = (settings.mind_base_url, settings.mind_api_key) if provider and is_its_server else ()
    return None if spec == "none" else Mind(spec, settings.mind_timeout, *server)


async def _only_provider(tx: Tx, wanted: str) -> str | None:
    """Guess which provider TAVERN_MIND_API_KEY is for, when no setting says.

    If exactly one provider is in use, and it has no API key variable of its own, return it. Otherwise return None.
    """
    called = set(await minds.minds_called(tx)) - {tx.settings.dream_model or ""}
    providers = {
        _provider(spec) for spec in (wanted, *called, *(each.mind or "" for each in await people.personas(tx)))
    } - {""}
    only = providers.pop() if len(providers) == 1 else None
    return only if only and f"{only.upper()}_API_KEY" not in os.environ else None


def for_all_dreams(settings: Settings) -> Mind | None:
    if not settings.dream_model:
        return None
    return Mind(settings.dream_model, settings.dream_timeout, settings.dream_base_url, settings.dream_api_key)


async def of(tx: Tx, persona: Persona, *, for_dream: bool = False) -> Mind | None:
    """Return the persona's mind. A guest's persona gets no default, only a mind that the owner set for it."""
    is_guest = (await people.actor(tx, persona.actor_id)).is_guest
    if for_dream and not is_guest and (mind := for_all_dreams(tx.settings)):
        return mind
    return await named(tx, persona.mind or ("none" if is_guest else tx.settings.mind))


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
