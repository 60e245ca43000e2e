import math

from decode_lite import Reply


def _is_final(message):
    return isinstance(message, Reply) and not message.calls


def right_ifs(history, requests, elapsed_s, limits):
    if _is_final(history[-1]):
        return "completed"
    if limits.timeout_s is not None and elapsed_s >= limits.timeout_s:
        return "timeout"
    if requests >= limits.max_requests:
        return "request_limit"


def right_table(h, n, t, limits):
    reasons = {
        "completed": getattr(h[-1], "calls", None) == (),
        "timeout": t >= (limits.timeout_s or math.inf),
        "request_limit": not n < limits.max_requests,
    }
    return next((name for name, holds in reasons.items() if holds), None)


def wrong_one_too_many(history, requests, elapsed_s, limits):
    return right_ifs(history, requests - 1, elapsed_s, limits)


def wrong_limit_first(history, requests, elapsed_s, limits):
    if requests >= limits.max_requests:
        return "request_limit"
    return right_ifs(history, requests, elapsed_s, limits)


def wrong_any_final_answer(history, requests, elapsed_s, limits):
    if any(map(_is_final, history)):
        return "completed"
    return right_ifs(history, requests, elapsed_s, limits)


def wrong_needs_words(history, requests, elapsed_s, limits):
    return right_ifs(history, requests, elapsed_s, limits) if history[-1].text else None


EXPECT = {
    "wrong_one_too_many": "one too many",
    "wrong_limit_first": "last request is a success",
    "wrong_any_final_answer": "Only the last message",
    "wrong_needs_words": "even with no text",
}
