"""The steps of a mock model's script, in words that hold for every client."""

import random
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Step:
    """One answer of the model. Each protocol turns `action` into its own client's tool."""

    action: str
    text: str = ""
    arguments: dict = field(default_factory=dict)
    tokens: int | None = 1000  # None stands for a nearly full context.
    delay: float = 0
    others: tuple = ()  # the calls that the same answer makes after this one

    def filling_context(self, tokens=None):
        """Report so many tokens in use that the client compacts before its next request.

        There must be something to summarise: an earlier step for Claude Code, and a `ramble` for Gemini CLI.
        """
        return replace(self, tokens=tokens)

    def after(self, seconds):
        """Answer late, which leaves time for something to happen in the middle of a turn."""
        return replace(self, delay=seconds)


def say(text):
    return Step("say", text)


def ramble():
    """Say a lot, without repeating: Gemini CLI drops a summary that saves nothing, and interrupts a loop."""
    return say(random.Random(0).randbytes(15_000).hex(" ", 4))


def overflow():
    """Refuse Claude Code's request, as Anthropic's API does when the context is really full."""
    return Step("overflow")


def rate_limit():
    return Step("rate_limit")


def call(tool, /, **arguments):
    """Call one of the tavern's MCP tools."""
    return Step("tavern", tool, arguments)


def shell(command):
    return Step("shell", command)


def write(path, text):
    """Create a file, with the client's own tool for that."""
    return Step("write", str(path), {"content": text})


def together(first, *others):
    """Make several calls in one answer."""
    return replace(first, others=others)


def subagent(prompt):
    """Start a subagent in Claude Code, and wait for it. It takes the next steps, up to its first `say`."""
    return Step("subagent", prompt)


def own_tool(tool, /, **arguments):
    """Call one of the client's own tools, by the client's name for it."""
    return Step("own", tool, arguments)


CHECK_IN = call("checkin", reframe="Prune before the frost.", trap="None so far.")
