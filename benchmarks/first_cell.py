"""From `./course` to the first output of notebook 1, whose target is 15 s.

    python benchmarks/first_cell.py

A fresh clone of HEAD is started twice, with the packages in uv's cache. The first start also makes
`.venv/`. Chromium is open already, and presses Shift+Enter as soon as the kernel is ready.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
TARGET_S = 15
#: So that no second browser opens, and Python keeps its bytecode as it does by default.
UNSET = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "PYTHONDONTWRITEBYTECODE")


def start(clone: Path, browser: Browser) -> dict[str, float]:
    """The seconds from the command until each stage was reached."""
    page, began = browser.new_page(), time.monotonic()
    page.set_default_timeout(60_000)
    env = {name: value for name, value in os.environ.items() if name not in UNSET}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["./course"], cwd=clone, env=env, encoding="utf-8", **streams) as server:
        try:
            urls = (found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            url = next(urls, None) or sys.exit("./course gave no address. Run it to see why.")
            stages = {"server": time.monotonic() - began}
            page.goto(url)
            page.get_by_text("(ipykernel) | Idle").wait_for()
            stages["kernel"] = time.monotonic() - began
            # The first code cell only imports. The second prints a test run.
            page.locator(".jp-Notebook .jp-Cell").first.click()
            for _ in range(4):
                page.keyboard.press("Shift+Enter")
            page.locator(".jp-OutputArea", has_text="1 failed, 2 passed").first.wait_for()
            return stages | {"output": time.monotonic() - began}
        finally:
            page.close()
            behind = psutil.Process(server.pid).children() if server.poll() is None else []
            server.terminate()
            psutil.wait_procs(behind, timeout=120)  # The first start goes on compiling for a while.


def main() -> int:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("This needs chromium on PATH. Install it and run again.")
    print("| Start | Server up, s | Kernel ready, s | First output, s |\n|---|---|---|---|")
    totals = []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        subprocess.run(["git", "clone", "-q", ROOT, clone := Path(scratch, "course")], check=True)
        if (ROOT / ".uv").is_dir():  # uv itself is one of the cached packages.
            (clone / ".uv").symlink_to(ROOT / ".uv")
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        for label in ("first", "later"):
            stages = start(clone, browser)
            print(f"| {label} | {' | '.join(f'{s:.1f}' for s in stages.values())} |", flush=True)
            totals.append(stages["output"])
            shutil.rmtree(clone / "work")  # An output that was saved must not pass for a new one.
    return int(max(totals) >= TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
