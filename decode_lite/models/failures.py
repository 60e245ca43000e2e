"""What went wrong with a request, in one line, and whether to try again."""

import re
from collections.abc import Iterable, Mapping, Sequence

from pydantic_ai import exceptions as ai
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelDeprecation

from decode_lite.base.errors import ContextTooLong, EmptyReply, ModelError, UnusableReply
from decode_lite.base.messages import Reply, ToolSchema

#: The provider's name for a model behind `--base-url`.
OWN_SERVER = "own-server"
BACKOFF_S = (1, 2, 4, 8)
MAX_WAIT_S = 60
MAX_DETAIL_CHARS = 240

_TOO_LONG = "has no room for this conversation", "Start a new session, or use a larger context."
# pydantic-ai knows the hosted providers' wording. These are llama.cpp's and its relatives'.
_OVERFLOW = re.compile(r"exceed.*context.(size|length|window)|context (size|length).*exceed", re.I)
_OVER_BUDGET = re.compile(
    r"(?i)budget[ _](has been |is )?(exceeded|exhausted)|exceeded.?budget|spend(ing)? limit"
)
_WRITTEN_CALL = r"""
    (?: <tool_call> | <\|python_tag\|> | \[TOOL_CALLS\] | <function[= ] | <invoke[ ] )
        [\s\S]{0,200}? \b NAME \b
  | (?: ```\w* | \A | \n ) [\s\[]{0,20} \{ [^`]{0,200}? "(?:name|tool|function)": \s* "NAME",
        \s* "(?:arguments|args|parameters|input)"
  | ```\w* \s* \{ \s* "arguments": [^`]{0,2000}? "name": \s* "NAME"
  | ```\w* \s* NAME \( \s* \w+ \s* =
"""


def retry_delay_s(error: Exception, retries: int) -> float | None:
    """How long to wait after `retries` earlier retries, or None to give up."""
    if isinstance(error, ai.ModelConnectionError):  # One more try, so a dead port fails quickly.
        return None if retries or isinstance(error, ai.ModelTimeoutError) else BACKOFF_S[0]
    if not isinstance(error, ai.ModelAPIError) or retries == len(BACKOFF_S):
        return None
    if isinstance(error, ai.ModelQuotaExceededError) or _overflowed(error) or not _is_busy(error):
        return None
    if _is_over_budget(error):
        return None
    return min(max(error.retry_after or 0, BACKOFF_S[retries]), MAX_WAIT_S)


def explain(error: Exception, model: Model) -> ModelError:
    """The error for the person: the model, the cause and the next step, and never the key."""
    cause, step = _diagnose(error)
    status = getattr(error, "status_code", None)
    said = "" if status == 401 else one_line(_detail(error), [key_of(model)])  # 401s quote keys.
    detail = ": ".join(filter(None, [f"HTTP {status}" if status else "", said.rstrip(".")]))
    kind = ContextTooLong if _overflowed(error) else ModelError
    return kind(f"{_named(model)} {cause}{f' ({detail})' if detail else ''}. {step}")


def check_whole(response: ModelResponse, model: Model) -> None:
    """Raise unless the response is a whole answer. Half a tool call must never run."""
    name, reason = _named(model), (response.provider_details or {}).get("finish_reason")
    if reason == "model_context_window_exceeded":
        raise ContextTooLong(f"{name} {_TOO_LONG[0]}. {_TOO_LONG[1]}")
    if response.finish_reason == "length":
        raise UnusableReply(
            f"{name} was cut off by its token limit. Ask for less, or use a larger context.",
            "Your last reply was too long, so it was cut off and nothing in it ran. "
            "Write far less: take one small step.",
        )
    if str(reason).startswith(("MALFORMED", "UNEXPECTED_TOOL_CALL")):  # Gemini's words.
        raise UnusableReply(
            f"{name} made a malformed tool call ({reason}). Try again, or try another model.",
            "Your last tool call was malformed, so it did not run. Make it again.",
        )
    if response.finish_reason in ("content_filter", "error"):
        why = one_line(reason or response.finish_reason)
        raise ModelError(f"{name} would not finish its answer ({why}). Reword the task.")
    if model.provider and not (response.finish_reason or reason):
        raise ModelError(f"{name} broke off its answer. Try again with --resume.")
    if not (response.text or "").strip() and not response.tool_calls:
        raise EmptyReply(
            f"{name} gave an empty answer. Try again, or try another model.",
            "Your last reply was empty. Call a tool, or give your final answer.",
        )


def check_no_written_call(reply: Reply, tools: Sequence[ToolSchema], model: Model) -> None:
    """Raise if a reply that would end the run holds a tool call that is written as text."""
    names = "|".join(re.escape(tool.name) for tool in tools)
    pattern = _WRITTEN_CALL.replace("NAME", f"(?:{names})")
    if tools and not reply.calls and (found := re.search(pattern, reply.text, re.VERBOSE)):
        raise UnusableReply(
            f"{_named(model)} wrote a tool call as text, so nothing ran. "
            "Check that the server's chat template supports tools, or try another model.",
            f"You wrote a tool call as text, so it did not run: {reply.text[found.start() :][:300]}"
            "\nSend it again as a real tool call, with any tags that your instructions show.",
        )


def retirement(name: str, deprecation: ModelDeprecation) -> str:
    """What to tell someone whose model its provider has withdrawn, or soon will."""
    when = f", as of {deprecation.retirement_date}" if deprecation.retirement_date else ""
    step = f"Use {deprecation.replacement}" if deprecation.replacement else "Choose another"
    return f"The provider is retiring {name}{when}. {step}; see {deprecation.source_url}"


def _diagnose(error: Exception) -> tuple[str, str]:
    status = getattr(error, "status_code", None)
    if _is_over_budget(error):
        return "has exceeded its budget", "Ask whoever runs the gateway or account to raise it."
    if _overflowed(error):
        return _TOO_LONG
    if isinstance(error, ai.ModelQuotaExceededError) or status == 402:
        return "is out of quota or credit", "Check the account's billing, or try another model."
    if isinstance(error, ai.ModelAuthenticationError) or status in (401, 403):
        return "refused the key", "Check --api-key, DECODE_API_KEY or the provider's variable."
    if isinstance(error, ai.ModelNotFoundError) or status == 404:
        return "was not found", "Check --model, and that any --base-url has its /v1."
    if _is_busy(error):
        return "is busy or failing", "Try again later with --resume."
    if isinstance(error, ai.ModelConnectionError):
        if error.phase == "read":
            return "broke off its answer", "Try again with --resume."
        return "could not be reached", "Check the address, the network and that the server is up."
    if status or isinstance(error, ai.ModelRequestRejectedError):
        return "rejected the request", "Check that the model supports tools, or try another."
    return "gave an answer that cannot be read", "Check that the address is that of a model API."


def _is_busy(error: Exception) -> bool:
    status = getattr(error, "status_code", 0)
    kinds = ai.ModelRateLimitError | ai.ModelUnavailableError | ai.ModelServerError
    return status == 429 or status >= 500 or isinstance(error, kinds)


def _is_over_budget(error: Exception) -> bool:
    return bool(_OVER_BUDGET.search(str(getattr(error, "body", ""))))


def _overflowed(error: Exception) -> bool:
    known = isinstance(error, ai.ModelContextWindowExceededError)
    return known or bool(_OVERFLOW.search(one_line(_detail(error))))


def _detail(error: Exception) -> object:
    """The server's own words if there are any, else the error's."""
    detail = getattr(error, "body", None)
    while isinstance(detail, Mapping) and (inner := detail.get("error") or detail.get("message")):
        detail = inner
    return detail or ("" if isinstance(error, ai.ModelHTTPError) else error)


def _named(model: Model) -> str:
    address = re.sub(r"(?<=//).*@|\?.*", "", model.base_url or "")  # no password, no query
    return f"The model {model.model_name}" + (f" at {address.rstrip('/')}" if address else "")


def key_of(model: Model) -> str:
    """The key that the model's client sends, or "" if it keeps none where we can see it."""
    client = model.provider.client if model.provider else None
    key = getattr(getattr(client, "_api_client", client), "api_key", "")  # Google nests its client.
    return key if isinstance(key, str) else ""


def one_line(said: object, keys: Iterable[str] = ()) -> str:
    """Someone else's words, made short, printable and free of `keys`."""
    text = str(said)
    for key in filter(None, keys):
        # A placeholder such as "x" is hidden only where it stands alone.
        text = re.sub(re.escape(key) if len(key) > 7 else rf"\b{re.escape(key)}\b", "[key]", text)
    words = "".join(c if c.isprintable() else " " for c in text[:10_000]).split()
    return " ".join(words)[:MAX_DETAIL_CHARS]
