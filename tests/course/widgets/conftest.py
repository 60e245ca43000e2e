import asyncio

import pytest

from decode_course.widgets import controls, transcript


@pytest.fixture
def outputs(monkeypatch):
    """The bundles that a notebook would store."""
    bundles = []
    for module in (controls, transcript):
        monkeypatch.setattr(module, "display", lambda bundle, raw: bundles.append(bundle))
    return bundles


@pytest.fixture
def until():
    async def wait(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.005)

    return wait
