"""Asking a mind one question. This module is quick to load, and loads the rest only when a mind is asked."""

import asyncio
import importlib
from typing import TypeVar

from pydantic import BaseModel

from bot.core.tavern import Tavern
from bot.minds.choice import Mind
from storage.people import Persona

Shape = TypeVar("Shape", bound=BaseModel)


async def load() -> None:
    """Load pydantic-ai in a thread, so that the event loop goes on."""
    await asyncio.to_thread(importlib.import_module, "bot.minds.thinking")


async def ask(
    tavern: Tavern, persona: Persona, mind: Mind, system: str, text: str, *, may_be_silent: bool = False
) -> str:
    """Return the mind's words, or refuse with the reason why there are none."""
    await load()
    from bot.minds import exchange, thinking

    request = exchange.MindRequest(system, [exchange.said(text)])
    return exchange.words_of(await thinking.respond(tavern, persona, mind, request, may_be_silent=may_be_silent))


async def ask_for(tavern: Tavern, persona: Persona, mind: Mind, system: str, text: str, shape: type[Shape]) -> Shape:
    """Return the mind's reply as `shape`, or refuse."""
    await load()
    from bot.minds import exchange, thinking

    return await thinking.respond_as(tavern, persona, mind, exchange.MindRequest(system, [exchange.said(text)]), shape)
