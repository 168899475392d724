"""The owner's day, as `today` and `todo list` tell it."""

from dataclasses import dataclass

from bot.continuity.todos import TodoData
from bot.operations import runner
from bot.operations import today as operation
from bot.operations.registry import Door
from bot.operations.runner import Ticket
from bot.tavern.context import Tavern


@dataclass
class Today:
    owner: str
    day: operation.Today
    todos: list[TodoData]
    signs = operation.SIGNS


async def read(tavern: Tavern, owner: str) -> Today:
    """Ask as the owner, and not through the dispatcher, which would count the page as a look."""
    ticket = Ticket(Door.CLI, name=owner)
    day, todos = await runner.call(tavern, ticket, "today"), await runner.call(tavern, ticket, "todo list")
    return Today(owner, day.data, todos.data["todos"])
