from settings import load_settings


def test_the_defaults():
    settings = load_settings()
    assert settings == {"SENDER": "news@example.com"}, settings
