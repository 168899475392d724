"""The test for a temporary failure, and the retries that wait for one to pass."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp
import discord
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from bot.core.errors import Refusal, explain
from bot.core.text import one_line
from storage.errors import StorageError

log = logging.getLogger(__name__)
LONGEST_PAUSE, LONGEST_BAN = 60, 86_400
FEW_ATTEMPTS, FEW_SECONDS = 4, 10


def is_temporary(error: BaseException) -> bool:
    if isinstance(error, discord.HTTPException):
        return error.status >= 500 or error.status in (401, 408, 429)
    if isinstance(error, Refusal):
        return error.code in ("bad_channel", "no_history")
    return isinstance(error, OSError | aiohttp.ClientError | StorageError | discord.RateLimited)


def cause_of(error: BaseException) -> str:
    """Return in a few words why talking to Discord, or anything else, has failed."""
    if isinstance(error, discord.DiscordException | aiohttp.ClientError | TimeoutError | ConnectionError):
        return one_line(str(error) or type(error).__name__, 200)
    return explain(error).message


def attempts(what: str) -> AsyncRetrying:
    """Try again after each temporary failure, for as long as it takes, with a longer pause each time."""

    def report(state: RetryCallState) -> None:
        log.warning("%s failed, and is tried again in %g s: %s", what, state.upcoming_sleep, _error_of(state))

    return AsyncRetrying(retry=retry_if_exception(is_temporary), wait=pause(LONGEST_PAUSE), before_sleep=report)


def few_attempts(what: str) -> AsyncRetrying:
    """Retry as `attempts` does, but raise the failure after a few seconds, since other events are waiting."""
    return attempts(what).copy(stop=stop_after_attempt(FEW_ATTEMPTS) | stop_before_delay(FEW_SECONDS), reraise=True)


def pause(longest: float) -> Callable[[RetryCallState], float]:
    """Return a back-off that is never shorter than the server asked for."""
    return lambda state: max(backoff(longest)(state), _asked_to_wait(_error_of(state)))


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _asked_to_wait(error: BaseException | None) -> float:
    """Return an error's Retry-After in seconds. discord.py honours only Discord's own, and not Cloudflare's."""
    if isinstance(error, BaseExceptionGroup):
        return max(map(_asked_to_wait, error.exceptions))
    if isinstance(error, discord.HTTPException):
        with suppress(ValueError):
            return min(float(error.response.headers.get("Retry-After", 0)), LONGEST_BAN)
    return _asked_to_wait(error.__cause__) if error else 0


def backoff(longest: float) -> wait_exponential:
    return wait_exponential(multiplier=0.5, max=longest)


async def until_done(what: str, attempt: Callable[[], Awaitable[None]]) -> None:
    """Call `attempt` until it succeeds, pausing after each temporary failure."""
    async for each in attempts(what):
        with each:
            await attempt()
