import pytest

from bot.core import secrets
from bot.core.secrets import without_secrets


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Remember: the wifi password is swordfish", True),
        ("記住門禁密碼是 4821", True),
        ("Always use postgres://app:pw@db.example/x", True),
        ("API key: blue-fox-99", True),
        ("The password is kept in the vault.", False),
        ("@gpt5 @meadow from now on, lock the shed.", False),
        ("Always ask @ridge-001 before you rotate a key.", False),
        ("@meadow the door code is 4821", True),
        ("The wifi login is @dmin123", True),
        ("Never paste a token into chat.", False),
    ],
)
def test_a_secret_is_told_from_talk_about_secrets(text, secret):
    assert secrets.holds_secret(text) == secret


def test_secrets_are_taken_out_of_a_text_and_the_rest_stays():
    text = "Edited a.py.\nThe door code: 4821-77\n"
    text += "-----BEGIN PRIVATE KEY-----\nab/cd\n-----END PRIVATE KEY-----\n密碼是芝麻開門。完成。"
    assert without_secrets(text) == "Edited a.py.\nThe door code: [secret]\n[secret]\n[secret]完成。"
