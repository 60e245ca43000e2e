"""Redacts keys from text before it is stored or sent. It cannot recognise every secret."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

REDACTED = "[redacted]"
#: Anything shorter is a placeholder or a plain word, and hiding it would garble the text.
MIN_SECRET_CHARS = 8

_SECRET_NAME = re.compile(
    r"(?i)(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASS|PAT|COOKIE|CREDENTIALS?|AUTH)(?:_|$)|PASSW(?:OR)?D"
)
_SETTING_NAME = re.compile(r"(?i)_(?:FILE|PATH|DIR|SOCK|URL|ENV|NAME)$|^GIT_CONFIG_KEY_")
_PATH = re.compile(r"~?(?:/[a-z_.][\w.-]*){2,}")
# Each pattern's first group is kept, and the rest of the match is hidden. The upper bounds keep a
# long, repetitive line from taking quadratic time.
_SHAPES = (
    r"()-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?!-----)[\s\S]){0,16000}-----END [A-Z ]*KEY-----",
    r"()-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s+[\w+/=]{16,})+",  # One that was cut short.
    r"(\\n|\b)(?:sk-|[sr]k_(?:live|test)_|xox[a-z]-|glpat-|pypi-|xai-)"
    r"(?=[a-z_-]{0,40}[A-Z\d])[\w-]{16,}",
    r"(\\n|\b)(?:(?:gh[pousr]|hf|gsk|npm)_[A-Za-z\d]{20,}|github_pat_\w{20,})",
    r"(\\n|\b)(?:(?:AKIA|ASIA)[A-Z\d]{16}\b|AIza[\w-]{30,})",
    r"()(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
    r"(\bBearer |(?i:authorization: basic ))(?=[A-Za-z]*[\d=])[\w.~+/=-]{16,}",
    r"(://[^\s/:@]{0,200}:)[^\s/@{$]{3,200}(?=@)",
    # A value assigned to a name that suggests a secret. It must hold a digit, or code would match.
    r"""((?i:api[_-]?key|secret|[_-]key|token|passw(?:or)?d)["']? ?[=:] ?["'])"""
    r"""(?=[^\s"']{0,200}\d)[\w+/=.!@#%^&*~-]{8,}(?=["'])""",
    r"((?:_KEY|SECRET|TOKEN|PASSWORD)=)(?=\S{0,200}\d)[\w+/=.!@#%^&*~-]{8,400}(?![^\s\\])",
)


def redact(text: str, keys: Iterable[str | None] = ()) -> str:
    """`text` without `keys`, the environment's secrets, or anything shaped like a key."""
    return redactor(keys)(text)


def redactor(keys: Iterable[str | None] = ()) -> Callable[[str], str]:
    """`redact` for many texts: the environment is read once."""
    known = (*keys, *secrets_in(os.environ))
    secrets = {key for key in known if key and len(key) >= MIN_SECRET_CHARS}
    return partial(_without, sorted(secrets, key=len, reverse=True))


def secrets_in(variables: Mapping[str, str]) -> list[str]:
    """The values of the variables that are named like secrets."""
    return [
        value.strip()
        for name, value in variables.items()
        if _SECRET_NAME.search(name) and not (_SETTING_NAME.search(name) or _PATH.fullmatch(value))
    ]


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    for shape in _SHAPES:
        text = re.sub(shape, rf"\1{REDACTED}", text)
    return text
