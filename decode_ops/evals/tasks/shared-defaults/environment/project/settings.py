"""A user's display settings."""

DEFAULTS = {"theme": "light", "font_size": 12}


def settings_for(overrides):
    settings = DEFAULTS
    settings.update(overrides)
    return settings
