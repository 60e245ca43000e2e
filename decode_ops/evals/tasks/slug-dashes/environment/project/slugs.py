"""Turn an article's title into the last part of its address."""

import re


def slug(title):
    return re.sub(r"[^a-z0-9]", "-", title.lower()).strip("-")
