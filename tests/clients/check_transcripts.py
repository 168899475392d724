"""The dream reads each real client's session log: what the person typed, and nothing that the tavern put there."""

import json

from tests.clients.script import CHECK_IN, shell


def test_the_dream_reads_what_was_typed_and_answered_and_not_the_brief(client, model):
    client.tavern("letter", "write", "We decided to keep the quince in the letter.", by="ridge")
    client.tavern("ding", "send", "ridge", "We decided to keep the medlar in the ding.", by="tim")
    client.connect("--transcripts")
    flags = ["--allowed-tools", "run_shell_command"] if client.name == "gemini" else []
    client.prompt(
        "We decided to send invoices on Fridays.", CHECK_IN, shell("echo tea''pot"), "Fridays it is.", flags=flags
    )
    client.prompt("我們決定每週一盤點。", "Mondays it is.", resume=True)
    sources = json.loads(client.tavern("dream", "begin", "--json", by="ridge"))["sources"]
    logs = {each["id"].rpartition(":")[2]: each["text"] for each in sources if each["kind"] == "log"}
    assert logs["user"] == "We decided to send invoices on Fridays.\n我們決定每週一盤點。"
    assert [logs["assistant"].count(day) for day in ("Fridays it is.", "Mondays it is.")] == [1, 1]
