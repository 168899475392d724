"""Telling whether a text gives a secret away. In doubt it does: a dream can do without one line."""

import re

from bot.text import simplify

NAMES = simplify(
    r"pass(?:word|wd|phrase|code)s?|(?<![a-z])(?:pwd?|pass|pins?|psk|otp|creds?|keys?|tokens?|secrets?|bearer|cookie|login|combo)(?![a-z])"
    r"|api[_ -]?key|credentials?|combination|(?:access|door|gate|alarm|recovery|backup|unlock|security|entry|lock|safe|2fa|keypad)\W+codes?"
    r"|密碼|口令|金鑰|密鑰|秘鑰|私鑰|令牌|權杖|憑證|憑據|暗號|門禁|(?:通行|驗證|授權|恢復|復原|備用|備援|解鎖|安全|存取|訪問|提取)碼"
)
NAMED = re.compile(NAMES, re.IGNORECASE)
ASSIGNED = re.compile(
    simplify(
        r"(?:pass(?:word|wd|phrase|code)|\bpwd?\b|\bpsk\b|secret|密碼|口令|暗號)(?: (?:for|to|of|on) [^.:=]{1,40}?)?\W{0,3}"
        r"(?:[:=：]|\bis\b|\bwas\b|\b(?:set|changed|reset) to\b|是|為|改成|設成|換成)\W{0,3}(?:now )?"
        r"(?!(?:in|at|on|kept|stored|saved|never|not|only|rotated|changed|required|managed|held|under)\b|[存放在由不每])\w"
    ),
    re.IGNORECASE,
)
SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE|\b(?:sk|pk|rk|gh[pousr]|github_pat|xox[a-z]|glpat|hf|npm|tok|whsec)[-_][\w-]{10,}|\bAKIA\w{12,}|\bAIza[\w-]{20,}"
    r"|\beyJ[\w-]{10,}\.|://[^\s/:@]*:[^\s/@]+@|[?&](?i:\w*(?:key|token|secret|sig|signature|pass|password|pwd|auth))=\S|/(?:webhooks?|hooks?|services)/\S{16,}"
    r"|\b(?:\d{4}[ -]){3}\d{4}\b|\b[A-Z_]*(?:KEY|TOKEN|SECRET|PASS|PASSWORD|PWD)\s*=\s*\S",
    re.ASCII,
)
WORD = re.compile(r"[!#-&*+\-./0-9=?-Z^_a-z~]{4,}")
HARMLESS = re.compile(
    r"\d{4}-\d\d-\d\d|(?:https?)?//.*|[~.]?/.*|[A-Z]+(?:_[A-Z]+)+|\d{1,3}-[a-z]+|1password|oauth2?|ed25519|sha-?256|base64|v?\d+(?:\.\d+)+"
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
    """`context` is the heading or the sentence before, which may be what names the secret."""
    plain = simplify(text)
    if SHAPES.search(plain) or ASSIGNED.search(plain):
        return True
    words = WORD.findall(plain)
    named = NAMED.search(plain) or NAMED.search(simplify(context))
    return any(_looks_random(word) or (named and _could_be_value(word)) for word in words)
