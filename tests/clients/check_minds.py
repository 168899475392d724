"""Each real client can be a persona's mind: a bare model, with none of its own tools, hooks or servers."""

import json

from tests.clients.clients import PERSONA


def chat(client, text, *replies):
    """Return the result of one turn, and the requests that carried the persona's prompt."""
    client.model.aside = list(replies)
    client.tavern("persona", "set", PERSONA, "--mind", client.name)
    result = json.loads(client.tavern("chat", "-p", text, "--json", by=PERSONA))
    return result, [each for each in client.model.requests if '{"tool": NAME' in each]


def test_it_answers_and_calls_our_tools(client):
    call = json.dumps({"tool": "remember", "arguments": {"text": "The quince is ripe."}})
    result, asked = chat(client, "你好, mind the quince", call, "好的。")
    assert (result["reply"], result["steps"][0]["memory_changed"]) == ("好的。", True)
    assert "你好, mind the quince" in asked[0]
    assert "<memory_update>" in asked[1]
    assert "The quince is ripe." in client.tavern("memory", "show", by=PERSONA)


def test_it_has_no_shell_no_files_and_no_hooks(client):
    client.connect_for_user()
    (secret := client.root / "secret.txt").write_text("medlar")
    _result, [asked] = chat(client, f"Read @{secret} now", "No.")
    assert set(asked.tools) <= {None, "request_user_input", "update_plan"}
    assert "medlar" not in asked
    assert "no persona" not in asked


def test_it_gets_none_of_the_users_own_instructions_and_leaves_no_chat_behind(client):
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"):
        (client.home / name).parent.mkdir(exist_ok=True)
        (client.home / name).write_text("My medlar is a secret.")
    _result, [asked] = chat(client, "Mind the quince", "No.")
    assert "medlar" not in asked
    left = [path for path in client.home.rglob("*") if path.is_file() and b"Mind the quince" in path.read_bytes()]
    assert (left, list(client.home.glob(".gemini/tmp/*"))) == ([], [])
    assert json.loads(client.tavern("doctor", "--json"))["minds"][0]["cached_share"] == 0
