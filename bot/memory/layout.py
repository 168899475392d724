"""What each file in a memory folder is, what makes the core valid, and how it reads in a prompt."""

import re
from dataclasses import dataclass, field
from html import escape, unescape
from typing import NamedTuple

from bot.core import audience
from bot.core.audience import Viewer
from bot.core.errors import explain
from bot.core.i18n import _
from bot.core.text import neutralise, one_line
from storage.errors import Unreadable
from storage.files import front_matter, textfiles

INDEX, LESSONS = "MEMORY.md", "LEARN.md"
PLAIN_CORE = (INDEX, LESSONS, "SOUL.md", "USER.md", "IDENTITY.md")  # core without front matter
IDENTITY_FIRST = ("persona.md", "SOUL.md", "IDENTITY.md", "human.md", "USER.md")
MORE_LESSONS = "memory/feedback/lessons.md"  # for new lessons when LEARN.md is full
PEOPLE = "memory/people"  # a file for each colleague, with the persona's own view of that colleague
RENDERED_FILE = re.compile(r'^<memory-file path="([^"]*)"[^\n]*>\n(.*?)\n</memory-file>$', re.MULTILINE | re.DOTALL)
INDEX_LINES = 200
CORE_FILE_BYTES = 25 * 1024
CORE_CHARACTERS = 65_536


def is_dream_output(path: str) -> bool:
    """Return whether the path is a dream's output: ours, or that of OpenClaw's own dreaming."""
    return path.lower().startswith(("dreams/", "memory/dreaming/", "memory/dreams/")) or path.lower() == "dreams.md"


def is_open(path: str) -> bool:
    """Return whether the persona's own prompt, recall and dream may take the file."""
    return Viewer.OWN.may_see(audience.of_path(path))


def is_note(path: str) -> bool:
    """Return whether the path is a note: directly in memory/, or dated anywhere below it."""
    if not path.startswith("memory/") or path.endswith("/" + INDEX) or is_dream_output(path) or not is_open(path):
        return False
    from bot.core import dates  # Its patterns are slow to compile, and most commands do not need them.

    return path.count("/") == 1 or dates.find_day(path) is not None


def is_topic(path: str) -> bool:
    return "/" in path and is_open(path) and not is_note(path) and not is_dream_output(path)


class CoreFile(NamedTuple):
    path: str
    description: str
    body: str


@dataclass
class Core:
    """A folder's core memory: the valid root files, the problems, and the files that are ignored."""

    files: list[CoreFile] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by path
    ignored: list[str] = field(default_factory=list)  # a workspace's root files that are not memory


def examine(root_files: dict[str, bytes | None], *, adopted: bool) -> Core:
    """Sort the root's Markdown files into core memory and problems. None stands for a link."""
    core = Core()
    for path in sorted(root_files, key=_position):
        file, problem = _examine_file(path, root_files[path])
        if adopted and not file and path not in PLAIN_CORE:
            core.ignored.append(path)
        elif problem:
            core.problems[path] = f"{path}: {problem}"
        elif file:
            core.files.append(file)
    while (total := sum(len(file.body) + len(file.description) for file in core.files)) > CORE_CHARACTERS:
        largest = max(core.files, key=lambda file: len(file.body))
        core.files.remove(largest)
        core.problems[largest.path] = f"{largest.path}: " + _(
            "Core memory has {total:,} characters, and the limit is {limit:,}. Move some into memory/TOPIC/.",
            total=total,
            limit=CORE_CHARACTERS,
        )
    return core


def _examine_file(path: str, data: bytes | None) -> tuple[CoreFile | None, str | None]:
    if data is None:
        return None, _("It is a link. Put the text itself in the folder.")
    try:
        text = textfiles.decode(data)
    except Unreadable as error:
        return None, explain(error).message
    header, body = front_matter.split(text[: 2 * CORE_FILE_BYTES]) or ({}, text)
    if path not in PLAIN_CORE and not (header.get("name") and header.get("description")):
        return None, _(
            "It needs a closed front matter block with a name and a description. "
            "Start it with four lines: `---`, `name: …`, `description: …`, `---`."
        )
    file = CoreFile(path, header.get("description", ""), body.strip())
    if len(data) > CORE_FILE_BYTES:
        return file, _(
            "It has {size:,} bytes, and a core file may have {limit:,}. Move some into memory/TOPIC/.",
            size=len(data),
            limit=CORE_FILE_BYTES,
        )
    return file, None


def index_advice(text: str) -> list[str]:
    """Return warnings about MEMORY.md, for flaws that do not make it invalid."""
    advice = [_("MEMORY.md is the index, and takes no front matter.")] if front_matter.split(text) else []
    if len(text.splitlines()) > INDEX_LINES:
        advice.append(
            _("MEMORY.md is over {lines} lines. The next dream moves entries to topic files.", lines=INDEX_LINES)
        )
    return advice


def _position(path: str) -> tuple[int, str]:
    if path in IDENTITY_FIRST:
        return IDENTITY_FIRST.index(path), path
    return {LESSONS: 98, INDEX: 99}.get(path, 50), path


def render(core: Core, paths: list[str]) -> str:
    """Render the core as tagged blocks, followed by the topic folders by name."""
    blocks = [_block(file) for file in core.files]
    folders = sorted({path.rpartition("/")[0] for path in paths if is_topic(path)})
    listed = [f"- {folder}/" + (f" ({folder}/{INDEX})" if f"{folder}/{INDEX}" in paths else "") for folder in folders]
    lines = [
        "<core-memory>",
        *blocks,
        "</core-memory>",
        "<deferred-memory>",
        *map(neutralise, listed),
        "</deferred-memory>",
    ]
    return "\n".join(lines)


def _block(file: CoreFile) -> str:
    described = f' description="{escape(one_line(file.description, 500))}"' if file.description else ""
    return f'<memory-file path="{escape(file.path)}"{described}>\n{neutralise(file.body)}\n</memory-file>'


def files_in(rendered: str) -> list[CoreFile]:
    """Return the files of a rendered core, without their descriptions. An audit keeps the core in that form."""
    return [CoreFile(unescape(path), "", body) for path, body in RENDERED_FILE.findall(rendered)]


def without_header(text: str) -> str:
    return (front_matter.split(text) or ({}, text))[1].strip()
