"""The cogs that the bot runs with."""

from cogs.auto_message import AutoMessage
from cogs.chat import Chat
from cogs.checkin import Checkin
from cogs.dialogue import Dialogue
from cogs.dings import Dings
from cogs.dreams import Dreams
from cogs.house import House
from cogs.memory import Memory

COGS = (Chat, House, AutoMessage, Checkin, Dings, Dialogue, Dreams, Memory)
