"""Measures the episode page in real Chromium: the time to open a long episode, and to take a step.

    python benchmarks/pages.py [--spans 5000 50000]

"Open" runs from the start of navigation, with an empty browser cache, until every span is in the
waterfall and a frame is painted. "Step" runs from the key press until the inspector has painted
that step's content. An episode is opened once it is listed, when the server has it in memory, and
again after a restart, when it must be read from disk. Each request's time is the wait for the
server, as the browser saw it. Chromium paints in software, on the server's cores.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import Browser, Page, Request, sync_playwright

from harness.simple import LIST, Client, prepare, report, serving

# The scripts are no package, and only this file's own folder is on the path.
sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from ensure_chromium import find_chromium

SPANS_A_TURN = 2.11
STEPS = 30
STEP_TARGET_MS = 100
SETTLE_MS = 1500
PATIENCE_MS = 600_000

# Resolves to the page's clock once `isDone` holds and the next frame has been painted.
WHEN = """window.when = (isDone) => new Promise((resolve) => {
  const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  const observer = new MutationObserver(() => isDone() && (observer.disconnect(), painted()));
  observer.observe(document,
    {subtree: true, childList: true, attributes: true, characterData: true});
});
window.opened = when(() => document.querySelector("[role=treeitem]"));
addEventListener("keydown", (event) => { window.pressedAt = event.timeStamp }, true);"""
AWAIT_STEP = """(number) => { window.stepped = when(() =>
  document.querySelector(".inspector .step-number")?.textContent === `Step ${number}`
  && !document.querySelector(".inspector :is([aria-busy=true], .skeleton)")) }"""
LOADED_ROWS = """document.querySelector("[role=tree]").scrollHeight
  / document.querySelector("[role=treeitem]").offsetHeight"""


def judge(measure: str, took_ms: float, target_ms: int) -> None:
    report(f"{measure}, ms ({'under' if took_ms < target_ms else 'OVER'} {target_ms:,})", took_ms)


def step_ms(page: Page, number: int, key: str) -> float:
    page.evaluate(AWAIT_STEP, number)
    page.keyboard.press(key)
    return float(page.evaluate("stepped.then((at) => at - pressedAt)"))


def measure(browser: Browser, client: Client, trace_id: str, spans: int, when: str) -> None:
    waits_ms: defaultdict[str, list[float]] = defaultdict(list)

    def note(request: Request) -> None:
        if name := re.search(r"query (\w+)", request.post_data or ""):
            timing = request.timing
            waits_ms[name[1]].append(timing["responseStart"] - timing["requestStart"])

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.add_init_script(WHEN)
        page.on("requestfinished", note)
        # A new profile keeps both cores busy for a moment. A reader's browser is running already.
        page.wait_for_timeout(SETTLE_MS)
        page.goto(f"{client.url}/episodes/{trace_id}")
        target_ms = 1000 if spans < 10_000 else 3000
        judge(f"Open {spans:,} spans {when}", page.evaluate("opened"), target_ms)
        if page.evaluate(LOADED_ROWS) < spans:
            sys.exit("The waterfall does not hold every span.")
        # Taken at once, as a reader would, while the findings may still be on their way.
        report("  First step, ms", step_ms(page, 1, "ArrowRight"))
        page.keyboard.press("Escape")
        page.get_by_role("region", name="Inspector").get_by_text("Trace id").wait_for()
        page.locator(".inspector .skeleton").wait_for(state="detached")

        middle = spans // 2
        page.get_by_role("textbox", name="Go to step").fill(str(middle))
        step_ms(page, middle, "Enter")
        times = [step_ms(page, middle + n, "ArrowRight") for n in range(1, STEPS + 1)]
        judge(f"  Step, median of {STEPS}", statistics.median(times), STEP_TARGET_MS)
        report("  Step, ms (slowest)", max(times))
    for name, waits in waits_ms.items():
        report(f"  Waiting for {name}, ms (median of {len(waits)})", statistics.median(waits))


def one_episode(browser: Browser, spans: int) -> None:
    bodies, trace_ids = prepare(episodes=1, turns=round(spans / SPANS_A_TURN))
    with tempfile.TemporaryDirectory() as folder:
        with serving(folder) as client:
            client.export(bodies)
            client.query(LIST)
            measure(browser, client, trace_ids[0], len(trace_ids), "once listed")
        with serving(folder) as client:
            measure(browser, client, trace_ids[0], len(trace_ids), "from disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("--spans", type=int, nargs="+", default=[5000, 50_000], help="roughly")
    sizes = parser.parse_args().spans
    with sync_playwright() as playwright:
        # With no graphics card, Chromium would emulate one, which no reader's browser does.
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu"]
        )
        machine = f"{platform.machine()}, {os.cpu_count()} cores"
        print(f"Chromium {browser.version}, Python {platform.python_version()}, {machine}")
        for spans in sizes:
            one_episode(browser, spans)


if __name__ == "__main__":
    main()
