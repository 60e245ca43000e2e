"""Reads the standard `{"mcpServers": {...}}` file."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from decode_lite.base.errors import UsageError
from decode_lite.base.text import NotTextError, read_text
from decode_ops.redaction import MIN_SECRET_CHARS, redact, secrets_in

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent")
_EXAMPLE = '{"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}'
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class ServerEntry(BaseModel):
    """One server. Keys that only other clients know, such as `autoApprove`, are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = Field(default=[], repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    startup_timeout_sec: Seconds = 30
    tool_timeout_sec: Seconds = 120

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("it needs either a `command` or a `url`")
        if self.type and (self.type == "stdio") != bool(self.command):
            raise ValueError(
                f"the type {self.type} needs a `{'url' if self.command else 'command'}`"
            )
        if self.url and not re.match(r"https?://[^/]", self.url):
            raise ValueError("its `url` must start with http:// or https://")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[!-~]([ -~]*[!-~])?|", value):
                raise ValueError(
                    f"the header {name} must be one line of ASCII, with no outer space"
                )
        return self

    def secrets(self) -> list[str]:
        """The values that look like credentials, the longest first."""
        found = secrets_in({name.replace("-", "_"): value for name, value in self.env.items()})
        found += [value for value in self.env.values() if redact(value) != value]
        for name, value in self.headers.items():
            if name.lower() not in _PLAIN_HEADERS:
                found += [value, value.rpartition(" ")[2]]  # With and without `Bearer`.
        found += [json.dumps(value)[1:-1] for value in found]
        return sorted({v for v in found if len(v) >= MIN_SECRET_CHARS}, key=len, reverse=True)


def read_servers(path: Path) -> Iterator[tuple[str, ServerEntry]]:
    """Each server that is not disabled, by name. No error quotes a value, which may be secret."""
    try:
        whole = json.loads(read_text(path))
    except (OSError, NotTextError) as error:
        why = getattr(error, "strerror", error)
        raise UsageError(f"--mcp {path} cannot be read: {why}. Give a JSON file.") from None
    except ValueError as error:
        raise UsageError(f"--mcp {path} is not JSON: {error}. Correct it.") from None
    servers = whole.get("mcpServers") if isinstance(whole, dict) else None
    if not (servers and isinstance(servers, dict)):
        raise UsageError(f"--mcp {path} names no server. Write it as {_EXAMPLE}.")
    for name, entry in servers.items():
        if isinstance(entry, dict) and entry.get("disabled"):
            continue
        about = f"The MCP server {name} in {path}"
        try:
            yield name, ServerEntry.model_validate(_expanded(entry))
        except KeyError as error:
            raise UsageError(f"{about} needs the variable {error.args[0]}. Set it.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            why = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            raise UsageError(f"{about} cannot be used: {why}. Correct it.") from None


def _expanded(value: Any) -> Any:
    """`value` with each `${VAR}` and `${VAR:-default}` filled in. An unset one is a KeyError."""
    if isinstance(value, dict):
        return {key: _expanded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    return _VARIABLE.sub(_value_of, value) if isinstance(value, str) else value


def _value_of(found: re.Match[str]) -> str:
    name, default = found.groups()
    return os.environ[name] if default is None else os.environ.get(name) or default
