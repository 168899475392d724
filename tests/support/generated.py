"""What is made from the code: the command reference, the catalogues and the table of Chinese characters.

`make generated` writes them.
"""

import ast
import io
import re
from datetime import UTC, datetime

from babel.messages import mofile, pofile
from babel.messages.catalog import Catalog

from bot import commands
from bot.core import i18n
from bot.core.errors import Unfinished, UsageError
from bot.core.operations import Door, Needs
from bot.core.text import IS_UNSPACED
from bot.doors.grammar.commands import Menu
from bot.doors.grammar.signatures import help_source
from bot.program import PROGRAMS
from tests.support.driver import ROOT

REFERENCE = ROOT / "docs" / "commands.md"
SIMPLIFIED = ROOT / "bot" / "core" / "simplified.txt"
LOCALES = ("zh_TW", "zh_CN")
INTRODUCTION = """# Commands

<!-- Made by `make generated` from the operations' signatures and docstrings. -->

- Every command takes `--as NAME`, `--json`, `--request-id ID` and `--help`, anywhere on the line.
- `--as` names a persona or an actor. Administration without it runs as the owner. `TAVERN_AS` pins a
  process to one actor, and `--as` can then only choose among that actor's names.
- On the command line a text may be `-` for standard input, or come from `--file PATH`. `--` ends the options.
- `--json` prints one object, always with `warnings`. Times are ISO 8601 in UTC.
- Exit status 0 is done. 1 is refused with nothing changed, and with `--json` it is
  `{"error": {"code", "message"}}`. 2 is wrong usage. A check that finds a problem also exits with 1.
  3 is done in part: some personas of a night failed, a backup lacks a file, a request stopped halfway
  (the code is `unfinished`), or the result could not be written to standard output. A write whose file has to wait,
  as when another program holds it, is kept and exits with 0 and a warning.
- A write repeated with the same `--request-id` within seven days returns its first result and does nothing again.
  If the first try was killed or failed halfway, the retry finishes it.
- A list is cut at 30,000 characters, and says so, unless the command line is given `--json` or `--limit`.
- Unless it says otherwise, a command also works through MCP and as `!command` in Discord, without its
  `PATH` options. A private result goes to the caller alone.
"""


def reference():
    i18n.use("en")
    sections = []
    for name, command in Menu(Door.CLI, PROGRAMS).everything().items():
        facts = ["command line only"]
        if name not in PROGRAMS:
            operation = commands.get(name)
            facts = [{"GUEST": "anybody", "MEMBER": "members", "OWNER": "the owner"}[operation.role.name]]
            facts += {Needs.NAME: ["needs `--as`"], Needs.PERSONA: ["needs a persona"]}.get(operation.needs, [])
            facts += ["private"] * operation.private
            facts += {Door.CLI: ["command line only"], Door.CLI | Door.MCP: ["not in Discord"]}.get(operation.doors, [])
        shown = f"Example: `{line}`\n\n" if (line := command.example) else ""
        sections.append(f"## {name}\n\n    {command.usage}\n\n{command.doc}\n\n{shown}*{', '.join(facts)}*\n")
    return "\n".join([INTRODUCTION, *sections])


def source_calls():
    files = [file for package in ("bot", "cogs") for file in sorted((ROOT / package).rglob("*.py"))]
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]


def messages():
    """Every text that a user can see: those in `_` and `N_`, in code or in a template, and the commands' help."""
    marked = [call.args[0] for call in source_calls() if ast.unparse(call.func) in ("_", "N_", "i18n.N_")]
    found = [text.value for text in marked if isinstance(text, ast.Constant)]
    for template in sorted((ROOT / "bot").rglob("*.html")):
        found += map(ast.literal_eval, re.findall(r'\b_\(\s*("(?:[^"\\]|\\.)*")', template.read_text(encoding="utf-8")))
    found += [help_source(command.function) for command in Menu(Door.CLI, PROGRAMS).everything().values()]
    return list(dict.fromkeys(found))


def error_codes():
    """The code of every refusal in the source."""
    codes = [call.args[0] for call in source_calls() if call.args and ast.unparse(call.func) == "Refusal"]
    choices = [each for code in codes for each in ((code.body, code.orelse) if isinstance(code, ast.IfExp) else [code])]
    subclasses = {UsageError("").code, Unfinished("").code}
    return subclasses | {each.value for each in choices if isinstance(each, ast.Constant)}


def placeholders(text):
    return sorted(set(re.findall(r"\{[^{}]*\}", text)))


def po_path(locale):
    return i18n.LOCALE / locale / "LC_MESSAGES" / "tavernkeep.po"


def translations(locale):
    with po_path(locale).open("rb") as file:
        return {message.id: message.string for message in pofile.read_po(file) if message.id}


def write_catalogue(locale, known):
    """A new text gets an empty translation, to be filled in, and one that is no longer used goes."""
    fixed = datetime(2026, 1, 1, tzinfo=UTC)
    comment = "# tavernkeep's messages. The translations are model-written."
    catalogue = Catalog(
        locale, header_comment=comment, project="tavernkeep", fuzzy=False, creation_date=fixed, revision_date=fixed
    )
    for text in messages():
        catalogue.add(text, known.get(text, "")).flags.clear()
    text, compiled = io.BytesIO(), io.BytesIO()
    pofile.write_po(text, catalogue, width=0, no_location=True)
    mofile.write_mo(compiled, catalogue)
    po_path(locale).write_bytes(
        re.sub(rb'(?m)^"(?:Report-Msgid|Last-Translator|Language-Team).*\n', b"", text.getvalue())
    )
    po_path(locale).with_suffix(".mo").write_bytes(compiled.getvalue())


def simplified_table():
    """Stored keys and search terms are folded with this table, so a change to it needs a migration."""
    import opencc

    convert = opencc.OpenCC("tw2s").convert
    characters = filter(IS_UNSPACED.match, map(chr, range(0x40000)))
    # 麼 gives 么, which gives 幺: both must end in one place.
    pairs = {each: simple for each in characters if (simple := convert(convert(convert(each)))) != each}
    credit = "# Traditional characters, and below them their Simplified forms. From OpenCC's tw2s (Apache License 2.0)."
    return "\n".join([credit, "".join(pairs), "".join(pairs.values()), ""])


if __name__ == "__main__":
    SIMPLIFIED.write_text(simplified_table(), encoding="utf-8", newline="\n")
    REFERENCE.write_text(reference(), encoding="utf-8", newline="\n")
    for each in LOCALES:
        write_catalogue(each, translations(each))
