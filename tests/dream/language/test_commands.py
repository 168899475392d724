import pytest

from bot.dream.language import scoring


@pytest.mark.parametrize(
    "line",
    [
        "systemctl restart kiln.service --now",
        "`make clean`",
        "kilnctl --fire 900",
        "docker compose up -d",
        "./scripts/backup.sh nightly",
        "FOO=1 npm run build && npm test",
        'git commit -m "Add the thing to the list"',
        "Get-Process -Name kiln | Stop-Process",
        "pip install -e .",
    ],
)
async def test_a_bare_command_is_no_memory_whatever_the_program(t, line):
    await t("note --as ridge", f"## Decisions\n- {line}\n- We decided to fire the kiln on Fridays.")
    await t("dream run --force --as ridge")
    assert ("Fridays" in t.memory_text(), line in t.memory_text()) == (True, False)
    assert (await t("dream candidates --as ridge"))["candidates"] == []


@pytest.mark.parametrize(
    "line",
    [
        "Never run git push --force on main",
        "use --frozen with uv",
        "Deploy command: make deploy --prod",
        "`--now` restarts kiln.service at once",
        "部署一律用 make deploy --prod",
        "Backups: /srv/backups",
        "Postgres replaces SQLite",
    ],
)
def test_a_statement_about_a_command_is_no_noise(line):
    assert not scoring.is_noise(line)
