import pytest

from decode_ops.redaction import redact

BODY = "a1B2" * 9
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        *(
            ("use ", f"{start}{BODY}", " now")
            for start in ("sk-", "sk-ant-", "ghp_", "AIza", "hf_")
        ),
        ("id ", "AKIA" + "A1" * 8, ""),
        ("", f"eyJ{BODY}.eyJ{BODY}.{BODY}", ""),
        ("Authorization: Bearer ", BODY, "\n"),
        ("postgres://app:", "hunter2", "@db/x"),
        ('{"password": "', "hunter2hunter2", '"}'),
        ("DB_PASSWORD=", "hunter2hunter2", "\nDEBUG=1"),
        ("", f"{PEM}\n-----END RSA PRIVATE KEY-----", "\nrest"),
        ("", PEM, "\n[cut]"),
    ],
)
def test_key_shaped_text_is_hidden_once(before, secret, after):
    hidden = redact(before + secret + after)
    assert hidden == f"{before}[redacted]{after}" == redact(hidden)


@pytest.mark.parametrize(
    "code",
    [
        'api_key = os.environ["API_KEY"]',
        "token = utf8_decode(data)",
        "pip install sk-learn-contrib-extras",
        "task-1234567890abcdefgh",
        "http://localhost:8000/a@b",
        'sort_key = "created_at"',
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert redact(code) == code


def test_given_keys_and_secret_environment_values_are_hidden(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plain words here")
    monkeypatch.setenv("SHOP_KEY_FILE", "keys/shop.txt")
    text = "plain words here, my own key, keys/shop.txt, x"
    assert redact(text, ["my own key", "x", None]) == "[redacted], [redacted], keys/shop.txt, x"
