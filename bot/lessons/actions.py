"""What a coding agent's tool call does, in the terms of a cue: it runs a command, edits files, or has failed.

The quick hook uses this before and after each tool call, so it imports next to nothing.
"""

import re

Action = tuple[str, str]  # a kind of cue, and the command, the path or the error
SHELLS = ("Bash", "PowerShell", "Shell", "run_shell_command", "exec")
EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write", "StrReplace", "replace", "write_file", "edit", "write")
PATCHER = "apply_patch"
PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
LONGEST_ERROR = 200_000  # characters, from the two ends of a longer one
PRINTED_COMMIT = re.compile(r"\[[^\n\[\]]{1,200} ([0-9a-f]{7,64})\] ")  # as in "[main 1a2b3c4] Subject"


class Ran:
    """A shell command that has run, and may have made a commit."""

    def __init__(self, command: str, output: str, folder: str, seconds: float | None, *, has_failed: bool) -> None:
        self.command, self.output, self.folder = command, output, folder
        self.seconds, self.has_failed = seconds, has_failed


def field(fields: object, *names: str) -> str:
    """Return the first of these fields that holds a text."""
    values = [fields.get(name) for name in names] if isinstance(fields, dict) else []
    return next((value for value in values if value and isinstance(value, str)), "")


def of_call(tool: object, fields: object) -> list[Action]:
    """Return what a call is about to do. Codex can also give a patch to its shell."""
    if tool in EDITORS:
        return [("file", path)] if (path := field(fields, "file_path", "notebook_path", "path")) else []
    text = field(fields, "command") if tool in (*SHELLS, PATCHER) else ""
    heads = [line for line in text.splitlines() if line.startswith(PATCH_HEADS)] if "*** Begin Patch" in text else []
    files = [("file", head.partition(": ")[2].strip()) for head in heads]
    return [("command", text), *files] if text and tool != PATCHER else files


def of_result(client: str, event: dict[str, object]) -> list[Action]:
    """Return the error of a call that may have failed. Codex does not say whether a command has."""
    response = event.get("tool_response")
    if client == "gemini":
        said = field(response, "llmContent")
        is_failed = "\nExit Code: " in said and "\nExit Code: 0" not in said and event.get("tool_name") in SHELLS
        error = field(response.get("error"), "message") if isinstance(response, dict) else ""
        return of_error(f"{error}\n{said}" if error or is_failed else "")
    if client == "codex" and isinstance(response, str) and event.get("tool_name") in (*SHELLS, PATCHER):
        return of_error("" if response.startswith("Exit code: 0") else response)
    is_failed = client == "codex" and isinstance(response, dict) and bool(response.get("isError"))
    return of_error(str(response) if is_failed else field(event, "error"))


def of_error(text: str) -> list[Action]:
    half = LONGEST_ERROR // 2
    return [("error", text if len(text) <= LONGEST_ERROR else f"{text[:half]}\n{text[-half:]}")] if text else []


def that_may_commit(event: dict[str, object]) -> Ran | None:
    """Return the command of which an event is the result, if the command or its output speaks of a commit."""
    fields, response = event.get("tool_input"), event.get("tool_response") or event.get("tool_output")
    if event.get("tool_name") not in SHELLS or not (command := field(fields, "command")):
        return None
    output = field(event, "error") or (
        response if isinstance(response, str) else field(response, "stdout", "llmContent")
    )
    output = output[:LONGEST_ERROR]
    if not ("commit" in command or "revert" in command or PRINTED_COMMIT.search(output)):
        return None
    took = event.get("duration_ms")
    has_failed = bool(event.get("error")) or "\nExit Code: " in output
    folder = field(fields, "dir_path", "workdir", "cwd", "working_directory")
    return Ran(command, output, folder, took / 1000 if isinstance(took, int) else None, has_failed=has_failed)
