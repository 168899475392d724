"""Every command that the tavern prints runs as printed, whatever the names in it hold."""

import html
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import commands
from bot.core import printed
from bot.core.i18n import COMMAND
from bot.core.operations import Door, Needs
from bot.core.printed import Reader, Way
from bot.doors.grammar import text_commands
from bot.doors.grammar.commands import Help, Menu
from bot.doors.mcp import tools
from bot.program import PROGRAMS
from tests.support import generated
from tests.support.driver import hear

AWKWARD = ["o'neil", "R&D", "m$(touch${IFS}RAN)", "a'$(touch${IFS}RAN)", "小’美;x", "a,b", "#1", "{x}"]
SHELLS = ["sh", pytest.param("pwsh", marks=pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell"))]
FILLED = {"TEXT": "words", "QUERY": "words", "NUMBER": "1", "N": "0"}


def through(shell, lines, folder):
    """Return the words that the shell hands to `tavernkeep` for each line."""
    echo = folder / "echo.py"
    echo.write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    if shell == "sh":
        opening, options = f'tavernkeep() {{ "{sys.executable}" "{echo}" "$@"; }}', []
    else:
        (folder / "tavernkeep").write_text(f"#!{sys.executable}\n{echo.read_text()}")
        (folder / "tavernkeep").chmod(0o755)
        opening, options = f"Set-Alias tavernkeep '{folder / 'tavernkeep'}'", ["-NoProfile", "-File"]
    script = folder / "script.ps1"
    script.write_text("\n".join([opening, *lines]), encoding="utf-8")
    done = subprocess.run([shell, *options, script], cwd=folder, capture_output=True, encoding="utf-8", check=True)
    assert not list(folder.rglob("RAN"))
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_reads_each_word_as_it_was(shell, tmp_path):
    words = [*AWKWARD, "$(touch RAN).md", "two words", 'say "it\'s" `x` \\ !y', "@home", "*", "~", "$'x"][
        : -(shell == "pwsh") or None
    ]
    lines = [printed.command("read --tag {tag}", tag=word).typed for word in words]
    assert through(shell, lines, tmp_path) == [["read", "--tag", word] for word in words]


@given(st.text("ab \"'“”$`\\-=!", min_size=1), st.sampled_from([*AWKWARD, "Tim Lin"]))
def test_every_way_in_reads_a_command_as_it_was_made(path, name):
    command = printed.command("memory show {path}", path=path)
    with printed.read_by(Reader(Way.CHAT, name)):
        lines = [text_commands.parse(command.typed).line]
    with printed.read_by(Reader(Way.TOOLS, name)):
        lines.append(tools.command_line("tavern", {"args": [command.typed]}))
        lines.append(Menu(Door.CLI).parse(shlex.split(printed.parsed(command.line).line)))
    assert [(line.arguments, line.name) for line in lines] == [({"path": path}, name)] * 3


def test_every_command_in_a_message_parses_and_names_its_speaker():
    menu = Menu(Door.CLI, PROGRAMS)
    for template in {template for message in generated.messages() for template in COMMAND.findall(message)}:
        values = dict.fromkeys(re.findall(r"\{(\w+)\}", template), "1") | {"client": "codex"}
        with printed.read_by(Reader(name="ridge")):
            words = shlex.split(printed.command(template, **values).line)
        line = menu.parse([FILLED.get(word, word) for word in words])
        if not isinstance(line, Help):
            line.require_all()
            needs = Needs.NOBODY if line.command.name in PROGRAMS else commands.get(line.command.name).needs
            assert line.name or needs is Needs.NOBODY, template


def test_a_command_that_a_door_lacks_is_printed_for_the_shell():
    for way, door in ((Way.CHAT, Door.TEXT), (Way.TOOLS, Door.MCP)):
        with printed.read_by(Reader(way)):
            for name, operation in commands.everything().items():
                if Door.CLI in operation.doors:
                    assert printed.command(name).typed.startswith("tavernkeep ") == (door not in operation.doors), name


def commands_in(text):
    spans = [each[1] for each in re.findall(r"(`+)(tavernkeep .+?)\1", text)]
    return spans + [html.unescape(each) for each in re.findall(r"<button[^>]*>(tavernkeep [^<]+)</button>", text)]


@pytest.mark.parametrize("shell", SHELLS)
def test_the_commands_of_briefs_today_refusals_recall_why_and_the_page_run(shell, tmp_path, in_process):
    home, me, file = tmp_path / "home", "o'neil$(touch${IFS}RAN)", "memory/plans/$(touch RAN) it's.md"

    def run(*words):
        done = in_process(home, *words)
        return done.stdout + done.stderr

    run("init", "--owner", "Tim & 林")
    run("actor", "add", "R&D")
    said = [run("persona", "add", me, "--actor", "R&D")]
    run("persona", "add", "小’美", "--actor", "R&D")
    for words in (
        ("memory", "write", file, "The kiln needs a new door."),
        ("remember", "The kiln is fired on Fridays."),
        ("letter", "write", "Mind the kiln. " * 900),
        ("baton", "write", "The kiln is open."),
        ("post", "@Tim & 林 shall I fire the kiln?", "--tag", "a`b $x"),
        ("ding", "send", "Tim & 林", "The kiln is hot."),
        ("dialogue", "open", "Was the kiln worth it?"),
    ):
        run(*words, "--as", me)
    run("ding", "send", me, "Is the kiln cold?", "--as", "小’美")
    said += [run("wake", "--as", me), run("today"), run("recall", "kiln", "--as", me)]
    said += [run("memory", "why", "Fridays", "--as", me), run("memory", "show", "none.md", "--as", me)]
    said += [run("letter", "read", "99", "--as", me), run("ding", "reply", "ffffff", "x", "--as", me)]
    said += [
        run("read", "--since", "0", "--tag", "a`b $x", "--as", me),
        run("letter", "draft", "--anticipate", "--as", me),
    ]
    run("view", "--no-open")
    said.append((home / "view.html").read_text(encoding="utf-8"))
    assert all(map(commands_in, said[:7]))

    lines = [line for line in dict.fromkeys(commands_in("\n".join(said))) if line != "tavernkeep view"]
    assert any(file in words for words in through(shell, lines, tmp_path))
    for number, words in enumerate(through(shell, lines, tmp_path)):
        copy = shutil.copytree(home, tmp_path / f"copy-{number}")  # One command may settle what another would.
        done = in_process(
            copy, *((FILLED | {"NAME": me if words[-1] == "NAME" else "kiln"}).get(word, word) for word in words)
        )
        assert done.returncode == 0, (words, done.stderr)


async def test_a_guest_is_told_a_command_that_holds_its_name_as_one_word(t, tmp_path):
    await hear(t, "hello")
    t.sql("UPDATE actors SET name = 'm$(touch${IFS}RAN)' WHERE role = 'guest'")
    [line] = commands_in(await t.refused("guest", "lesson add Mine --as bot"))
    assert through("sh", [line], tmp_path) == [["actor", "set", "m$(touch${IFS}RAN)", "--role", "member"]]


@pytest.mark.parametrize("line", ["post TEXT", "baton write TEXT", "dream reflect TEXT", "todo add TEXT", "note TEXT"])
async def test_a_placeholder_that_was_left_in_is_refused(t, line):
    assert "your own words" in await t.refused("empty", f"{line} --as ridge")
