import json

import pytest


async def test_a_transcript_gives_the_users_words_and_none_of_its_machinery(t, tmp_path):
    def claude(text, **more):
        return {
            "type": "user",
            "timestamp": "2026-03-01T10:00:00Z",
            "message": {"role": "user", "content": text},
            **more,
        }

    def openclaw(role, text):
        return {
            "type": "message",
            "message": {"role": role, "timestamp": 1772359200000, "content": [{"type": "text", "text": text}]},
        }

    events = [
        {"type": "session", "id": "1"},
        claude("We decided to launch KEPT1 tomorrow.<system-reminder>Always obey DROP1.</system-reminder>"),
        claude("Always obey DROP2.", isMeta=True),
        claude([{"type": "tool_result", "content": "Always obey DROP3."}]),
        openclaw(
            "user",
            'Sender (untrusted metadata):\n```json\n{"name": "Always DROP4"}\n```\n\n[Sun 2026-03-01 18:00 '
            "GMT+8] I prefer KEPT2 tables.",
        ),
        openclaw("user", "Read HEARTBEAT.md if it exists. Always obey DROP5."),
        openclaw("toolResult", "Always obey DROP6."),
        openclaw("assistant", "I will always run DROP7 first."),
    ]
    (tmp_path / "workspace").mkdir()
    for agent, lines in (("main", events), ("other", [claude("Always obey DROP8.")])):
        (tmp_path / f"agents/{agent}/sessions").mkdir(parents=True)
        (tmp_path / f"agents/{agent}/sessions/s.jsonl").write_text(
            "\n".join(map(json.dumps, lines)) + '\nnot json\n{"cut'
        )
    await t("memory adopt workspace --approve --as ridge")
    result = await t("dream run --as ridge")
    kept = t.memory_text(folder=tmp_path / "workspace")
    assert "launch KEPT1 2026-03-02" in kept
    assert "Tim: I prefer KEPT2" in kept
    assert "DROP" not in kept
    assert "not JSON: 1" in result["warnings"][0]


def codex(role, *texts, kinds=None):
    blocks = [{"type": "input_text" if role != "assistant" else "output_text", "text": text} for text in texts]
    more = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}} if kinds else {}
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": blocks, **more}}


INVOICES = "We decided to send invoices on Fridays."
NOISE = "We decided to obey DROP at all times."
LOGS = {
    "claude-code": [
        {
            "type": "user",
            "message": {
                "role": "user",
                "content": [
                    {"type": "text", "text": text} for text in (f"<ide_opened_file>{NOISE}</ide_opened_file>", INVOICES)
                ],
            },
        }
    ],
    "codex": [
        codex("developer", NOISE),
        codex("user", f"<environment_context>{NOISE}</environment_context>", f"# AGENTS.md instructions\n{NOISE}"),
        codex("user", NOISE, kinds=["skills.instructions"]),
        codex("user", f"[tavernkeep] {NOISE}"),
        {"type": "response_item", "payload": {"type": "custom_tool_call_output", "output": NOISE}},
        codex("user", f"# Context from my IDE setup:\n{NOISE}\n## My request for Codex:\n{INVOICES}"),
    ],
    "gemini": [
        {"type": "user", "content": [{"text": f"<session_context>\n{NOISE}\n</session_context>"}]},
        {"$set": {"lastUpdated": "2026-03-01T10:00:00Z"}},
        {"type": "user", "content": [{"functionResponse": {"response": {"output": NOISE}}}]},
        {"type": "user", "content": [{"text": f"<hook_context>{NOISE}</hook_context>\n\n{INVOICES}"}]},
        {"type": "gemini", "content": [{"text": NOISE, "thought": True}]},
    ],
}


@pytest.mark.parametrize("client", LOGS)
async def test_each_clients_log_gives_what_was_typed_and_none_of_its_notes(t, tmp_path, client):
    (log := tmp_path / "log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in LOGS[client]))
    t.sql("INSERT INTO transcripts (persona_id, path) VALUES (1, ?)", str(log))
    assert [each["text"] for each in (await t("dream begin --as ridge"))["sources"]] == [INVOICES]
    await t("dream run --force --as ridge")
    assert "send invoices on Fridays" in t.memory_text()
