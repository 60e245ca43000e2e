"""Failures that are expected. Each message names the thing, the cause and the next step."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from decode_lite.base.messages import Reply


class UsageError(Exception):
    """A flag, a setting or a file is wrong. The person can fix it; a command exits with 2."""


class ModelError(Exception):
    """The model could not be reached or gave nothing usable. The run ends as `error`."""


class PartError(BaseException):
    """A learner's part failed. It is no `Exception`, so `dispatch` cannot hand it to the model."""


class ContextTooLong(ModelError):
    """The conversation no longer fits in the model's context window."""


class UnusableReply(ModelError):
    """A reply came, and was paid for, but cannot be used. `advice` is for the model's next try."""

    def __init__(self, message: str = "", advice: str = "", reply: "Reply | None" = None) -> None:
        super().__init__(message)
        self.advice, self.reply = advice, reply


class EmptyReply(UnusableReply):
    """The model answered with neither words nor calls."""


class ToolError(Exception):
    """A tool could not do what was asked. The model is told, and the run goes on."""
