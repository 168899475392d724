import re

import pytest

from bot.core import env_file, settings
from bot.core.errors import Refusal
from tests.support.driver import ROOT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_order_of_sources_and_another_projects_file(tmp_path, monkeypatch, encoding):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.env").write_text(
        "TAVERN_FIRE_FEE=2\nTAVERN_OPENING_BALANCE=2\nTAVERN_COURIER_REWARD=2\nTAVERN_DISCORD_TOKEN=ours"
    )
    odd = (
        'tavern_fire_fee = 3 # three\r\nOTHER="never closed\r\n???\r\n'
        "DISCORD_TOKEN=theirs\r\nTAVERN_UNKNOWN=1\r\nTAVERN_STRICT=\r\n"
    )
    (tmp_path / ".env").write_bytes(
        (odd + 'export TAVERN_OPENING_BALANCE="3"\r\nTAVERN_OWNER="C:\\new\\信"').encode(encoding)
    )
    monkeypatch.setenv("TAVERN_OPENING_BALANCE", "4")
    found = settings.load()
    assert (found.courier_reward, found.fire_fee, found.opening_balance) == (2, 3, 4)
    assert found.discord_token.get_secret_value() == "ours"
    assert found.owner == "C:\\new\\信"
    assert "TAVERN_FIRE_FEE" in settings.local_overrides(found)[0]


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("FIRE_FEE", "-1", "whole number"),
        ("TIMEZONE", "../x", "Asia/Taipei"),
        ("DREAM_CRON", "0 25 * * *", "cron"),
        ("DREAM_CRON", "0 0 31 2 *", "cron"),
        ("DIALOGUE_ROUNDS", "4", "2 or 3"),
        ("LANGUAGE", "fr", "zh-TW"),
        ("CHANNEL_ID", "#tavern", "Discord id"),
    ],
)
def test_a_wrong_value_is_named(monkeypatch, name, value, wanted):
    monkeypatch.setenv(f"TAVERN_{name}", value)
    with pytest.raises(Refusal, match=f"TAVERN_{name} .* should be .*{wanted}"):
        settings.load()


def test_the_example_has_every_setting():
    named = set(re.findall(r"(?m)^#TAVERN_(\w+)=", (ROOT / ".env.example").read_text(encoding="utf-8")))
    assert named == {(field.alias or name).upper() for name, field in settings.Settings.model_fields.items()}


def test_an_unknown_key_does_no_harm_however_it_is_written(tmp_path):
    (tmp_path / ".env").write_bytes(b'TAVERN_DB="unclosed\nTAVERN_NOTE=caf\xe9\nTAVERN_FIRE_FEE=2\n')
    assert settings.load().fire_fee == 2


@pytest.mark.parametrize(
    "data", ["TAVERN_FIRE_FEE=2\n".encode("utf-16-le"), "TAVERN_OWNER=提姆".encode("big5"), b'TAVERN_OWNER="Tim']
)
def test_a_setting_that_cannot_be_read_is_named_with_its_file(tmp_path, data):
    (tmp_path / ".env").write_bytes(data)
    with pytest.raises(Refusal, match=r"TAVERN_\w+ in \.env cannot be read"):
        settings.load()


def test_only_variables_with_our_prefix_count(monkeypatch):
    for name in ("AS", "OWNER", "LANGUAGE"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv("DISCORD_TOKEN", " bare ")
    found = settings.load()
    assert (found.pinned_to, found.owner, found.discord_token.get_secret_value()) == (None, "Tim", "bare")


@pytest.mark.parametrize("value", ["Tim", "提姆 Chen", 'the "keeper"', "Tim's # 1", "C:\\new\\", "a\"b'c", "${HOME}"])
def test_what_is_written_reads_back_and_replaces_any_older_form(tmp_path, value):
    (tmp_path / ".env").write_text("# mine\nset tavern_owner=Old\nOTHER=1")
    env_file.write(tmp_path / ".env", {"TAVERN_OWNER": value})
    assert settings.load().owner == value
    assert (tmp_path / ".env").read_text(encoding="utf-8").startswith("# mine\nOTHER=1\nTAVERN_OWNER=")


def test_a_value_cannot_add_a_line():
    with pytest.raises(Refusal, match="TAVERN_OWNER cannot be written"):
        env_file.with_values("", {"TAVERN_OWNER": "Tim\nTAVERN_STRICT=1"})
