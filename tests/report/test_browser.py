"""report.html in a real browser."""

import shutil

import pytest

BROKEN_IMAGES = "[...document.images].filter(image => !image.naturalWidth).map(image => image.alt)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
SCROLLING_TABLES = "[...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth + 1)"
# A4, less the page's margins.
PRINTED_WIDTH = 688


@pytest.mark.parametrize("study", ["trees", "curves", "awkward"])
def test_it_loads_alone_without_errors_and_fits_a_desk_a_phone_and_paper(request, browser, tmp_path, study):
    address = shutil.copy(
        request.getfixturevalue(study).path / "report.html", tmp_path / "mailed.html"
    ).as_uri()
    page, events, requests = browser.new_page(offline=True), [], []
    for name in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(name, lambda event: events.append(event))
    page.on("request", lambda made: requests.append(made.url))
    page.goto(address)
    assert page.evaluate("document.images.length") >= 14
    assert page.evaluate(BROKEN_IMAGES) == []
    for media, width in (("screen", 1280), ("screen", 360), ("print", PRINTED_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERFLOW) == 0, (media, width)
        assert width == 360 or not page.evaluate(SCROLLING_TABLES)
    assert events == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    page.close()
