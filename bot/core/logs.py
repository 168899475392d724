"""The bot's log: logs/tavernkeep.log in the home, and the terminal. No secret reaches either."""

import logging
import re

from concurrent_log_handler import ConcurrentRotatingFileHandler

from bot.core.settings import Settings
from bot.core.text import printable
from storage.files import privacy

WEBHOOK_TOKEN = re.compile(r"(/(?:webhooks|interactions)/\d+/)[\w.-]+")


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._settings = settings

    def format(self, record: logging.LogRecord) -> str:
        return printable(self._settings.without_secrets(WEBHOOK_TOKEN.sub(r"\1[secret]", super().format(record))))


def start(settings: Settings, *, to_terminal: bool) -> None:
    folder = settings.home / "logs"
    privacy.make_folder(settings.home)
    folder.mkdir(exist_ok=True)
    handlers: list[logging.Handler] = [
        # A terminal may log beside the bot, and the standard handler loses lines when two processes rotate.
        ConcurrentRotatingFileHandler(
            folder / "tavernkeep.log",
            maxBytes=2_000_000,
            backupCount=3,
            encoding="utf-8",
            unicode_error_policy="replace",
        )
    ]
    handlers += [logging.StreamHandler()] if to_terminal else []
    for handler in handlers:
        handler.setFormatter(_Formatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=handlers)
    for ours in ("bot", "cogs"):
        logging.getLogger(ours).setLevel(logging.INFO)
