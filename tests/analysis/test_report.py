import os
import shutil

import pandas
import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def browser():
    program = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, command, tmp_path):
    def visit(bundle):
        command("report", bundle, "--out", tmp_path / "report.html")
        page, trouble = browser.new_page(), []
        page.on(
            "request",
            lambda request: request.url.endswith("report.html") or trouble.append(request.url),
        )
        page.on("console", trouble.append)
        page.on("pageerror", trouble.append)
        page.goto((tmp_path / "report.html").as_uri())
        assert trouble == []
        return page

    return visit


def test_counts_search_and_pointing(visit, demo, demo_path):
    page = visit(demo_path)
    assert page.locator("#coverage .whole").first.inner_text().split()[:4] == [
        "train",
        "all",
        "9",
        "100.0%",
    ]
    links = page.locator("#relations tr td:nth-child(2)").all_inner_texts()
    assert sum(map(int, links)) == demo.manifest["counts"]["links"]
    assert "triples.csv" in page.inner_text("#relations") and "bossa" in page.inner_text("#unknown")
    cell = page.locator("details[open] td", has_text="california is a place to find coast").first
    assert not cell.locator("div").is_visible()
    cell.hover()
    assert cell.locator("div").is_visible()
    page.fill("#search", "OREGON wooden")
    assert page.locator("details:visible").count() == 1 and page.inner_text("#shown") == "1"


def test_users_text_stays_text(visit, build, tmp_path):
    row = {
        name: f"{word} {MARKUP}"
        for name, word in (("premise", "dog"), ("hypothesis", "cat"), ("label", ""), ("id", ""))
    }
    triples = pandas.DataFrame([{"head": "dog", "relation": MARKUP, "tail": "cat"}])
    example = build(pandas.DataFrame([row]), triples=triples)["data"][0]
    page = visit(tmp_path / "out")
    assert page.locator("img").count() == 0 and MARKUP in page.inner_text("details")
    page.set_content(example._repr_html_())
    assert page.locator("img").count() == 0 and page.locator("td[tabindex]").count() == 1
