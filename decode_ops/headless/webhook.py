"""The HTTP side of `serve`. A caller chooses the task, and nothing else."""

import asyncio
import json
import re
import secrets
from dataclasses import asdict

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from decode_ops.headless.inbox import Inbox, Run

MAX_BODY_BYTES = 100_000
BODY_TIMEOUT_S = 30
_RETRY = {"Retry-After": "30"}


class Order(BaseModel, extra="forbid", strict=True):
    task: str = Field(pattern=r"\S")


class Answer(JSONResponse):
    def render(self, content: object) -> bytes:
        return json.dumps(content).encode()  # Escaped: a model's words may not be valid Unicode.


def webhook(inbox: Inbox, token: str) -> Starlette:
    """The web application that submits and reads runs in `inbox`. Callers need the token."""

    async def post(request: Request) -> Answer:
        _authorise(request, token)
        run = _submit(inbox, _task_in(await _body(request)), _key(request))
        return Answer(_view(run), 202, {"Location": f"/runs/{run.id}"})

    async def get(request: Request) -> Answer:
        _authorise(request, token)
        if run := inbox.runs.get(request.path_params["id"]):
            return Answer(_view(run))
        raise HTTPException(404, "There is no such run. Use the id that POST /runs gave.")

    routes = [Route("/runs", post, methods=["POST"]), Route("/runs/{id:path}", get)]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})


def _authorise(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    # `==` stops at the first wrong byte, so its speed would show how much of a guess is right.
    is_right = secrets.compare_digest(given.strip().encode(), token.encode())
    if not is_right or scheme.lower() != "bearer":
        why = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`."
        raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> bytes:
    body = b""
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():  # A chunked body does not announce its length.
                if len(body := body + chunk) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"The body is over {MAX_BODY_BYTES} bytes. Send less.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive whole. Send it again.") from None
    return body


def _task_in(body: bytes) -> str:
    try:
        return Order.model_validate_json(body.removeprefix(b"\xef\xbb\xbf")).task.strip()
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(map(str, fault["loc"]))[:50] or "body"
        why = f'{where}: {fault["msg"]}. Send {{"task": "what to do"}} and nothing else.'
        raise HTTPException(400, why) from None


def _key(request: Request) -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not re.fullmatch(r"[ -~]{1,255}", key):
        raise HTTPException(400, "Idempotency-Key must be 1 to 255 printable ASCII characters.")
    return key


def _submit(inbox: Inbox, task: str, key: str | None) -> Run:
    try:
        admission, run = inbox.submit(task, key)
    except OSError as error:
        why = f"The run could not be stored ({error.strerror}). Try again later."
        raise HTTPException(503, why, _RETRY) from None
    if admission == "conflict":
        raise HTTPException(409, "This Idempotency-Key came with another task. Use a new key.")
    if run is None:
        raise HTTPException(429, "The queue is full. Try again later.", _RETRY)
    return run


def _view(run: Run) -> dict[str, object]:
    return {"id": run.id, "status": run.status, "summary": run.summary and asdict(run.summary)}


async def _refusal(request: Request, error: Exception) -> Answer:
    assert isinstance(error, HTTPException)
    return Answer({"error": error.detail}, error.status_code, error.headers)
