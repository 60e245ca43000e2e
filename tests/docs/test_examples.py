"""Each page's blocks, run in order."""

import shutil
from contextlib import closing

import pytest

from tests.docs.pages import NOTEBOOKS, PAGES, Page
from tests.docs.reader import Reader
from tests.ops.headless.repositories import committed, serving
from tests.ops.headless.test_telemetry import collector  # noqa: F401
from tests.ops.sandboxes.conftest import engine, namespaces  # noqa: F401
from tests.providers import ProviderServer, Says

pytestmark = pytest.mark.full
WITH_EXAMPLES = [
    name
    for name, page in PAGES.items()
    if page.commands or any(block.language == "python" for block in page.blocks)
]


@pytest.fixture
def reader(tmp_path, project, engine, collector):  # noqa: F811
    # Loading plugins is most of the time of each of the agents' many test runs.
    (project / "pytest.ini").write_bytes(b"[pytest]\naddopts = --disable-plugin-autoload\n")
    hosted = shutil.copytree(committed(project), tmp_path / "hosted/repository")
    with ProviderServer(Says("Done.")) as provider, serving(hosted) as address:
        reader = Reader(tmp_path, project, provider, collector, f"http://{address}")
        with closing(reader):
            yield reader


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_page_can_be_followed(reader, name):
    reader.follow(PAGES[name])


@pytest.mark.parametrize("name", sorted(name for name, page in NOTEBOOKS.items() if page.commands))
def test_a_notebooks_commands_can_be_typed(reader, name):
    reader.follow(NOTEBOOKS[name])


def test_a_wrong_example_fails(reader, tmp_path):
    wrong = {
        "sh\n./course sessions --nonsense": "exited 2",
        "sh\ntrue    # exits 1": "exited 0",
        "sh\nfalse | cat": "exited 1",
        "sh\nno-such-program": "exited 127",
        "sh\necho http://elsewhere.invalid": "needs a stand-in",
        "python\nimport asyncio\nawait asyncio.sleep(0)\nassert False": "AssertionError",
        "diff\n# README.md\n-These words are not there.": "exactly once",
    }
    for block, complaint in wrong.items():
        (path := tmp_path / "page.md").write_text(f"```{block}\n```\n", encoding="utf-8")
        with pytest.raises(AssertionError, match=complaint):
            reader.follow(Page(path))
