"""Finding what a person really typed, in a turn that a coding agent reports as the user's."""

import re

# Some clients hand our own words back as a prompt. This sign at their start keeps them from counting as typed.
SIGN = "[tavernkeep]"
NOTE_TAGS = (
    r"ide_\w{1,40}|system-reminder|task-notification|hook_prompt|hook_context|session_context|environment_context"
    r"|user_instructions|user_shell_command|turn_aborted|subagent_notification|state_snapshot|skill"
)
OPENING = re.compile(rf"<({NOTE_TAGS})(?: [^<>\n]{{0,200}})?>")
CODEX_IDE = re.compile(r"\s*# Context from my IDE setup:.*?\n## My request(?: for Codex)?:\s*", re.DOTALL)
NOT_TYPED = (
    SIGN,
    "# AGENTS.md instructions",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor",
)


def words(turn: str) -> str:
    """Return a turn without the notes that an editor or the client has put into it."""
    kept, position, unclosed = [], ide.end() if (ide := CODEX_IDE.match(turn)) else 0, set()
    for note in OPENING.finditer(turn, position):
        if note.start() < position or note[1] in unclosed:
            continue
        if (end := turn.find(f"</{note[1]}>", note.end())) >= 0:
            kept.append(turn[position : note.start()])
            position = end + len(note[1]) + 3
        elif turn[position : note.start()].strip() or any(map(str.strip, kept)):  # Somebody is talking about the tag.
            unclosed.add(note[1])
        else:
            return ""
    text = "".join([*kept, turn[position:]]).strip()
    return "" if text.startswith(NOT_TYPED) else text
