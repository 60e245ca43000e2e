"""Keeping the history inside the model's context window."""

from collections.abc import Awaitable, Callable

from decode_lite.agent.transcript import Transcript
from decode_lite.base.errors import ModelError
from decode_lite.base.events import Compacted, Notice, Stubbed
from decode_lite.base.messages import Prompt, Reply, Request, Result, estimate_tokens
from decode_lite.base.parts import Parts
from decode_lite.base.settings import MIN_WINDOW
from decode_lite.context.compaction import find_cut, stub_old
from decode_lite.context.summary import compacted, prompts_to_pin, summary_request
from decode_lite.tools.output import MAX_BYTES

Ask = Callable[[Request], Awaitable[Reply]]

DEFAULT_WINDOW = 128_000
RECENT_RESULTS = 3
# Shares of the window.
STUB_AT, SUMMARISE_AT = 0.6, 0.8
TAIL, PINNED, ONE_REPLYS_RESULTS, GROWTH = 0.15, 0.1, 0.4, 0.05


class Window:
    """Measures how full the window is, and makes room before it overflows."""

    def __init__(self, size: int, transcript: Transcript, parts: Parts) -> None:
        self.size, self.transcript, self.parts = size, transcript, parts
        #: The instructions and tool schemas, which travel with every request.
        self.fixed_tokens = 0
        #: The prompt that started this run. No summary replaces it.
        self.task: Prompt | None = None
        self._scale, self._largest_accepted = 1.0, 0
        self._last, self._truncates = (0, 0), False
        self.forget_tries()

    def forget_tries(self) -> None:
        """A new conversation must not wait because the last one could not be shrunk."""
        self._summarised_at = self._stubbed_at = -1.0

    @property
    def full(self) -> float:
        """The share of the window that the next request would take."""
        return (self.fixed_tokens + self.transcript.tokens) / self._tokens(1)

    def reserve(self, text: str, schema_tokens: int) -> None:
        """Count what travels with every request, apart from the history."""
        self.fixed_tokens = estimate_tokens(text) + schema_tokens

    def calibrate(self, reply: Reply) -> None:
        """Correct our estimate by the provider's count for the request that it just answered."""
        estimate = self.fixed_tokens + self.transcript.tokens
        self._notice_truncation(estimate, reply.input_tokens)
        self._scale = min(3.0, max(1.0, reply.input_tokens / max(1, estimate)))
        self._largest_accepted = max(self._largest_accepted, int(estimate * self._scale))

    def _notice_truncation(self, estimate: int, counted: int) -> None:
        """Some servers drop the start of a long request, and only their token count shows it."""
        (last_estimate, last_counted), self._last = self._last, (estimate, counted)
        grown = estimate - last_estimate
        has_stalled = grown > 500 and counted - last_counted < grown / 10
        if counted >= 1000 and (counted < estimate / 2 or has_stalled) and not self._truncates:
            self._truncates = True
            text = f"The server read {counted:,} of about {estimate:,} tokens, so it seems to "
            text += "truncate requests. Raise its context size, and give that as --context-window."
            self.transcript.emit(Notice(text))

    def overflowed(self) -> None:
        """The provider refused the last request as too long, so assume a smaller window."""
        refused = int(self.full * self.size)
        guess = min(max(self._largest_accepted, refused // 2), refused * 9 // 10)
        self.size = min(self.size, max(2 * MIN_WINDOW, guess))

    def room_per_call(self, calls: int) -> int:
        """How many bytes each result may take, so that one reply's results cannot fill it."""
        return min(MAX_BYTES, max(200, 4 * self._tokens(ONE_REPLYS_RESULTS) // max(3, calls)))

    @property
    def room_for_transcript(self) -> int:
        """How many bytes a model can be shown when it is asked about the history."""
        return 4 * self._tokens(STUB_AT)

    def stub_if_due(self) -> None:
        if self._is_due(STUB_AT, self._stubbed_at) or self.summary_is_due:
            self.stub()

    @property
    def summary_is_due(self) -> bool:
        return self._is_due(SUMMARISE_AT, self._summarised_at)

    def stub(self) -> None:
        """Replace old tool output with stubs. Results that the model has not yet seen stay."""
        history = self.transcript.history
        unseen = next((n for n, m in enumerate(history[::-1]) if isinstance(m, Reply)), 0)
        stubbed = self.parts.use(stub_old)(history, max(RECENT_RESULTS, unseen))
        pairs = enumerate(zip(history, stubbed, strict=True))
        if stubs := [[i, new.text] for i, (old, new) in pairs if new.text != old.text]:
            self.transcript.emit(Stubbed(stubs))
        self._stubbed_at = self.full

    async def summarise(self, ask: Ask, *, forced: bool = False) -> None:
        """Replace older history with a summary. If that fails, the history stays as it was."""
        try:
            self.transcript.emit(await self._summary(ask, forced))
        except ModelError as error:
            self.transcript.emit(Notice(f"The history was not compacted. {error}"))
        self._summarised_at = self._stubbed_at = self.full

    async def _summary(self, ask: Ask, forced: bool) -> Compacted:
        history, before = self.transcript.history, self.transcript.tokens
        cut = self.parts.use(find_cut)(history, max(1, min(self._tokens(TAIL), before // 4)))
        if sum(map(estimate_tokens, history[cut:])) > self._tokens(STUB_AT):
            cut = len(history)  # The latest step is too large to keep, even alone.
        if not any(isinstance(message, Reply | Result) for message in history[:cut]):
            raise ModelError("There is nothing old enough to summarise.")
        old = self.transcript.originals[:cut]
        reply = await ask(summary_request(old, self.room_for_transcript))
        if self.transcript.history is not history:
            raise ModelError("It was cleared or compacted while the summary was being written.")
        if reply.calls or not reply.text.strip():
            raise ModelError("The model did not answer with a summary.")
        event = Compacted(cut, reply.text, prompts_to_pin(old, self.task, self._tokens(PINNED)))
        if not forced and sum(map(estimate_tokens, compacted(history, event))) >= before:
            raise ModelError("The summary was no shorter than what it would replace.")
        return event

    def _is_due(self, threshold: float, last_done_at: float) -> bool:
        # If the last try left it above the threshold, trying again at once would do no better.
        return self.full >= (threshold if last_done_at < threshold else last_done_at + GROWTH)

    def _tokens(self, share: float) -> int:
        """A share of the window, in our estimated tokens."""
        return max(1, int(self.size * share / self._scale))
