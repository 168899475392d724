"""A long Chinese brief. Clients cut by characters or by bytes, so every line is numbered and can be looked for."""

from tests.clients.clients import PERSONA

MEMORY = [f"M{number:03} 北坡的茶樹要在霜降以前修剪，剪下的枝條留給溫室做堆肥，不要堆在路邊" for number in range(180)]
LETTER = [f"L{number:03} {'明天先回覆草地的問題，再把昨天沒有做完的帳目核對一遍。' * 3}" for number in range(420)]


def write_long_brief(client):
    (file := client.root / "text.md").write_text("\n".join(f"- {line}" for line in MEMORY), encoding="utf-8")
    client.tavern("memory", "write", "MEMORY.md", "--file", file, by=PERSONA)
    client.tavern("wake", by=PERSONA)
    file.write_text("\n".join(LETTER), encoding="utf-8")
    client.tavern("sleep", "--file", file, by=PERSONA)


def missing_from(turn):
    """Return the marks of the brief's lines that did not reach the model once and in order."""
    lines = (*LETTER, *MEMORY, "## Next")
    missing = [line[:7] for line in lines if turn.text.count(line) != 1]
    return missing or ["in order"] * (sorted(lines, key=turn.text.index) != list(lines))
