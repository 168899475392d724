"""Settings: the environment, then ./.env, then .env in the home."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic.fields import FieldInfo
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from bot.core import env_file, i18n
from bot.core.errors import Refusal
from bot.core.i18n import N_, _

LOCAL_FILE = Path(".env")
URL_LOGIN = re.compile(r"://\S{1,500}@")
URL_QUERY = re.compile(r"(://[^\s?]{1,500})\?[^\s'\"]+")
MIND = r"^(?:none|mock|claude-code|codex|gemini|[\w/-]+:\S+)$"
LONGEST_MIND = 240
A_MIND = N_("none, mock, claude-code, codex, gemini, or provider:model such as anthropic:claude-haiku-4-5")
Tokens = Annotated[int, Field(ge=0, le=1_000_000)]
LoopLength = Annotated[int, Field(ge=0, le=200)]
DiscordId = Annotated[int, Field(gt=0, lt=2**63)]
A_NUMBER = N_("a whole number from 0 to 1,000,000")
A_LOOP_LENGTH = N_("a whole number from 0 to 200")
AN_ID = N_("a Discord id, which is a long number")
EXPECTED = {
    "channel_id": AN_ID,
    "owner_discord_id": AN_ID,
    "owner": N_("a name of 1 to 64 characters"),
    "language": N_("en, zh-TW or zh-CN"),
    "timezone": N_("a time zone such as Asia/Taipei"),
    "session_idle_hours": N_("a number of hours above 0"),
    "loop_fast_messages": A_LOOP_LENGTH,
    "loop_empty_messages": A_LOOP_LENGTH,
    "loop_fast_minutes": N_("a number of minutes above 0"),
    "attachment_limit_mb": N_("a number of megabytes from 0 to 1,000"),
    "attachment_store_mb": N_("a number of megabytes"),
    "strict": N_("true or false"),
    "dialogue_rounds": N_("2 or 3"),
    "dream_cron": N_("a cron line such as 0 3 * * *"),
    "dream_model": N_("provider:model, such as anthropic:claude-haiku-4-5"),
    "dream_base_url": N_("an address that starts with http:// or https://"),
    "dream_timeout": N_("a number of seconds from 0.1 to 600"),
    "mind": A_MIND,
    "mind_base_url": N_("an address that starts with http:// or https://"),
    "mind_timeout": N_("a number of seconds from 0.1 to 600"),
    "mind_context": N_("a number of characters from 2,000 to 2,000,000"),
    "mind_tokens_per_day": N_("a whole number"),
    "stand_in_after": N_("a number of seconds from 0 to 86,400"),
    "brief_budget": N_("a number of characters from 2,000 to 1,000,000"),
    "home": N_("a folder"),
    "letters_dir": N_("a folder"),
}
# These say who is calling, or matter only to the bot, so processes may differ in them.
NOT_RULES = {"home", "as", "pinned_to", "discord_token", "channel_id", "owner_discord_id"}
# These say where keys, letters and memory go, and what may be spent. Any cloned project can have a ./.env.
NOT_FROM_A_FOLDER = ("mind", "dream_model", "dream_base_url", "dream_api_key", "letters_dir")
# Each key, with the two settings that name the key's server.
SERVERS = {"mind_api_key": ("mind", "mind_base_url"), "dream_api_key": ("dream_model", "dream_base_url")}
KEY_VARIABLE = re.compile(r".*_(?:API_KEY|TOKEN)", re.IGNORECASE)
SHORTEST_KEY = 8  # A local server's dummy key, such as "none", is an ordinary word.
BEARER_KEY = re.compile(r"tk_[\w-]{43}", re.ASCII)  # as `actor key` makes them


def default_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("tavernkeep", appauthor=False)


class Settings(BaseSettings):
    """The tavern's settings. See .env.example for what each one means. `load` reads them from where users put them."""

    model_config = SettingsConfigDict(
        env_prefix="TAVERN_", env_prefix_target="all", extra="ignore", populate_by_name=True
    )

    home: Path = Field(default_factory=default_home)
    pinned_to: str | None = Field(default=None, alias="as")
    discord_token: SecretStr | None = None
    channel_id: DiscordId | None = None
    owner: str = Field(default="Tim", min_length=1, max_length=64)
    owner_discord_id: DiscordId | None = None
    language: Literal["en", "zh-TW", "zh-CN"] = "en"
    timezone: str | None = None
    opening_balance: Tokens = 100
    fire_fee: Tokens = 1
    checkin_reward: Tokens = 5
    courier_reward: Tokens = 1
    post_reward: Tokens = 0
    post_rewards_per_day: Tokens = 20
    session_idle_hours: float = Field(default=6, gt=0, le=1_000_000)
    writes_per_minute: Tokens = 60
    loop_fast_messages: LoopLength = 28
    loop_fast_minutes: float = Field(default=10, gt=0, le=1_000_000)
    loop_empty_messages: LoopLength = 20
    loop_empty_length: Tokens = 120
    wakes_per_hour: Tokens = 20
    attachment_limit_mb: float = Field(default=25, ge=0, le=1000)
    attachment_store_mb: float = Field(default=1000, ge=0, le=10_000_000)
    strict: bool = False
    dialogue_rounds: int = Field(default=2, ge=2, le=3)
    letters_dir: Path | None = None
    brief_budget: int = Field(default=45_000, ge=2000, le=1_000_000)
    dream_cron: str = "0 3 * * *"
    dream_min_sessions: Tokens = 1
    dream_model: str | None = Field(default=None, pattern=r"^[\w-]+:.+")
    dream_base_url: str | None = Field(default=None, pattern=r"^https?://.+")
    dream_api_key: SecretStr | None = None
    dream_timeout: float = Field(default=120, ge=0.1, le=600)
    mind: str = Field(default="none", pattern=MIND, max_length=LONGEST_MIND)
    mind_base_url: str | None = Field(default=None, pattern=r"^https?://.+")
    mind_api_key: SecretStr | None = None
    mind_timeout: float = Field(default=120, ge=0.1, le=600)
    mind_context: int = Field(default=60_000, ge=2000, le=2_000_000)
    mind_calls_per_day: Tokens = 50
    mind_tokens_per_day: int = Field(default=1_000_000, ge=0)
    stand_in_after: float = Field(default=120, ge=0, le=86_400)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # Only `load` asks the other sources, since it must find the home before it can read the home's file.
        return (init_settings,)

    @field_validator("home", "letters_dir")
    @classmethod
    def _folder(cls, path: Path | None) -> Path | None:
        if path is None:
            return None
        path = _absolute(path)
        if path.exists() and not path.is_dir():
            raise ValueError("not a folder")
        return path

    @field_validator("language", mode="before")
    @classmethod
    def _language(cls, value: str) -> str:
        return _spelt_right(value)

    @field_validator("timezone")
    @classmethod
    def _timezone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, OSError) as error:
            raise ValueError(name) from error

    @field_validator("dream_cron")
    @classmethod
    def _cron(cls, line: str) -> str:
        if line == cls.model_fields["dream_cron"].default:
            return line
        from cronsim import CronSim, CronSimError  # aiocron accepts a bad line and then never fires.

        try:
            next(CronSim(line, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(line) from error
        return line

    @cached_property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        import tzlocal

        try:
            return tzlocal.get_localzone()
        except (ZoneInfoNotFoundError, ValueError):
            return datetime.now(UTC).astimezone().tzinfo or UTC

    @property
    def letters(self) -> Path:
        return self.letters_dir or self.home / "letters"

    @cached_property
    def keys(self) -> set[str]:
        """The token and the API keys: those in use, and any other in the environment or the home's .env."""
        used = filter(None, (self.discord_token, self.dream_api_key, self.mind_api_key))
        variables = [*os.environ.items(), *env_file.read_all(self.home / ".env").items()]
        found = {each.get_secret_value() for each in used}
        found |= {value.strip() for name, value in variables if KEY_VARIABLE.fullmatch(name)}
        return {key for key in found if len(key) >= SHORTEST_KEY}

    def without_keys(self, text: str) -> str:
        """Return the text without the token, an API key, or an actor's bearer key."""
        for key in self.keys:
            text = text.replace(key, "[secret]")
        return BEARER_KEY.sub("[secret]", text)

    def without_secrets(self, text: str) -> str:
        """Return the text without keys, and without the password in an address. This is for logs and errors."""
        for secret in filter(None, (self.discord_token, self.dream_api_key, self.mind_api_key)):  # however short
            text = text.replace(secret.get_secret_value(), "[secret]")
        return without_url_secrets(self.without_keys(text))


def without_url_secrets(text: str) -> str:
    """Return the text without the two parts of an address that can hold a secret: its login and its query."""
    return URL_QUERY.sub(r"\1?[secret]", URL_LOGIN.sub("://[secret]@", text))


def _spelt_right(language: str) -> str:
    return {name.lower(): name for name in i18n.LANGUAGES}.get(language.lower().replace("_", "-"), language)


def _absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


class _ReadFirst(BaseSettings, defer_build=True):
    """The few variables that are needed before the settings as a whole."""

    tavern_home: str | None = None
    tavern_language: str | None = None
    discord_token: str | None = None  # It may be another project's, so TAVERN_DISCORD_TOKEN always wins.


class _EnvFiles(PydanticBaseSettingsSource):
    """.env files as a source of settings.

    The source in pydantic-settings handles neither UTF-16 nor Windows paths, and trips over other projects' lines.
    """

    def __init__(self, model: type[BaseSettings], paths: Sequence[Path]) -> None:
        super().__init__(model)
        self._found = {
            name.upper(): value
            for path in paths
            if path.is_file()
            for name, value in _filled(env_file.read(path, VARIABLES)).items()
        }

    def get_field_value(self, field: FieldInfo, field_name: str) -> tuple[str | None, str, bool]:
        key = field.alias or field_name
        return self._found.get(f"{self.config.get('env_prefix', '')}{key}".upper()), key, False

    def __call__(self) -> dict[str, str]:
        values = (self.get_field_value(field, name) for name, field in self.settings_cls.model_fields.items())
        return {key: value for value, key, _is_complex in values if value}


def variable(name: str) -> str:
    """Return the variable that sets a field."""
    return f"TAVERN_{name.upper()}"


VARIABLES = {*map(variable, [*Settings.model_fields, "as"]), "DISCORD_TOKEN"}


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value.strip()}


def from_files(*paths: Path, model: type[BaseSettings] = Settings) -> dict[str, str]:
    """Return what these .env files set, by field. A later file wins."""
    return _EnvFiles(model, paths)()


def _from_everywhere(*paths: Path, model: type[BaseSettings] = Settings) -> dict[str, str]:
    return from_files(*paths, model=model) | _filled(EnvSettingsSource(model)())


def _files(home: str | Path | None) -> tuple[Path, Path]:
    """Return the home's .env file, and the local one."""
    home = home or _from_everywhere(LOCAL_FILE, model=_ReadFirst).get("tavern_home") or default_home()
    return _absolute(home) / ".env", LOCAL_FILE


def _use(language: str) -> None:
    i18n.use(language if (language := _spelt_right(language)) in i18n.LANGUAGES else "en")


def use_language() -> None:
    """Use the language that is set, whatever may be wrong with the other settings."""
    _use(_from_everywhere(*_files(None), model=_ReadFirst).get("tavern_language", ""))


def load(home: str | Path | None = None) -> Settings:
    """Read the settings, and use their language from now on. `home` wins over TAVERN_HOME."""
    files = _files(home)
    in_home, environment = from_files(files[0]), _filled(EnvSettingsSource(Settings)())
    values = _from_everywhere(*files, model=_ReadFirst) | _for_the_same_server(in_home, environment)
    settings = validated(values | _from_the_folder() | environment | {"home": str(files[0].parent)})
    i18n.use(settings.language)
    return settings


def of_home(home: Path) -> Settings:
    """Return the settings of the home's own .env, without those of this process's environment or folder."""
    return validated(from_files(home / ".env") | {"home": str(home)})


def _from_the_folder() -> dict[str, str]:
    return {name: value for name, value in from_files(LOCAL_FILE).items() if not name.startswith(NOT_FROM_A_FOLDER)}


def _for_the_same_server(in_home: dict[str, str], environment: dict[str, str]) -> dict[str, str]:
    """Return the home's values, but drop an API key if the environment names another server than the home does."""

    def server(values: dict[str, str], model: str, address: str) -> str:
        return values.get(address) or (values[model].partition(":")[0] if ":" in values.get(model, "") else "")

    moved = [
        key
        for key, names in SERVERS.items()
        if server(in_home, *names) not in ("", server(in_home | environment, *names))
    ]
    return {name: value for name, value in in_home.items() if name not in moved}


def validated(values: dict[str, str]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        _use(values.get("language", ""))
        name = str(error.errors()[0]["loc"][0])
        message = _(
            "{name} is {value!r}, but it should be {expected}.",
            name=variable(name),
            value=without_url_secrets(values.get(name, "")),
            expected=_(EXPECTED.get(name, A_NUMBER)),
        )
        raise Refusal("bad_setting", message) from None


def local_overrides(settings: Settings) -> list[str]:
    """Return a warning for each rule in ./.env that agents in other folders would not see."""
    shared = settings.home / ".env"
    elsewhere, here = validated(from_files(shared)), validated(from_files(shared) | _from_the_folder())
    rules = Settings.model_fields.keys() - NOT_RULES
    differing = {variable(name) for name in rules if getattr(here, name) != getattr(elsewhere, name)}
    message = _("{name} is set in ./.env, which agents in other folders do not read. Move it to {path}.")
    return [message.format(name=name, path=shared) for name in env_file.read(LOCAL_FILE, differing)]


def passed_over(settings: Settings) -> list[str]:
    """Return a warning for each setting in ./.env that is ignored, because it is in `NOT_FROM_A_FOLDER`."""
    shared = settings.home / ".env"
    local = {name: value for name, value in from_files(LOCAL_FILE).items() if name.startswith(NOT_FROM_A_FOLDER)}
    message = _(
        "{name} in ./.env is not used, since any project can have such a file. If it is yours, move it to {path}."
    )
    return [
        message.format(name=variable(name), path=shared)
        for name, value in local.items()
        if from_files(shared).get(name) != value
    ]
