"""Markdown with front matter, read leniently.

Real headers are seldom valid YAML, so each entry is read by itself and stays text: one unquoted
colon costs nothing, and `no`, `0123` and `16:00` keep their spelling. The libraries load on use,
since most commands read no such file.
"""

import re
from collections.abc import Mapping

ENTRY = re.compile(r"""^["']?([^\W\d][\w .-]{0,60}?)["']?[ \t]*(?::(?!//)|：)(.*)$""")
BOUNDARY = re.compile(r"^-{3,}[ \t]*$", re.MULTILINE)
LONGEST_YAML = 20_000
KNOWN_KEYS = {
    *("type", "actor", "written_at", "written_by_persona", "session_context", "intended_reader", "persona"),
    *("name", "description", "title", "date", "ts_utc", "ding_id", "from_persona", "in_reply_to", "span_wake"),
}


def parse(text: str) -> tuple[dict[str, str], str]:
    """Return the header and the body. Several blocks at the top are joined into one header, as `_add` describes."""
    header: dict[str, str] = {}
    body = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    while block := split(body):
        for key, value in block[0].items():
            _add(header, key, value)
        body = block[1]
    return header, body.strip()


def _add(header: dict[str, str], key: str, value: str) -> None:
    """Add an entry to the header.

    If one of KNOWN_KEYS comes twice, the first value stands, since these keys decide identity and time. Any other key
    holds the writer's own words, so all its values are kept.
    """
    earlier = header.get(key)
    if not earlier:
        header[key] = value
    elif value not in ("", earlier) and key not in KNOWN_KEYS:
        header[key] = f"{earlier}\n{value}"


def split(text: str) -> tuple[dict[str, str], str] | None:
    """Split one closed block off the top, and return its entries and the rest, or None.

    Prose between two horizontal rules is not a block.
    """
    text = text.lstrip()
    if not BOUNDARY.match(text):
        return None
    from frontmatter.default_handlers import YAMLHandler

    try:
        block, body = YAMLHandler(fm_boundary=BOUNDARY).split(text)
    except ValueError:
        return None
    entries = _entries(block)
    return (entries, body) if entries else None


def _entries(block: str) -> dict[str, str] | None:
    """Parse a block's entries.

    Return None for prose, such as "Trap one: I trusted the cache", which must stay in the body.
    """
    raw: list[tuple[str, list[str]]] = []
    comments: list[str] = []
    lines: list[str] = []
    has_plain_key = has_odd_line = False
    for line in block.split("\n"):
        if entry := ENTRY.match(line):
            lines = [entry[2].strip()]
            raw.append((re.sub(r"[ -]", "_", entry[1].lower()), lines))
            has_plain_key |= bool(re.fullmatch(r"[a-z_][a-z\d_.-]*", entry[1]))
        elif line.startswith("##"):
            return None
        elif line.strip():
            has_odd_line |= line[0] != "#" and (not lines or line[0] not in " \t-]}")
            (lines if lines and line[0] != "#" else comments).append(line)
    if not KNOWN_KEYS.intersection(key for key, _lines in raw) and (has_odd_line or not has_plain_key):
        return None
    header: dict[str, str] = {}
    for key, lines in [*raw, *([("comments", comments)] if comments else [])]:
        _add(header, key, _value("\n".join(lines)))
    return header


def _value(raw: str) -> str:
    if raw in ("null", "~"):
        return ""
    if not raw.startswith(('"', "'", "|", ">")) or len(raw) > LONGEST_YAML:
        return raw.strip()
    import yaml

    try:
        value = yaml.load(f"value: {raw}", Loader=yaml.BaseLoader)["value"]
        value.encode("utf-8")
    except (yaml.YAMLError, ValueError, OverflowError, AttributeError, RecursionError):
        return raw[1:-1] if len(raw) > 1 and raw[0] == raw[-1] else raw
    return str(value).strip()


def render(header: Mapping[str, object], body: str) -> str:
    import frontmatter

    post = frontmatter.Post(body)
    post.metadata.update(header)
    return frontmatter.dumps(post, sort_keys=False, width=1_000_000) + "\n"
