"""Splitting text for Discord: at paragraph, line or word ends, and never inside a joined emoji."""

import regex

from bot.core.text import width

FENCE = regex.compile(r"```([\w+#-]{1,20}(?=\n))?")
GRAPHEME = regex.compile(r"\X")
BREAKS = ("\n\n", "\n", "。", " ", "，")
FENCE_WIDTH = 4  # for closing a code block


def clip(text: str, limit: int) -> str:
    return text if width(text) <= limit else text[: _cut(text, limit - 1, at_breaks=False)] + "…"


def split(text: str, limit: int) -> list[str]:
    """Split the text into parts of at most `limit`.

    A code block that is cut is closed, and opened again in the next part.
    """
    parts, opening, position = [], "", 0
    while position < len(text):
        window = text[position : position + limit + 1]
        whole = opening + window
        is_last = (
            position + len(window) == len(text) and width(whole) + (FENCE_WIDTH if _open_fence(whole) else 0) <= limit
        )
        length = len(window) if is_last else _cut(window, limit - width(opening) - FENCE_WIDTH)
        part = opening + window[:length]
        position += length
        opening = _open_fence(part)
        part = part.rstrip("\n") + ("\n```" if opening else "")
        parts += [part] if part.strip() else []
    return parts


def _open_fence(text: str) -> str:
    """Return the line that opens the code block that the text ends in, or nothing.

    The parts must look right in Discord, which pairs up every three backticks and knows no nesting. So this
    counts them, and does not read the text as Markdown.
    """
    fences = FENCE.findall(text)
    return f"```{fences[-1]}\n" if len(fences) % 2 else ""


def _cut(text: str, limit: int, *, at_breaks: bool = True) -> int:
    ends, used = [0], 0
    for grapheme in GRAPHEME.finditer(text[: limit + 1]):
        used += width(grapheme[0])
        if used > limit:
            break
        ends.append(grapheme.end())
    allowed = {end for end in ends if text[end - 1 : end + 1] != "``"} - {0}
    for mark in BREAKS if at_breaks else ():
        end = text.rfind(mark, 0, ends[-1]) + len(mark)
        if end > ends[-1] // 2 and end in allowed:
            return end
    # One "character" or run of backticks may be longer than a whole message.
    return max(allowed, default=0) or max(limit // 2 // 3 * 3, 1)
