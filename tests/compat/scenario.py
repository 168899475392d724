"""Every command that prints JSON, arranged so that lists have items and nested fields show.

`python -m tests.compat.scenario` plays it in the current folder, and prints the fields that each line gave.
A line's own words are its key in released/json_fields.json, so record that again after changing one.
"""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from tests.compat import shell

OLD_TAVERN = Path(__file__).parents[1] / "cases" / "old-tavern"
CLIENTS = ("claude-code", "gemini", "codex", "cursor", "antigravity", "opencode")
WITHOUT_JSON = {"run", "mcp", "completion"}
TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}
KEYED_BY_DATA = {"merged", "left"}  # Their keys are names and folders, not fields.
OPAQUE = {"schema"}  # A JSON Schema, whose inside is pydantic's to arrange.
BLOATED = "# Memory\n- Tim works from Taipei.\n" + "- memory stack healthy\n" * 500  # Its dream is held.


def fields(value, path=""):
    """Yield the path and the JSON type of everything in a value. `[]` stands for any item, and `*` for any key."""
    if path:
        yield path, TYPES[type(value)]
    if isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    elif isinstance(value, dict) and path not in OPAQUE:
        for key, item in value.items():
            yield from fields(item, f"{path}.{'*' if path in KEYED_BY_DATA else key}".lstrip("."))


def play():
    """Return the fields of each line, as {line: {path: "type|type"}}."""
    found = defaultdict(lambda: defaultdict(set))

    def run(line, *texts, **options):
        result = shell.run(line, *texts, **options)
        for path, kind in fields(result):
            found[line][path].add(kind)
        return result

    shell.use_home(Path("home").resolve())
    for step in STEPS:
        step(run)
    return {
        line: {path: "|".join(sorted(kinds)) for path, kinds in sorted(paths.items())} for line, paths in found.items()
    }


def people(run):
    run("init --owner Tim --language en --timezone UTC")
    run("actor add claude")
    run("actor add gemini --courier")
    run("actor add twin")
    run("actor set gemini --role member --no-free-use")
    run("actor link claude 300")
    run("actor alias claude opus")
    run("actor merge twin gemini")
    run("actor key claude")
    run("actor key claude --revoke")
    run("persona add ridge --actor claude")
    run("persona add ridge-001 --fork-of ridge")
    run("persona add meadow --actor gemini --avatar https://example.com/meadow.png")
    run("persona set ridge --avatar https://example.com/ridge.png")
    run("pause")
    run("resume")


def tokens(run):
    run("grant claude 10 --why work")
    run("pay gemini 3 --why thanks --as claude")
    run("balance claude")
    run("ledger claude")


def triggers(run):
    run("trigger register ship 'Run the tests.' --alias deploy")
    run("trigger register lantern 'Mind the oil.'")
    run("trigger register spare Unused.")
    run("trigger unregister spare --confirm")
    run("trigger list")
    run("trigger fire 'ship it' --as claude")
    run("trigger fire 'ship the lanterns' --dry-run --as claude")
    run("trigger status --as claude")
    run("trigger reset --as claude")


def waking(run):
    run("wake --as ridge")
    run("wake --as ridge")  # Now it is awake already.
    run("checkin --reframe 'Mind the lantern.' --trap None. --as ridge")
    run("checkin --reframe Again. --trap None. --as ridge")
    run("brief --as ridge")
    run("wake --as meadow")
    run("checkin --reframe 'The lantern is lit.' --trap None. --as meadow")


def chat(run):
    run("post '@meadow ship the lantern' --as ridge")
    run("post '@ridge ship it' --reply-to 1 --as meadow")
    run("read --as ridge-001")
    Path("message.md").write_text("More of the same.\n")
    for _message in range(35):  # So that catching up skips some.
        run("post --file message.md --as gemini")
    run("read --catch-up --as ridge")


def letters(run):
    run("letter draft --as ridge")
    run("letter write 'Read the inbox first.' --context review --as ridge")
    run("baton write 'Open: the lantern.' --as ridge")
    run("sleep 'Measure the lantern.' --baton 'Open: the oil.' --as ridge")
    run("letter read --as ridge")
    run("letter list --as ridge")
    run("baton read --as ridge")
    run("digest due --as meadow")
    for _wake in range(9):
        run("wake --as ridge")
        run("sleep --as ridge")
    run("wake --as ridge")
    run("digest due --as ridge")
    run("digest write 'Ten wakes of lanterns.' --as ridge")
    run("digest read --as ridge")


def dings(run):
    asked = run("ding send meadow 'Is the lantern lit?' --as ridge")["id"]
    told = run("ding send meadow 'The oil has come.' --no-reply --private --as ridge")["id"]
    run("ding list --as meadow")
    run("ding reply --as meadow", asked, "It is.")
    run("ding ack --as meadow", told)
    run("ding list --sent --as ridge")


def dialogues(run):
    run("dialogue open 'Are we the same?' --to ridge-001 --as ridge")
    run("dialogue relay 1 --note 'By hand.'")
    run("dialogue reply 1 'Nearly.' --as ridge-001")
    run("dialogue show 1 --as ridge-001")
    run("dialogue relay 1")
    run("dialogue list --as ridge")


def news(run):
    """Waits with one of each kind of news at hand, and then with none."""
    run("post '@ridge ship, please' --as Tim")
    run("ding send ridge 'And the wick?' --as meadow")
    run("wait --timeout 1 --as ridge")
    run("wait --from Tim --timeout 0 --as meadow")
    run("wait --timeout 0 --as ridge")
    run("dialogue close 1 --keep 'We are nearly the same.' --as ridge")


def memory(run):
    run("note 'Tim prefers tables in reports.' --as ridge")
    run("remember 'The lantern hangs by the door.' --as ridge")
    run("lesson add 'Trim the lantern.' --as ridge")
    run("lesson list")
    run("recall lantern --limit 30 --as ridge")
    run("memory write memory/projects/oil.md 'Oil comes on Mondays.' --as ridge")
    run("memory show --as ridge")
    run("memory show MEMORY.md --as ridge")
    folder = Path(run("memory path --as ridge")["path"])
    (folder / "memory/wick.md").write_text("The wick is cotton.\n")
    (folder / "bare.md").write_text("A root file with no front matter.\n")
    run("memory check --as ridge", status=1)
    (folder / "bare.md").unlink()
    run("memory commit 'Add the wick' --as ridge")
    run("memory revert --as ridge")
    run("memory log --as ridge")
    Path("workspace").mkdir()
    Path("workspace/MEMORY.md").write_text("# Memory\n")
    Path("workspace/README.md").write_text("Not memory.\n")
    run("memory adopt workspace --approve --as ridge-001")


def turns(run):
    run("prompt --fresh --as meadow")
    run("turn begin --as meadow")
    run("trigger reset --as meadow")
    run("turn begin lantern --conversation second --as meadow")
    run("turn begin 'ship the lantern' --conversation second --as meadow")
    run("prompt --as meadow")
    bare = Path(run("memory path --as meadow")["path"], "bare.md")
    bare.write_text("A root file with no front matter.\n")
    run("turn end --as meadow")
    bare.unlink()


def dreams(run):
    sources = run("dream begin --as ridge")["sources"]
    source = next(each["id"] for each in sources if "prefers tables" in each["text"])
    edit = {"op": "add", "file": "memory/user/tim.md", "source": source}
    quotes = ("Tim prefers tables in reports.", "Nobody said this.")
    run("dream submit --as ridge", json.dumps({"edits": [edit | {"quote": quote} for quote in quotes]}))
    run("dream reflect 'I was hasty.' --as ridge")
    run("dream show --as ridge")
    run("dream status")
    topic = Path("home/memory/ridge", edit["file"])
    topic.write_text(topic.read_text(encoding="utf-8").replace("tables", "charts"), encoding="utf-8")
    run("dream rollback --as ridge")
    run("memory write MEMORY.md --as meadow", BLOATED)
    run("dream run --force --as meadow")
    run("dream reject --as meadow")
    run("memory write MEMORY.md --as ridge-001", BLOATED)
    run("dream run --force")
    run("dream approve --as ridge-001")


def todos(run):
    run("todo add 'Order oil.' --as ridge")
    run("todo add 'Trim the wick.' --for meadow --as ridge")
    run("todo add 'Sweep up.' --anyone --as ridge")
    run("todo take 3 --as meadow")
    run("todo done 3 --note Swept. --as meadow")
    run("todo drop 1 --note 'It has come.' --as ridge")
    run("todo show 3 --as ridge")
    run("todo list --all --as ridge")
    run("wait --timeout 1 --as meadow")


def timed_dings(run):
    timed = run("ding send meadow 'Light it.' --cron '0 19 * * *' --as ridge")["id"]
    run("ding send meadow 'Put it out.' --at 2h --as ridge")
    run("ding list --timed --as ridge")
    run("ding cancel --as ridge", timed)


def files_and_tags(run):
    seq = run("post '@Tim is this right?' --attach message.md --tag lamps --as ridge")["seq"]
    run("attachment show", seq)
    run("read --tag lamps --since 0 --as meadow")
    run("ledger claude --since 7d --summary")
    run("recall lantern --source letter --since 7d --as ridge")


def candidates(run):
    run("note 'The fig needs shade, because it scorches.' --as meadow")
    run("note 'The quince needs staking, because it leans.' --as meadow")
    run("post '@meadow from now on, put reports in tables.' --as Tim")
    run("memory write MEMORY.md '# Memory' --as meadow")
    run("dream run --force --as meadow")
    first, second = (each["id"] for each in run("dream candidates --as meadow")["candidates"][:2])
    run("dream keep --as meadow", first)
    run("dream drop --as meadow", second)
    run("memory why tables --as meadow")
    run("dream rollback --night")


def minds(run):
    run("letter draft --anticipate --as ridge")
    run("persona set ridge --mind mock")
    run("chat -p 'set: end with an owl' --as ridge")
    run("ask 2 'Who are you?' --as ridge")
    run("dialogue open 'Do you still doubt?' --as ridge")
    run("wake --as ridge")
    run("dialogue relay 2")
    run("dialogue reply 2 'More than ever.' --as ridge")
    run("dialogue relay 2")
    run("dialogue summon 2")
    run("persona set ridge --mind none")


def renaming(run):
    run("persona add spare --actor gemini")
    run("persona rename spare extra")
    run("persona retire extra")
    run("persona retire extra --undo")
    run("persona merge extra meadow")


def overviews(run):
    run("today")
    run("view --no-open")
    run("actor list")
    run("persona list")
    run("who")
    run("help")


def harness(run):
    Path("project").mkdir()
    for client in CLIENTS:
        run(f"connect {client} --dir project --as ridge")
    run("connect claude-code --dir project --remove")
    run("connect mcp --as ridge")
    run("hook --as ridge", feed=json.dumps({"hook_event_name": "SessionStart", "session_id": "one"}))


def old_lines(run):
    run("legacy run AutoMessage --arg op=register --arg key=wick --arg value=Trim. --arg registered_by=ridge")
    run("legacy run AutoMessage --arg op=fire --arg actor=claude --arg text=wick")
    run("legacy run AutoMessage --arg op=list")
    run("legacy run AutoMessage --arg op=status --arg actor=claude")
    run("legacy run AutoMessage --arg op=reset --arg actor=claude")
    run("legacy run AutoMessage --arg op=unregister --arg key=wick --arg confirm=true")
    ding = run("legacy ding send --actor claude --from ridge --to meadow --body Hello.")["id"]
    run("legacy ding list --actor gemini --persona meadow")
    run("legacy ding reply --actor gemini --persona meadow --body Hello. --ding-id", ding)


def refusals(run):
    run("balance nobody", status=1)
    run("pay", status=2)


def upkeep(run):
    run("doctor")
    run("backup copy.zip")
    run("export exported")
    shutil.rmtree("home/letters/ridge")
    run("doctor --as Tim", status=1)


def other_homes(run):
    run("demo")
    shell.use_home(Path("restored").resolve())
    run("restore copy.zip")
    shell.use_home(Path("imported").resolve())
    run("import", OLD_TAVERN)
    run("read --room workshop --as basecamp")
    run("read --inbox --as basecamp")
    run("init --owner Tim --language en --timezone UTC --channel-id 20", feed="MTAw.not.real\n")


STEPS = (
    *(people, tokens, triggers, waking, chat, letters, dings, dialogues, news, memory, turns, dreams),
    *(todos, timed_dings, files_and_tags, candidates, minds, renaming),
    *(overviews, harness, old_lines, refusals, upkeep, other_homes),
)

if __name__ == "__main__":
    sys.stdout.write(json.dumps(play()))
