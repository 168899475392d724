"""Telling whether a text gives a secret away. A doubtful text counts as secret: a dream can do without one line."""

import re

from bot.core.markdown import ADDRESSEES
from bot.core.text import simplify

NAMED = re.compile(
    simplify(
        r"pass(?:word|wd|phrase|code)|api[_ -]?key|credential|combination|unlock|signing|log ?in|sign[- ]?in|licen[sc]e"
        r"|(?<![a-z])(?:pwd?|pass|pins?|psk|otp|2fa|creds?|keys?|tokens?|secrets?|bearer|cookie|combo|auth)(?![a-z])"
        r"|(?<![a-z])(?:codes?|wi-?fi|keypad|lock\w*|door|safe|alarm|seed|salt|sid|dsn|iban|ssn|cvv)(?![a-z])"
        r"|口令|[金密秘私]鑰|令牌|權杖|憑[證據]|暗號|門禁|鎖|保險[箱櫃]|登[入錄]|帳[號密]|[賬卡證]號|序列?號"
        r"|(?<![代式維編頁亂號打源條尺])碼"
    ),
    re.IGNORECASE,
)
# A secret need not look like one: "the password is swordfish".
ASSIGNED = re.compile(
    simplify(
        r"(?:pass(?:word|wd|phrase|code)|\bpwd?\b|\bpsk\b|secret|(?:recovery|seed) (?:phrase|words)|security answer"
        r"|密碼|口令|暗號|助記詞)(?: (?:for|to|of|on) [^.:=]{1,40}?)?\W{0,3}"
        r"(?:[:=：]|\b(?:is|was|are|it's|(?:set|changed|reset) to)\b|就?是|為|[改設換][成為])\W{0,3}(?:now )?"
        r"(?!(?:in|at|on|kept|stored|saved|never|not|only|rotated|changed|required|managed|held|under)\b"
        r"|[存放在由不每])\w"
    ),
    re.IGNORECASE,
)
SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE|\b(?:sk|pk|rk|gh[pousr]|github_pat|xox[a-z]|glpat|hf|npm|tok|whsec)[-_][\w-]{10,}"
    r"|\bAKIA\w{12,}|\bAIza[\w-]{20,}|\beyJ[\w-]{10,}\.|://[^\s/:@]*:[^\s/@]+@|/(?:webhooks?|hooks?|services)/\S{16,}"
    r"|[?&](?i:\w*(?:key|token|secret|sig|signature|pass|password|pwd|auth))=\S"
    r"|\b(?:\d{4}[ -]){3}\d{4}\b|\b[A-Z_]*(?:KEY|TOKEN|SECRET|PASS|PASSWORD|PWD)\s*=\s*\S",
    re.ASCII,
)
PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,40}PRIVATE.*?(?:-----END [A-Z ]{1,60}-----|\Z)", re.DOTALL)
PORT = re.compile(
    r"(?:\bports?|端口|埠|localhost|\d\.\d{1,3}(?=:))(?: number|号)?(?: is| was|是|为)?[\s:=：`*]{0,4}\d{2,5}\b",
    re.I | re.A,
)
SENTENCE = re.compile(r".*?(?:\. |[。\n]|\Z)")
WORD = re.compile(r"[!#-&*+\-./0-9=?-Z^_a-z~]{4,}")
HARMLESS = re.compile(
    r"\d{4}-\d\d-\d\d|(?:https?)?//.*|[~.]?/.*|[A-Z]+(?:_[A-Z]+)+|\d{1,3}-[a-z]+|1password|oauth2?|ed25519|sha-?256|base64|v?\d+(?:\.\d+)+"
    r"|[a-z_-]+\.(?:md|py|sh|json|toml|ya?ml|txt)"
    r"|@[a-z][a-z_-]*(?:[-_]\d{1,3})?"  # a mention
)


def _could_be_value(word: str) -> bool:
    word = word.strip(".!?*")
    if len(word) < 4 or HARMLESS.fullmatch(word) or HARMLESS.fullmatch(word.lower()):
        return False
    return any(char.isdigit() or char in "!#$%^&*=@" for char in word) or word.count("-") + word.count("_") >= 2


def _looks_random(word: str) -> bool:
    switches = len(re.findall(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]", word))
    return len(word) >= 20 and "/" not in word and switches >= 6


def holds_secret(text: str, context: str = "") -> bool:
    """Return whether the text gives a secret away.

    `context` is the heading or the sentence before, which may be what names the secret.
    """
    plain = simplify(text)
    if SHAPES.search(plain) or ASSIGNED.search(plain):
        return True
    words = WORD.findall(PORT.sub(" ", ADDRESSEES.sub("", plain)))
    named = NAMED.search(plain) or NAMED.search(simplify(context))
    return any(_looks_random(word) or (named and _could_be_value(word)) for word in words)


def without_secrets(text: str) -> str:
    """Return the text with each secret replaced by [secret].

    If a secret cannot be told apart from the words around it, the whole sentence is replaced.
    """
    kept, before = [], ""
    for sentence in SENTENCE.findall(PRIVATE_KEY.sub("[secret]", text)):
        plain = simplify(sentence)
        if SHAPES.search(plain) or ASSIGNED.search(plain):
            kept.append("[secret]" + sentence[len(sentence.rstrip()) :])
        else:
            context = before if before.rstrip().endswith((":", "：")) or before.startswith("#") else ""
            kept.append(
                _without_values(sentence, is_named=bool(NAMED.search(plain) or NAMED.search(simplify(context))))
            )
        before = sentence if sentence.strip() else before
    return "".join(kept)


def _without_values(sentence: str, *, is_named: bool) -> str:
    ports = {port.end() for port in PORT.finditer(sentence)}

    def hidden(word: re.Match[str]) -> str:
        is_value = is_named and _could_be_value(word[0]) and not ports & {word.end(), word.end() - 1}
        return "[secret]" if _looks_random(word[0]) or is_value else word[0]

    return WORD.sub(hidden, sentence)
