"""Remakes docs/episode.png from the demo: its ignored tool error, at the step that is to blame.

python scripts/screenshot.py [FILE]
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from build_ui import ROOT, build_in_place
from ensure_chromium import find_chromium

PATIENCE_MS = 120_000
RUN = """{ episodes(filter: {query: "meta.scenario:ignored-tool-error", status: COMPLETED}) {
  nodes { id } } }"""


@contextmanager
def demo() -> Iterator[str]:
    """The address of a server of its own, which is recording the demo."""
    ports = ["--port", "0", "--grpc-port", "0"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "runreel_cli", "serve", "--demo", *ports]
        with subprocess.Popen(
            [*command, "--data-dir", folder], cwd=folder, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                links = (re.search(r"ready at (\S+)", line) for line in process.stdout or ())
                yield (next(filter(None, links), None) or sys.exit("The server did not start."))[1]
            finally:
                process.terminate()
                process.communicate()


def main(file: Path) -> None:
    build_in_place()
    expect.set_options(timeout=PATIENCE_MS)
    with demo() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 1440, "height": 786}, device_scale_factor=1.5)
        for _ in range(PATIENCE_MS // 500):
            reply = page.request.post(f"{url}/graphql", data={"query": RUN}).json()
            if runs := reply["data"]["episodes"]["nodes"]:
                break
            page.wait_for_timeout(500)
        else:
            sys.exit("The demo did not record its ignored tool error.")
        page.goto(f"{url}/episodes/{runs[0]['id']}")
        page.get_by_role("link", name="1 high").click(timeout=PATIENCE_MS)
        inspector = page.get_by_role("region", name="Inspector")
        expect(inspector.get_by_role("tab", selected=True)).to_contain_text("Changes")
        expect(inspector.get_by_role("article", name="Ignored tool result")).to_be_visible()
        expect(page.get_by_text("Replay: ")).to_be_visible()
        expect(page.get_by_text("Sealed", exact=True)).to_be_visible()
        expect(page.locator(".skeleton")).to_have_count(0)
        page.mouse.move(0, 0)
        page.screenshot(path=file)
    print(f"Wrote {file}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "episode.png")
