import pytest

from decode_lite.base.messages import Prompt, Reply, Request
from decode_lite.models.connection import Connection
from decode_lite.models.keyless import manual


@pytest.mark.anyio
async def test_whoever_is_asked_sees_the_request_and_gives_the_reply():
    async def ask(request):
        return Reply(f"{request.instructions} / {request.history[0].text}")

    reply = await Connection(manual(ask)).ask(Request([Prompt("Hello")], (), "Be brief"))
    assert reply == Reply("Be brief / Hello")
