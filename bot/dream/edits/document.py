"""Memory files as lines and entries. Every change is kept as a step, so that it can be undone."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from bot.core import dates, markdown
from bot.dream.language.statements import BULLET

# To keep matching linear, no match runs past the next `<!--`, and a run of white space is matched only from its start.
STALE = re.compile(r" ?<!-- dream:stale (\d{4}-\d\d-\d\d)((?:(?!<!--).)*?)-->")
COMMENT = re.compile(r"(?<!\s)\s*<!--(?:(?!<!--).)*?-->")
DATED = re.compile(r"(?<!\s)\s*\((\d{4}-\d\d-\d\d)\)$")
POINTER = re.compile(r"- \[[^\]]*\]\([^)]*(?:\.md|/)\)")


def bare(line: str) -> str:
    """Return what a line says: its text without marks, bullet or date."""
    line = COMMENT.sub("", line).strip("\ufeff \t\r\n")
    bullet = BULLET.match(line)
    return DATED.sub("", line[bullet.end() if bullet else 0 :])


def bare_lines(lines: list[str]) -> str:
    return " ".join(filter(None, map(bare, lines)))


@dataclass(eq=False)
class Line:
    text: str  # with its own line end

    @property
    def body(self) -> str:
        return self.text.rstrip("\r\n")

    @property
    def end(self) -> str:
        return self.text[len(self.body) :]


@dataclass(eq=False)
class Entry:
    """A list item with what is indented under it, or a line of prose."""

    path: str
    heading: str
    lines: list[Line]

    @property
    def first(self) -> str:
        return self.lines[0].body

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines)

    @property
    def says(self) -> str:
        return bare_lines([line.text for line in self.lines])

    @cached_property
    def section(self) -> str:
        """The entry's heading, which tells it apart from an entry with the same words under another heading.

        A dated heading gives an empty section, because it says only when the entry was written.
        """
        return "" if dates.find_day(self.heading) else self.heading

    @property
    def day(self) -> date | None:
        dated = DATED.search(COMMENT.sub("", self.lines[-1].body))
        return dates.find_day(dated[1]) if dated else None


@dataclass(frozen=True)
class Step:
    """One line's change. `old` is None for an insertion, and `new` for a removal."""

    path: str
    index: int
    old: str | None
    new: str | None
    above: str | None = None  # the line above a removed one


def _level(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip("#"))


class Documents:
    """The memory files as editable lines, with the steps taken so far."""

    def __init__(self, files: dict[str, str]) -> None:
        self.before = files
        self.pages = {
            path: [Line(text) for text in re.findall(r"[^\n]*\n|[^\n]+", whole)] for path, whole in files.items()
        }
        self.sizes = Counter({path: len(text.encode()) for path, text in files.items()})
        self.steps: list[Step] = []
        self._hint: dict[str, int] = {}
        self._code: dict[str, set[Line]] = {}  # the code lines of each file that has been appended to
        self._last_end: dict[str, tuple[str, int]] = {}  # a heading and its section's end, until the file changes

    def text(self, path: str) -> str:
        return "".join(line.text for line in self.pages.get(path, []))

    def changes(self) -> dict[str, tuple[str | None, str | None]]:
        """Return each changed file's text before and after."""
        texts = {
            path: (self.before.get(path), self.text(path)) for path in dict.fromkeys(step.path for step in self.steps)
        }
        return {path: (before, after or None) for path, (before, after) in texts.items() if before != after}

    def entries(self, path: str) -> list[Entry]:
        found: list[Entry] = []
        heading, open_entry = "", False
        lines = self.pages[path][self._header_length(path) :]
        code = markdown.code_lines([line.body for line in lines])
        for number, line in enumerate(lines):
            body, fenced = line.body.lstrip("\ufeff"), number in code
            if open_entry and body[:1].isspace() and body.strip():
                found[-1].lines.append(line)
                continue
            open_entry = not fenced and body[:1] not in "#|" and bool(bare(body).strip("-=*_"))
            if open_entry:
                found.append(Entry(path, heading, [line]))
            elif not fenced and body.startswith("##"):
                heading = body.strip("# ")
        return found

    def _header_length(self, path: str) -> int:
        """Return how many lines of front matter the file has."""
        rules = [i for i, line in enumerate(self.pages[path][:50]) if line.body.strip("\ufeff ") == "---"]
        return rules[1] + 1 if len(rules) > 1 and rules[0] == 0 else 0

    def position(self, path: str, line: Line) -> int:
        """Return the line's index in its file.

        Changes tend to run down a file, so the search starts at the line that was found last.
        """
        page = self.pages[path]
        try:
            found = page.index(line, max(self._hint.get(path, 0) - 1, 0))
        except ValueError:
            found = page.index(line)
        self._hint[path] = found
        return found

    def _step(self, step: Step) -> None:
        self.steps.append(step)
        self._last_end.pop(step.path, None)
        self.sizes[step.path] += len((step.new or "").encode()) - len((step.old or "").encode())

    def insert(self, path: str, index: int, body: str) -> Line:
        page = self.pages.setdefault(path, [])
        end = (page[0].end if page else "") or "\n"
        if index and not page[index - 1].text.endswith("\n"):
            self._rewrite(path, index - 1, page[index - 1].text + end)
        page.insert(index, Line(body + end))
        self._step(Step(path, index, None, body + end))
        return page[index]

    def rewrite(self, path: str, line: Line, body: str) -> None:
        self._rewrite(path, self.position(path, line), body + line.end)

    def _rewrite(self, path: str, index: int, text: str) -> None:
        self._step(Step(path, index, self.pages[path][index].text, text))
        self.pages[path][index].text = text

    def remove(self, entry: Entry) -> None:
        """Remove the entry. If it had a blank line on both sides, remove the one after it too."""
        page, index = self.pages[entry.path], self.position(entry.path, entry.lines[0])
        after = index + len(entry.lines)
        spaced = index > 0 and after < len(page) and not page[index - 1].body and not page[after].body
        for _each in range(len(entry.lines) + spaced):
            self._step(Step(entry.path, index, page.pop(index).text, None, page[index - 1].text if index else None))

    def remove_heading_if_empty(self, path: str, index: int) -> None:
        """Remove the section heading above this place, if nothing but blank lines is left under it."""
        page = self.pages[path]
        above = next((i for i in range(min(index, len(page)) - 1, -1, -1) if page[i].body.strip()), None)
        if above is None or not page[above].text.startswith("##"):
            return
        below = next((i for i in range(above + 1, len(page)) if page[i].body.strip()), len(page))
        if below == len(page) or 0 < _level(page[below]) <= _level(page[above]):
            self.remove(Entry(path, "", page[above:below]))

    def append(self, path: str, title: str, heading: str, bodies: list[str]) -> Entry:
        """Put an entry at the end of the section `heading`, or of the file. `title` starts a new file."""
        if not self.pages.get(path):
            self.insert(path, 0, f"# {title}")
        if path not in self._code:
            self._close_and_note_code(path)
        page = self.pages[path]
        index = self._section_end(path, heading) if heading else len(page)
        if index is None:
            for body in ([""] if page[-1].body else []) + [f"## {heading}"]:
                self.insert(path, len(page), body)
            index = len(page)
        elif index == 1 == len(page):
            self.insert(path, 1, "")
            index = 2
        lines = [self.insert(path, index + i, body) for i, body in enumerate(bodies)]
        self._last_end[path] = heading, index + len(lines)
        return Entry(path, heading, lines)

    def _close_and_note_code(self, path: str) -> None:
        """Close a code block that was left open, and note which lines are code, so that no entry lands among them."""
        page = self.pages[path]
        bodies = [line.body for line in page]
        self._code[path] = {page[number] for number in markdown.code_lines(bodies)}
        for fence in markdown.missing_fences(bodies):
            self.insert(path, len(page), fence)

    def _section_end(self, path: str, heading: str) -> int | None:
        last_heading, last_end = self._last_end.get(path, (None, None))
        if last_heading == heading:
            return last_end
        page, end = self.pages[path], len(self.pages[path])
        for index in range(end - 1, -1, -1):
            if page[index].text.startswith("#") and page[index] not in self._code[path]:
                if page[index].body.strip("# ") == heading:
                    return next(i for i in range(end, index, -1) if page[i - 1].body)
                end = index
        return None

    def undo(self, steps: list[Step]) -> list[str]:
        """Undo these steps, even if their lines have moved. Return the lines left alone because they changed since."""
        changed = []
        present = {
            path: Counter(line.text for line in self.pages.setdefault(path, [])) for path in {s.path for s in steps}
        }
        for step in reversed(steps):
            if step.new is None:
                above = (
                    self._nearest(step.path, step.above, step.index - 1)
                    if present[step.path][step.above or ""]
                    else None
                )
                index = min(step.index, len(self.pages[step.path])) if above is None else above + 1
                self._restore(step, index)
            elif not present[step.path][step.new]:
                changed += [bare(step.new)] if bare(step.new) else []
                continue
            elif not self._take_back(step, self._nearest(step.path, step.new, step.index)):
                continue
            present[step.path].update({step.old or "": 1, step.new or "": -1})
            present[step.path][""] = 0
        return changed

    def _restore(self, step: Step, index: int) -> None:
        page, text = self.pages[step.path], step.old or ""
        line = self.insert(step.path, index, text.rstrip("\r\n"))
        if text.endswith("\n") or index == len(page) - 1:
            line.text = text

    def _take_back(self, step: Step, index: int) -> bool:
        page = self.pages[step.path]
        if step.old is not None:
            is_last = index == len(page) - 1
            self._rewrite(
                step.path, index, step.old if is_last or step.old.endswith("\n") else step.old + page[index].end
            )
            return True
        following = next((line.body for line in page[index + 1 : index + 4] if line.body), "#")
        is_frame = page[index].text.startswith("#") or not page[index].body
        if is_frame and page[index].body and (not following.startswith("#") or (index == 0 and len(page) > 1)):
            return False  # Keep a heading that has later entries under it.
        if not page[index].body and 0 < index < len(page) - 1 and page[index - 1].body and _level(page[index + 1]):
            return False  # Keep the blank line above a heading that was kept.
        if page[index].body and not page[index].body.strip("`~") and any(line.body for line in page[index + 1 :]):
            return False  # Keep a closing fence, or the entries after it would become code.
        self._step(Step(step.path, index, page.pop(index).text, None))
        return True

    def _nearest(self, path: str, text: str | None, index: int) -> int:
        page = self.pages[path]
        around = (i for distance in range(len(page) + abs(index) + 1) for i in (index + distance, index - distance))
        return next(i for i in around if 0 <= i < len(page) and page[i].text == text)
