"""The bot's log: logs/tavernkeep.log in the home, and the terminal. No secret reaches either."""

import logging
import re
from logging.handlers import RotatingFileHandler

from bot.settings import Settings
from bot.text import printable

WEBHOOK_TOKEN = re.compile(r"(/(?:webhooks|interactions)/\d+/)[\w.-]+")


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = [
            secret.get_secret_value() for secret in (settings.discord_token, settings.dream_api_key) if secret
        ]

    def format(self, record: logging.LogRecord) -> str:
        text = WEBHOOK_TOKEN.sub(r"\1[secret]", super().format(record))
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return printable(text)


def start(settings: Settings, *, to_terminal: bool) -> None:
    folder = settings.home / "logs"
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder.mkdir(exist_ok=True)
    handlers: list[logging.Handler] = [
        RotatingFileHandler(
            folder / "tavernkeep.log", maxBytes=2_000_000, backupCount=3, encoding="utf-8", errors="replace"
        )
    ]
    handlers += [logging.StreamHandler()] if to_terminal else []
    for handler in handlers:
        handler.setFormatter(_Formatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=handlers)
    for ours in ("bot", "cogs"):
        logging.getLogger(ours).setLevel(logging.INFO)
