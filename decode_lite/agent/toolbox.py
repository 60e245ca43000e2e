"""Runs one tool call: validate its arguments, ask the gate, dispatch it, and cap its output."""

from collections.abc import Iterable
from dataclasses import replace
from types import MethodType

from pydantic import ValidationError

from decode_lite.agent.dispatch import dispatch
from decode_lite.agent.persona import Persona, visible_tools
from decode_lite.base.errors import ToolError
from decode_lite.base.events import Refused
from decode_lite.base.messages import Call, Result, estimate_tokens
from decode_lite.models.schemas import Signature
from decode_lite.permissions import Decision
from decode_lite.tools.context import Context
from decode_lite.tools.output import MAX_LINES, cap_output
from decode_lite.tools.table import ToolFunction, preview


class Toolbox:
    """The tools that one agent may call, bound to its workspace and gate."""

    def __init__(self, ctx: Context, tools: Iterable[ToolFunction], persona: Persona) -> None:
        self.ctx, self.functions = ctx, list(tools)
        self._all: dict[str, ToolFunction] = {
            f.__name__: MethodType(f, ctx) for f in self.functions
        }
        self._signatures = {name: Signature(tool) for name, tool in self._all.items()}
        self.set_persona(persona)

    def set_persona(self, persona: Persona) -> None:
        """Offer this persona's tools. The others are neither shown nor run."""
        names = self.ctx.parts.use(visible_tools)(persona, list(self._all))
        self.persona, self.tools = persona, {name: self._all[name] for name in names}
        self.schemas = [self._signatures[name].schema for name in names]
        self.schema_tokens = estimate_tokens(str(self.schemas))

    async def run(self, call: Call) -> Result:
        """The result of a call, whether it ran, failed or was refused."""
        try:
            if call.name in self.tools:
                sent, call = call, self._checked(call)
                await self._pass_gate(call, sent)
            elif call.name in self._all:
                self._refuse(call, f"the {self.persona.name} persona has no {call.name} tool.")
            result = await self.ctx.parts.use(dispatch)(call, self.tools)
        except ToolError as error:
            result = Result(call.id, str(error), ok=False)
        text = result.text.encode(errors="replace").decode()  # A file's name can be any bytes.
        capped = self.ctx.parts.use(cap_output)(text, MAX_LINES, self.ctx.max_bytes)
        return replace(result, text=capped)

    def error_in(self, call: Call) -> str | None:
        """What is malformed about a call's arguments, if anything."""
        try:
            if call.name in self.tools:
                self._checked(call)
        except ToolError as error:
            return str(error)
        return None

    def _checked(self, call: Call) -> Call:
        if call.garbled:
            raise ToolError(f"The arguments of {call.name} are not a JSON object. Send them again.")
        try:
            return replace(call, args=self._signatures[call.name].check(call.args))
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()
            )
            raise ToolError(f"Bad arguments for {call.name} ({faults}). Correct them.") from None

    async def _pass_gate(self, call: Call, sent: Call) -> None:
        decision, reason = self.ctx.gate.check(call)
        refusal = reason if decision == Decision.DENY else None
        if decision == Decision.ASK:
            shown = preview(self.ctx, call) if self.ctx.gate.person else ""
            refusal = await self.ctx.gate.ask(call, shown)
        if refusal:
            self._refuse(sent, refusal)  # Checked arguments need not be JSON.

    def _refuse(self, call: Call, reason: str) -> None:
        self.ctx.emit(Refused(call, reason))
        raise ToolError(f"Refused: {reason}")
