import pytest

from tests.browser.lab import Lab, chromium, server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with server(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """One for each module, as Playwright's event loop must end before any async test starts."""
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def lab(served, browser):
    return Lab(*served, browser)
