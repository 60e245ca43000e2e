import pytest
from playwright.sync_api import expect

from decode_cli.main import main
from decode_course.exercises import UNITS

pytestmark = pytest.mark.full


def test_a_phone_reads_the_whole_site_from_files_with_no_script(browser, tmp_path):
    out = tmp_path / "내 사이트"
    assert main(["site", str(out)]) == 0
    phone = {"width": 360, "height": 740}
    page = browser.new_page(viewport=phone, java_script_enabled=False, offline=True)
    failed = []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto((out / "index.html").as_uri())
    onward = page.get_by_role("link", name="Start with")
    for unit in UNITS.values():
        onward.click()
        page.wait_for_url(f"**/{unit.path.replace('.ipynb', '.html')}")
        assert page.evaluate("document.documentElement.scrollWidth") == phone["width"], unit.id
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), unit.id
        if not unit.is_lab:
            solution = page.locator(".worked").first
            expect(solution.locator(".highlight").first).to_be_hidden()
            solution.get_by_text("Worked solution").click()
            expect(solution.locator(".highlight").first).to_be_visible()
        onward = page.locator("[rel=next]")
    expect(onward).to_have_count(0)
    assert failed == []
