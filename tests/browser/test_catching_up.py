"""The list while the index is behind."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import in_trace
from tests.support.server import serving
from tests.support.traces import send, span

HELD_BY_A_FILE = """
import os, time, runreel

@runreel.register_detector("held")
def held(episode):
    while os.path.exists("hold"):
        time.sleep(0.02)
    return []
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("behind")
    (folder / "held.py").write_text(HELD_BY_A_FILE)
    with serving(folder, "--plugin", "held.py") as one:
        yield one


def long_run(name):
    """More than a list indexes by itself."""
    steps = [span(f"step {number}", 1, 2, parent="root") for number in range(600)]
    return in_trace(name, [span("root", 0, 3, name=name), *steps])


def test_the_list_says_what_it_lacks_and_then_shows_it(page, server):
    hold = server.data_dir.parent / "hold"
    for shown, name in enumerate(("first", "second")):
        hold.touch()
        try:
            send(server, *long_run(name))
            page.goto("/")
            expect(page.get_by_text("Still indexing 1 episode")).to_be_visible()
            expect(page.locator("a[data-episode]")).to_have_count(shown)
        finally:
            hold.unlink()
        expect(page.locator("a[data-episode]")).to_have_count(shown + 1)
        expect(page.get_by_text("Still indexing")).to_be_hidden()


def test_a_row_without_its_findings_is_asked_for_again(page, server):
    def without_findings(route):
        reply = route.fetch().json()
        for row in reply["data"].get("episodes", {}).get("nodes", ()):
            row["findings"] = None
        route.fulfill(json=reply)

    send(server, *long_run("first"))
    page.route("**/graphql", without_findings)
    page.goto("/")
    expect(page.locator("tbody tr").first).to_contain_text("Checking…")
    page.unroute_all(behavior="wait")
    expect(page.get_by_text("Checking…")).to_have_count(0)
