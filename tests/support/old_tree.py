"""A made-up file-based tavern of any size."""

import json
import random
from datetime import UTC, datetime, timedelta

WORDS = [
    "lantern",
    "build",
    "deploy",
    "review",
    "memory",
    "letter",
    "tavern",
    "ledger",
    "token",
    "courier",
    "measure",
    "ridge",
    "fix",
    "test",
    "the",
    "and",
    "of",
    "to",
]
CHINESE = "酒館燈籠記憶報到信使自動留言觸發詞夢境今天我們已經完成測試部署需要檢查問題時間設定資料"


def mixed_text(chance, length=500):
    """Chinese and English, with a long tail of rare words as real text has."""
    pieces = []
    while sum(map(len, pieces)) < length:
        rare = f"w{int(chance.paretovariate(0.6)) % 20_000}"
        pieces += [" ".join([*chance.choices(WORDS, k=4), rare]) + " ", "".join(chance.choices(CHINESE, k=12)) + "，"]
    return "".join(pieces)[:length]


def generate(root, messages, entries, letters):
    """Returns each account's balance."""
    chance, start = random.Random(1), datetime(2026, 5, 1, tzinfo=UTC)
    balances = {f"agent-{letter * 3}": 0 for letter in "abcdefghij"}

    def write(path, content):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(
            content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding="utf-8"
        )

    for number in range(1, max(messages, entries, letters) + 1):
        at, agent = start + timedelta(minutes=7 * number), chance.choice(list(balances))
        persona = f"{agent[-3:]}-{number % 2}"
        if number <= messages:
            record = {
                "ts": at.isoformat(),
                "sender_id": agent,
                "sender_persona": persona,
                "kind": "chat",
                "body": mixed_text(chance),
            }
            write(f"ChatTavern/rooms/tavern/messages/{at:%Y-%m-%d}/{number:08}.json", record)
        if number <= entries:
            amount = -1 if balances[agent] and chance.random() < 0.4 else 2
            balances[agent] += amount
            record = {
                "ts": at.isoformat(),
                "type": "credit" if amount > 0 else "debit",
                "amount": abs(amount),
                "account_id": agent,
                "source_kind": "work",
            }
            write(f"Treasury/ledger/{at:%Y-%m-%d}/{at:%H%M%S}_000_a__x.json", record)
        if number <= letters:
            header = f"---\nactor: {agent}\nwritten_by_persona: {persona}\nwritten_at: {at.isoformat()}\n---\n\n"
            write(f"ChatTavern/baton/letters/{persona}/{at:%Y%m%dT%H%M%SZ}.md", header + mixed_text(chance, 2000))
    return balances
