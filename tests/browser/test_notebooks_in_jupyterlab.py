import pytest
from playwright.sync_api import expect

from decode_course.exercises import UNITS
from decode_course.install import bundled_course, install

pytestmark = pytest.mark.full
LABS = [unit.id for unit in UNITS.values() if unit.is_lab]


def learners_copy(lab, name):
    install(bundled_course(), lab.root / name)
    return lab.root / name


@pytest.mark.parametrize("unit", [unit for unit in UNITS if unit not in LABS])
def test_an_unsolved_notebook_runs_with_no_error_and_every_image_loads(lab, unit):
    with lab.open(learners_copy(lab, unit) / UNITS[unit].path) as notebook:
        notebook.run_all()
        expect(notebook.page.get_by_text("Loading widget...")).to_have_count(0)
        assert notebook.errors() == []
        assert notebook.page.locator(".jp-Notebook img").count() >= 3
        assert notebook.broken_images() == []
        expect(notebook.page.locator(".dl-live").first).to_be_visible()


@pytest.mark.parametrize("unit", LABS)
def test_an_unsolved_lab_fails_only_at_its_last_check_and_every_image_loads(lab, unit):
    with lab.open(learners_copy(lab, unit) / UNITS[unit].path) as notebook:
        notebook.run_all()
        last = notebook.cells.filter(has_text=f'require_all("{unit}")').locator(".jp-OutputArea")
        expect(last).to_contain_text("not started")
        (error,) = notebook.errors()
        assert error.strip() in last.inner_text()
        assert notebook.page.locator(".jp-Notebook img").count() >= 1
        assert notebook.broken_images() == []


def test_a_link_in_the_course_map_opens_its_unit(lab):
    cell = "from decode_course import course_map\ncourse_map('01')"
    path = lab.write(cell).rename(learners_copy(lab, "map") / "notebooks/map.ipynb")
    with lab.open(path) as notebook:
        notebook.run_all()
        notebook.page.get_by_role("link", name=UNITS["lab-01"].title).click()
        expect(notebook.page.get_by_role("heading", name="Lab 1", level=1)).to_be_visible()
