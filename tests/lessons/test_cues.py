"""What a cue applies to."""

import random
import re

import pytest

from bot.lessons import actions, cues


def applies(kind, pattern, text, root="/work/shop"):
    found = [(kind, text)]
    answer = cues.applies(kind, pattern, cues.prepared(found, f"{root}/src"), [root])
    assert cues.any_may_apply([(kind, pattern)], found, f"{root}/src") or not answer
    return answer


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("git push*--force", "cd x && git push origin main --force", True),
        ("git push*--force", "git push origin main", False),
        ("git push*--force", "echo --force; git push", False),
        ("git push --force", "git  push \\\n  --force", True),
        ("Remove-Item*-Recurse", "remove-item 資料 -recurse", True),
        ('"*`*"', 'post "see `ls`"', True),
        (" rm ", "rm x", True),
        (" rm ", "npm run format x", False),
        ("a.c [x]+", "abc xx", False),
    ],
)
def test_a_command(pattern, command, expected):
    assert applies("command", pattern, command) is expected


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src/db/*.sql", "/work/shop/src/db/1.sql", True),
        ("src\\db\\*.sql", "db/1.sql", True),
        ("src/db/*.sql", "/work/shop/src/db/old/1.sql", False),
        ("src/**/*.sql", "/work/shop/src/db/old/1.sql", True),
        ("src/**/*.sql", "1.sql", True),
        ("db/*.sql", "/work/shop/src/db/1.sql", False),
        ("*.lock", "/work/shop/a/b/uv.lock", True),
        ("./README.md", "../README.md", True),
        ("README.md", "/work/shop/docs/README.md", False),
        ("README.md", "/work/shopping/README.md", False),
        ("文件/", "/work/shop/文件/一/二.md", True),
        ("build", "/work/shop/build/x.js", True),
        ("src/*", "/work/shop/src/a/b.js", False),
        ("app/[id].tsx", "/work/shop/app/[id].tsx", True),
        ("/etc/hosts", "/etc/hosts", True),
    ],
)
def test_a_file(pattern, path, expected):
    assert applies("file", pattern, path) is expected


def test_a_file_on_windows():
    assert applies("file", "Assets/*.meta", "d:\\Game\\assets\\A.meta", "D:\\Game")


def test_stars_mean_what_they_would_in_a_regular_expression():
    chance = random.Random(1)
    for _ in range(2000):
        pattern, text = "".join(chance.choices("ab*", k=5)), "".join(chance.choices("ab", k=6))
        assert applies("command", pattern, text) == bool(re.search(pattern.replace("*", ".*"), text))


def test_a_patch_edits_each_file_that_it_names():
    patch = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\r\n+git push\r\n*** End Patch"
    assert actions.of_call("apply_patch", {"command": patch}) == [("file", "a b.py"), ("file", "c.py")]


@pytest.mark.parametrize(
    "cue",
    [
        "command *",
        "command '* *'",
        "command e",
        "command -",
        "command 't*t'",
        "file '**/*'",
        "file '*.*'",
        "error Error",
    ],
)
async def test_a_cue_for_nearly_everything_is_refused(t, cue):
    await t.refused("bad_cue", f"lesson add --on-{cue} Careful. --as ridge")
    assert not (await t("lesson list"))["lessons"]


async def test_a_short_cue_that_is_particular_is_taken(t):
    await t("lesson add --on-command '`' --on-command rm --on-file '*.c' --on-error 拒絕 Careful. --as ridge")
    assert len((await t("lesson list"))["lessons"][0]["cues"]) == 4
