"""One request to any model: our history goes out, and one `Reply` comes back."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import AgentRunError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from decode_lite.base.errors import UnusableReply
from decode_lite.base.events import Listener, Notice, TextDelta
from decode_lite.base.messages import Reply, Request
from decode_lite.models.failures import (
    OWN_SERVER,
    check_no_written_call,
    check_whole,
    explain,
    retirement,
    retry_delay_s,
)
from decode_lite.models.keyless import KeylessModel
from decode_lite.models.roles import alternating, with_reminders
from decode_lite.models.translate import Translator, tidied, to_native, to_reply, well_formed

Sleep = Callable[[float], Awaitable[object]]


class Connection:
    """The agent's connection to a pydantic-ai model. `sleep` is how it waits between retries."""

    def __init__(self, model: Model, sleep: Sleep = asyncio.sleep) -> None:
        self.model, self.name, self.sleep = model, model.model_name, sleep
        self._id = f"{model.system}:{model.model_name}"
        self._hosted = model.provider is not None and model.system != OWN_SERVER
        self._translate = Translator(self._id)
        self._opened: AsyncExitStack | None = None
        self._deprecation = model.profile.get("deprecation")
        if self._deprecation:  # We say it once, in place of pydantic-ai's Python warning.
            model.profile = model.profile | {"deprecation": None}

    async def ask(self, request: Request, emit: Listener = lambda event: None) -> Reply:
        """The model's next reply. Its text is emitted as it arrives. Raises `ModelError`."""
        if self._opened is None:
            self._opened = AsyncExitStack()
            await self._opened.enter_async_context(self.model)
            if self._deprecation:
                emit(Notice(retirement(self.name, self._deprecation)))
        async with aclosing(self._retrying(request)) as pieces:
            while not isinstance(piece := await anext(pieces), ai.ModelResponse):
                emit(piece)
        response = tidied(piece, taken=self._translate.tool_names)
        reply = replace(
            to_reply(response),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost_usd=_cost_usd(response) if self._hosted else None,
            native=to_native(response, self._id),
            cached_tokens=response.usage.cache_read_tokens,
        )
        try:
            check_whole(response, self.model)
            check_no_written_call(reply, request.tools, self.model)
        except UnusableReply as error:
            error.reply = reply
            raise
        return reply

    async def _retrying(
        self, request: Request
    ) -> AsyncGenerator[TextDelta | Notice | ai.ModelResponse]:
        """The text as it arrives, a notice for each retry, and last the whole response."""
        history = with_reminders(request)
        if not isinstance(self.model, KeylessModel):
            history = alternating(history, bridge=self.model.system != "anthropic")
        messages, parameters = self._translate(history), _parameters(request)
        retries, has_spoken = 0, False
        while True:
            try:
                async with model_request_stream(
                    self.model,
                    messages,
                    model_settings=self._settings(),
                    model_request_parameters=parameters,
                ) as stream:
                    async for event in stream:
                        if text := _text_in(event):
                            has_spoken = True
                            yield TextDelta(well_formed(text))
                break
            except Exception as error:  # An SDK that is fed nonsense may raise anything.
                if self.model.provider is None and not isinstance(error, AgentRunError):
                    raise  # A keyless model is a program, and its author needs the traceback.
                failure, delay_s = explain(error, self.model), retry_delay_s(error, retries)
                if delay_s is None or has_spoken:  # Words that were shown cannot be taken back.
                    raise failure from None
            retries += 1
            cause = str(failure).rpartition(". ")[0]
            yield Notice(f"{cause}. Retry {retries} in {delay_s:g} s.")
            await self.sleep(delay_s)
        yield stream.get()

    def _settings(self) -> Any:
        settings: dict[str, Any] = {"cache": True} if self._hosted else {}
        if self.model.profile.get("anthropic_binds_thinking_blocks"):
            # A stub or a summary changes what earlier reasoning was signed over.
            binding = {"prefix_mismatch_behavior": "drop_block"}
            settings["anthropic_thinking"] = {"type": "adaptive", "block_binding": binding}
        return settings or None

    async def close(self) -> None:
        """Release the provider's HTTP client."""
        opened, self._opened = self._opened, None
        if opened:
            await opened.aclose()


def _parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=t.name, description=t.description, parameters_json_schema=dict(t.parameters)
        )
        for t in request.tools
    ]
    told = [ai.InstructionPart(request.instructions)] if request.instructions else []
    return ModelRequestParameters(function_tools=tools, instruction_parts=told)


def _text_in(event: ai.ModelResponseStreamEvent) -> str:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            return text
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            return text
    return ""


def _cost_usd(response: ai.ModelResponse) -> float | None:
    """What the provider says it charged, else the price in the installed list, else None."""
    if (charged := response.usage.cost) is not None:
        return float(charged)
    with suppress(LookupError, ValueError):
        return float(response.cost().total_price)
    return None
