"""Makes the model that `--model` names. A provider's SDK is imported only when it is chosen."""

import re
from typing import Any

from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider_class

from decode_lite.base.errors import UsageError
from decode_lite.base.packages import plugin
from decode_lite.base.settings import Settings
from decode_lite.models.failures import key_of, one_line
from decode_lite.models.keyless import KeylessModel

_CHOICES = (
    "Use practice, or PROVIDER:NAME with a provider such as openai, anthropic, google or "
    "openrouter. For your own server, add --base-url."
)


def is_keyless(settings: Settings) -> bool:
    """Whether the settings name the practice model, which is a program and costs nothing."""
    return settings.model.partition(":")[0] == "practice" and not settings.base_url


def choose_model(settings: Settings) -> Model:
    """The model that the settings name. Nothing is sent to it yet."""
    if is_keyless(settings):
        return KeylessModel(plugin("Practice").from_name(settings.model), settings.model)
    if settings.base_url:
        from decode_lite.models.compatible import compatible_model

        model: Model = compatible_model(settings.model, settings.base_url, settings.api_key)
    else:
        model = _hosted_model(settings.model, settings.api_key)
    if not re.fullmatch(r"[ -~]*", key := key_of(model)) or key != key.strip():
        raise UsageError("The API key has a stray space or character in it. Copy it again.")
    client = model.provider.client if model.provider else None
    if client and hasattr(client, "max_retries"):
        client.max_retries = 0  # `Connection` retries, and tells the person that it does.
    return model


def _hosted_model(name: str, key: str | None) -> Model:
    provider, _, plain_name = name.partition(":")
    if not plain_name.strip():
        raise UsageError(f"--model {name!r} does not name a provider and a model. {_CHOICES}")
    try:
        model = infer_model(name, lambda _: _provider(provider, key))
    except UsageError:
        raise
    except Exception as error:  # Each SDK has its own errors for a missing key or package.
        cause = re.sub(r" or pass it via .*", ", or pass --api-key.", one_line(error, [key or ""]))
        raise UsageError(f"--model {name} cannot be used. {cause}") from None
    # Without this, a chat-completions stream that stops early would pass for a whole answer.
    strict: Any = {"openai_chat_streaming_requires_finish_reason": True}
    model.profile = model.profile | strict
    return model


def _provider(name: str, key: str | None) -> Provider[Any]:
    given: dict[str, Any] = {"api_key": key} if key else {}
    if name.startswith("gateway/"):
        from pydantic_ai.providers.gateway import gateway_provider

        gateway: Provider[Any] = gateway_provider(name.removeprefix("gateway/"), **given)
        return gateway
    try:
        kind = infer_provider_class(name)
    except ValueError:
        raise UsageError(f"--model names an unknown provider, {name!r}. {_CHOICES}") from None
    return kind(**given)
