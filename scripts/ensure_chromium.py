"""Makes sure that the browser tests have a Chromium, or says how to get one."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from playwright.sync_api import Error, sync_playwright

VARIABLE = "RUNREEL_TEST_CHROMIUM"
# The headless shell costs the tests far less time. Older releases of Debian lack it.
PACKAGES = ("chromium-headless-shell", "chromium")
# The whole browser comes first, as the picture and the timings stand for what a reader has.
NAMES = ("chromium", "chromium-headless-shell", "chromium-browser", "google-chrome")
STEP_TIMEOUT_S = 600


def find_chromium() -> str | None:
    """The one on PATH. Given None, Playwright starts its own."""
    return next(filter(None, map(shutil.which, NAMES)), None)


def on_path() -> bool:
    return find_chromium() is not None


def playwrights_own_starts() -> bool:
    try:
        with sync_playwright() as playwright:
            playwright.chromium.launch().close()
    except Error:
        return False
    return True


def succeeds(*command: str) -> bool:
    print("$", *command, flush=True)
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        return subprocess.run(command, env=environment, timeout=STEP_TIMEOUT_S).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def installed_by_playwright() -> bool:
    download = (sys.executable, "-m", "playwright", "install", "--only-shell", "chromium")
    return succeeds(*download) and playwrights_own_starts()


def installed_by_apt() -> bool:
    if not (hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get")):
        return False
    succeeds("apt-get", "update", "-qq")
    return any(succeeds("apt-get", "install", "-y", "-qq", name) for name in PACKAGES) and on_path()


def main() -> None:
    if chosen := os.environ.get(VARIABLE):
        if not shutil.which(chosen):
            sys.exit(f"{VARIABLE} is {chosen}, which is not a program.")
    elif not (
        on_path() or playwrights_own_starts() or installed_by_apt() or installed_by_playwright()
    ):
        sys.exit(
            "The browser tests need Chromium. Install it (for example `sudo apt-get install "
            f"chromium`), or set {VARIABLE} to the path of Chromium or Chrome."
        )


if __name__ == "__main__":
    main()
