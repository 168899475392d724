"""How each coding agent is run as a bare model, with none of its tools, hooks or servers, and how its answer is read.

No argument holds a user's words: on Windows these programs are batch files, which a shell would read.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic_ai.messages import FinishReason, ModelResponse, TextPart
from pydantic_ai.usage import RequestUsage

from bot.minds.exchange import MindError, json_in
from storage.errors import Unreadable
from storage.files import textfiles

CLAUDE_ENDINGS: dict[str, FinishReason] = {"max_tokens": "length", "refusal": "content_filter"}
SIGN_INS = ("auth.json", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
CODEX_FEATURES = (
    "shell_tool unified_exec view_image hooks apps multi_agent multi_agent_v2 plugins code_mode code_mode_only "
    "image_generation browser_use computer_use memories goals shell_snapshot tool_suggest sleep_tool "
    "unbounded_connection_retries"
)
CODEX_BARE_MODEL: dict[str, Any] = {
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    read: Callable[[str], ModelResponse]
    variables: dict[str, str] = field(default_factory=dict)
    before: "Launch | None" = None  # a run that prepares this one
    lent: dict[Path, Path] = field(default_factory=dict)  # the user's files, and where the run needs a copy of each


def _reply(text: str, given: int, cached: int, written: int) -> ModelResponse:
    usage = RequestUsage(input_tokens=given, cache_read_tokens=cached, output_tokens=written)
    return ModelResponse([TextPart(text)], usage=usage)


def _total(usage: Any, *names: str) -> int:
    return sum(count for name in names if isinstance(usage, dict) and isinstance(count := usage.get(name), int))


def claude_code(folder: Path, system: Path) -> Launch:
    def read(output: str) -> ModelResponse:
        result = json_in(output) or {}
        if result.get("is_error") or not isinstance(result.get("result"), str):
            raise MindError(str(result.get("result") or ""))
        usage, cached = result.get("usage"), "cache_read_input_tokens"
        given = _total(usage, "input_tokens", "cache_creation_input_tokens", cached)
        response = _reply(result["result"], given, _total(usage, cached), _total(usage, "output_tokens"))
        return replace(response, finish_reason=CLAUDE_ENDINGS.get(str(result.get("stop_reason"))))

    bare = ["--tools", "", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    return Launch(["--print", *bare, "--system-prompt-file", str(system), "--output-format", "json"], read)


def _codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _codex_servers() -> list[str]:
    """Return the MCP servers in the user's own settings. Codex can only turn them off one by one."""
    path = _codex_home() / "config.toml"
    with suppress(OSError, Unreadable, tomllib.TOMLDecodeError):  # Codex itself reports a broken config.
        servers = tomllib.loads(textfiles.read_text(path)).get("mcp_servers", {})
        return [name for name in servers if re.fullmatch(r"[\w-]+", name)]
    return []


def codex(folder: Path, system: Path) -> Launch:
    def read(output: str) -> ModelResponse:
        lines = list(filter(None, map(json_in, output.split("\n"))))
        events, items = {each.get("type"): each for each in lines}, [each.get("item", {}) for each in lines]
        texts = [item["text"] for item in items if item.get("type") == "agent_message"]
        if "turn.completed" not in events:
            raise MindError(str(events.get("turn.failed", {}).get("error", {}).get("message", "")))
        usage, counts = events["turn.completed"].get("usage"), ("input_tokens", "cached_input_tokens", "output_tokens")
        return _reply("".join(texts[-1:]), *(_total(usage, name) for name in counts))

    def strip_tools(output: str) -> ModelResponse:
        """Copy Codex's catalogue of models with each model's tools removed. No setting turns those tools off."""
        models = [model | CODEX_BARE_MODEL for model in (json_in(output) or {}).get("models", [])]
        if not models:
            raise MindError("")
        catalogue.write_text(json.dumps({"models": models}), encoding="utf-8")
        return ModelResponse([])

    catalogue = system.with_name("models.json")
    settings = [
        f"model_catalog_json={catalogue.as_posix()}",
        f"model_instructions_file={system.as_posix()}",
        *("web_search=disabled", "project_doc_max_bytes=0", "notify=[]"),
        *(f"features.{name}=false" for name in CODEX_FEATURES.split()),
        *(f"mcp_servers.{name}.enabled=false" for name in _codex_servers()),
    ]
    options = [word for setting in settings for word in ("-c", setting)]
    words = ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "--json", *options, "-"]
    theirs, ours = _codex_home(), system.with_name("codex")
    if not any(theirs.glob("AGENTS*.md")):
        return Launch(words, read, before=Launch(["debug", "models"], strip_tools))
    # No setting keeps the user's own AGENTS.md out, so Codex gets a home without it.
    ours.mkdir()
    variables = {"CODEX_HOME": str(ours)}
    lent = {theirs / name: ours / name for name in ("config.toml", ".env", "models_cache.json", *SIGN_INS)}
    return Launch(words, read, variables, Launch(["debug", "models"], strip_tools, variables), lent)


def gemini(folder: Path, system: Path) -> Launch:
    def read(output: str) -> ModelResponse:
        result = json_in(output) or {}
        if result.get("error") or not isinstance(result.get("response"), str):
            raise MindError(str((result.get("error") or {}).get("message", "")))
        models = result.get("stats", {}).get("models", {}).values()
        given, cached, total = (
            sum(_total(e.get("tokens"), name) for e in models) for name in ("prompt", "cached", "total")
        )
        return _reply(result["response"], given, cached, max(total - given, 0))

    settings = {"tools": {"core": []}, "hooksConfig": {"enabled": False}, "skills": {"enabled": False}}
    textfiles.write_atomic(folder / ".gemini" / "settings.json", json.dumps(settings), durable=False)
    policy = system.with_name("policy.toml")
    policy.write_text('[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n', encoding="utf-8")
    bare = ["--extensions", "none", "--allowed-mcp-server-names", "none", "--policy", str(policy)]
    # In the user's own home, Gemini would load the user's GEMINI.md, and leave a folder with the chat in it.
    theirs, ours = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()), system.with_name("gemini")
    names = [".env", *(f".gemini/{name}" for name in ("settings.json", ".env", "installation_id", *SIGN_INS))]
    variables = {"GEMINI_SYSTEM_MD": str(system), "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_HOME": str(ours)}
    words = ["--skip-trust", *bare, "--output-format", "json"]
    return Launch(words, read, variables, lent={theirs / name: ours / name for name in names})


LAUNCHES = {"claude-code": claude_code, "codex": codex, "gemini": gemini}
