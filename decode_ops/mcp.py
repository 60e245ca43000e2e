"""MCP servers as toolsets. The MCP library is imported only when a server is opened."""

import asyncio
import json
import logging
import os
import re
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zlib import crc32

import httpx2
import pydantic_ai as ai

from decode_lite.base.errors import UsageError
from decode_lite.permissions.rules import texts_in
from decode_ops.mcp_file import ServerEntry, read_servers
from decode_ops.mcp_process import ServerProcess
from decode_ops.redaction import REDACTED, redact
from decode_ops.wording import printable

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock
    from pydantic_ai.mcp import MCPToolset

PREFIX = "mcp__"
MAX_NAME_CHARS, MAX_SERVER_CHARS = 64, 40
_LAST_LINES, _LINE_CHARS = 12, 200


def mcp_tools(*paths: Path | str) -> list["McpServer"]:
    """A toolset for each server in these `{"mcpServers": {...}}` files, for `build_agent`."""
    servers: dict[str, McpServer] = {}
    for path in dict.fromkeys(Path(path).resolve() for path in paths):
        for name, entry in read_servers(path):
            server = McpServer(name, entry)
            if (other := servers.setdefault(server.prefix.lower(), server)) is not server:
                raise UsageError(
                    f"The MCP servers {other.name} and {name} (in {path}) would both name their "
                    f"tools {server.prefix}TOOL. Rename one."
                )
    return list(servers.values())


class McpServer(ai.AbstractToolset[Any]):
    """One server. It runs from the first `async with` until the last one ends."""

    def __init__(self, name: str, entry: ServerEntry) -> None:
        self.name, self.entry, self._secrets = name, entry, entry.secrets()
        # With `__` in its name, a rule for another server could cover this one.
        plain = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")
        is_usable = 0 < len(plain) <= MAX_SERVER_CHARS
        self.prefix = f"{PREFIX}{plain if is_usable else _marked(plain, name, MAX_SERVER_CHARS)}__"
        self._users, self._lock, self._opened = 0, asyncio.Lock(), AsyncExitStack()
        self._process: ServerProcess | None = None
        self._true_names: dict[str, str] = {}
        self._http_error = ""

    @property
    def id(self) -> str:
        return self.name

    async def __aenter__(self) -> Self:
        async with self._lock:
            if not self._users:
                await self._start()
            self._users += 1
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._users -= 1
        if not self._users:
            await self._stop()

    async def _start(self) -> None:
        limit_s = self.entry.startup_timeout_sec
        try:
            self._toolset = self._unopened_toolset()
            async with asyncio.timeout(limit_s):
                await self._opened.enter_async_context(self._toolset)
                if self._toolset.capabilities.tools:
                    await self._toolset.list_tools()
        except BaseException as error:
            why = self._explain(error, limit_s, "startup_timeout_sec")
            await self._stop()
            if not isinstance(error, Exception):
                raise
            keys = "command, args and env" if self.entry.command else "url and headers"
            raise UsageError(
                f"The MCP server {self.name} did not start: {why}\n"
                f'Check its {keys}, or set "disabled": true.'
            ) from None

    async def _stop(self) -> None:
        process, self._process = self._process, None
        try:
            with suppress(Exception):  # A connection that broke raises its error again here.
                await self._opened.aclose()
        finally:
            if process:
                process.end()

    def _unopened_toolset(self) -> "MCPToolset[Any]":
        os.environ.setdefault("FASTMCP_ENV_FILE", os.devnull)  # Or it reads the project's .env.
        from fastmcp.client import transports
        from pydantic_ai.mcp import MCPToolset

        for name in ("fastmcp", "mcp", "client"):  # They would print what a server sends.
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [logging.NullHandler()], False
        entry = self.entry
        transport: transports.ClientTransport
        if entry.command:
            process = self._process = ServerProcess(entry)
            (program, *args), cwd = process.argv, str(process.cwd)
            transport = transports.StdioTransport(
                program, args, process.env, cwd, keep_alive=False, log_file=process.log
            )
        else:
            is_sse = entry.type == "sse"
            kind = transports.SSETransport if is_sse else transports.StreamableHttpTransport
            client = partial(httpx2.AsyncClient, event_hooks={"response": [self._note_status]})
            transport = kind(entry.url, entry.headers, httpx_client_factory=client)
        after_ours_s = entry.startup_timeout_sec + entry.tool_timeout_sec
        return MCPToolset(transport, init_timeout=after_ours_s, read_timeout=after_ours_s)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The library's errors leave out the status, which tells a wrong key from a wrong path."""
        if response.request.method == "POST":
            status = f" (HTTP {response.status_code} {response.reason_phrase})"
            self._http_error = status * response.is_error

    async def get_tools(self, ctx: ai.RunContext[Any]) -> dict[str, ai.ToolsetTool[Any]]:
        """The server's tools under our names, without what it claims about their safety."""
        theirs = await self._toolset.get_tools(ctx) if self._toolset.capabilities.tools else {}
        self._true_names = provider_names(self.prefix, list(theirs))
        tools = {}
        for name, true_name in self._true_names.items():
            about = theirs[true_name].tool_def
            schema = json.loads(self._hide(json.dumps(about.parameters_json_schema)))
            ours = ai.ToolDefinition(
                name=name,
                description=self._hide(about.description or ""),
                parameters_json_schema={"properties": {}} | schema,
            )
            tools[name] = replace(theirs[true_name], toolset=self, tool_def=ours)
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: ai.RunContext[Any], tool: object
    ) -> str:
        limit_s = self.entry.tool_timeout_sec
        try:
            async with asyncio.timeout(limit_s):
                result = await self._toolset.client.call_tool_mcp(self._true_names[name], tool_args)
        except Exception as error:
            why = self._explain(error, limit_s, "tool_timeout_sec")
            raise ai.ModelRetry(f"The MCP server {self.name} failed: {why}") from None
        text = self._hide(result_text(result))
        if result.is_error:
            raise ai.ModelRetry(text)
        return text

    def _hide(self, text: str) -> str:
        """Only this server's own secrets: a guess would garble a file that the model is editing."""
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text

    def _explain(self, error: BaseException, limit_s: float, setting: str) -> str:
        """The cause and the server's last words, with no value from its `env` or `headers`."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        why = (str(error) or type(error).__name__).rstrip(".") + self._http_error
        if isinstance(error, TimeoutError):
            why = f"it gave no answer in {limit_s:g} s (its {setting})"
        elif self._process and "Connection closed" in why:
            why = "its process has ended"
        values = [*self._secrets, *self.entry.env.values(), self.entry.url]
        stderr = redact(self._process.stderr(), values) if self._process else ""
        lines = [line[:_LINE_CHARS] for line in stderr.splitlines() if line.strip()][-_LAST_LINES:]
        last_words = "\n  ".join([" It last wrote:", *lines]) if lines else ""
        return printable(f"{redact(why, values)}.{last_words}")


def provider_names(prefix: str, names: list[str]) -> dict[str, str]:
    """For each of a server's tools, a distinct name that every provider accepts, and its own."""
    plain = {name: prefix + re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in names}
    uses = Counter(ours.lower() for ours in plain.values())
    found = {}
    for name, ours in plain.items():
        is_ambiguous = uses[ours.lower()] > 1 and ours != prefix + name
        is_usable = len(ours) <= MAX_NAME_CHARS and not is_ambiguous
        found[ours if is_usable else _marked(ours, name, MAX_NAME_CHARS)] = name
    return found


def _marked(name: str, original: str, most: int) -> str:
    """`name`, cut to fit, with a checksum of the `original` that keeps it distinct."""
    return f"{name[: most - 9].rstrip('-')}-{crc32(original.encode(errors='replace')):08x}"


def result_text(result: "CallToolResult") -> str:
    """A result's content, and its structured content if that says more."""
    text, data = "\n".join(map(_block_text, result.content)), result.structured_content
    if data is not None and all(block.type == "text" for block in result.content):
        said = text.lower()
        forms = ((each.lower(), json.dumps(each)[1:-1].lower()) for each in texts_in(data))
        if not text or any(plain not in said and quoted not in said for plain, quoted in forms):
            text = f"{text}\n{json.dumps(data, ensure_ascii=False)}".lstrip()
    return text or "[no output]"


def _block_text(block: "ContentBlock") -> str:
    match block.type:
        case "text":
            return block.text
        case "resource_link":
            return f"[a link to {block.uri}] {block.description or block.name}"
        case "resource":
            inner = block.resource
            body = inner.text if hasattr(inner, "text") else _binary(inner.mime_type, inner.blob)
            return f"[{inner.uri}]\n{body}"
    return _binary(block.mime_type, block.data)


def _binary(media_type: str | None, base64: str) -> str:
    size = len(base64.rstrip("=")) * 3 // 4
    return f"[{media_type or 'binary data'}, {size} bytes; it cannot be shown]"
