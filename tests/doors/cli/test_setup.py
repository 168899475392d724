import json
import os

import pytest

from bot.core import settings
from bot.doors.cli import setup
from tests.support.driver import command

ANSWERS = "提姆 Chen\nen\nAsia/Taipei\nMTAw.secret.part\n20\n"


def actors(home):
    return [actor["name"] for actor in json.loads(command(home, "actor", "list", "--json").stdout)["actors"]]


@pytest.fixture
def home(tmp_path):
    """It has nothing but a settings file of the user's."""
    home = tmp_path / "new"
    home.mkdir()
    (home / ".env").write_text("# mine\nTAVERN_FIRE_FEE=2\nTAVERN_OWNER=Old\n")
    return home


def test_init_gives_the_invite_link_and_keeps_the_token_private(home):
    done = command(home, "init", feed=ANSWERS)
    assert "client_id=100" in done.stdout
    assert "secret" not in done.stdout + done.stderr
    assert os.name == "nt" or (home / ".env").stat().st_mode & 0o077 == 0


def test_init_names_the_owner_and_keeps_the_users_other_settings(home):
    command(home, "init", feed=ANSWERS)
    settings = (home / ".env").read_text(encoding="utf-8")
    assert settings.startswith('# mine\nTAVERN_FIRE_FEE=2\nTAVERN_OWNER="提姆 Chen"\n')
    assert actors(home) == ["提姆 Chen"]


def test_the_end_of_input_at_the_token_is_an_empty_answer(monkeypatch):
    def ended(_prompt):
        raise EOFError

    monkeypatch.setattr(setup.stdin, "is_terminal", lambda: True)
    monkeypatch.setattr(setup.getpass, "getpass", ended)
    given = {"owner": "Ada", "language": "en", "timezone": "UTC"}
    assert setup.interview(settings.validated({}), "Ada", given) == given


def test_an_unknown_time_zone_is_refused_by_the_settings_name(home):
    assert "TAVERN_TIMEZONE" in command(home, "init", feed="\n\nMars/Olympus\n").stderr


def test_a_refusal_is_in_the_language_that_was_just_chosen(home):
    assert "應該是" in command(home, "init", feed="\nzh_tw\nTaipei\n").stderr


async def test_the_owners_new_name_reaches_memory_that_nobody_has_edited(t):
    await t("memory write human.md --as meadow", "---\nname: Tim\ndescription: Mine\n---\nMy own words.")
    command(t.home, "init", "--owner", "Alice", "--language", "zh-TW")
    assert "Alice 是這間酒館的店主" in (await t("prompt --as ridge"))["text"]
    assert "My own words." in (await t("prompt --as meadow"))["text"]


async def test_another_projects_env_does_not_rename_the_owner(t, tmp_path):
    (tmp_path / ".env").write_text("TAVERN_OWNER=Bob")
    assert actors(t.home)[0] == "Tim"


def test_init_suggests_the_users_own_name_and_a_home_keeps_its_owner(tmp_path):
    new, used, user = tmp_path / "new", tmp_path / "used", {"LOGNAME": "美玲"}
    command(used, "actor", "add", "claude")
    for home in (new, used):
        command(home, "init", feed="\n\n\n\n", env=user)
    assert (actors(new), actors(used)) == (["美玲"], ["Tim", "claude"])


@pytest.mark.parametrize(
    "line", ["backup out.zip", "view --no-open", "today", "doctor", "export out", "post hi --as Tim", "mcp --as ridge"]
)
def test_a_mistyped_home_is_refused_by_its_path_and_nothing_is_made(tmp_path, in_process, line):
    done = in_process(tmp_path / "hmoe", *line.split())
    assert (done.returncode, f"no tavern in {tmp_path / 'hmoe'}" in done.stdout + done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_a_hook_names_a_home_that_is_missing_and_makes_nothing(tmp_path, in_process):
    done = in_process(tmp_path / "hmoe", "hook", "--as", "ridge", feed='{"hook_event_name": "SessionStart"}')
    assert str(tmp_path / "hmoe") in json.loads(done.stdout)["systemMessage"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
async def test_only_the_user_can_enter_a_home_its_letters_or_an_export(t, tmp_path):
    t.home.chmod(0o755)
    (tmp_path / "copy").mkdir(0o755)
    elsewhere = {"TAVERN_LETTERS_DIR": str(tmp_path / "letters")}
    command(t.home, "letter", "write", "Mine.", "--as", "ridge", env=elsewhere)
    command(t.home, "export", "copy")
    modes = [each.stat().st_mode & 0o777 for each in (t.home, tmp_path / "letters/ridge", tmp_path / "copy")]
    assert modes == [0o700] * 3
