"""Finding the cogs that the bot runs with: every one that a module of this package defines."""

import importlib
import pkgutil

import cogs
from cogs.base import TavernCog

for module in pkgutil.iter_modules(cogs.__path__, "cogs."):
    importlib.import_module(module.name)

COGS = tuple(TavernCog.__subclasses__())
