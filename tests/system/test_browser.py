"""The report's page, in the system's Chromium and Firefox."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from severity_assets import evaluate
from severity_assets.report.page import render_page
from tests.pipeline import QUICK, export
from tests.report.variations import after

pytestmark = pytest.mark.slow

UNFOLD = "document.querySelectorAll('details').forEach(d => d.open = true)"


@pytest.fixture(scope="module")
def metrics():
    settings = QUICK | {"decision": {"review_share": 0.025}}
    return after(evaluate(export(), settings=settings).metrics, earlier={})


@pytest.fixture(scope="module")
def report(metrics, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(render_page(metrics), encoding="utf-8")
    return path


def n_found(metrics, model, share):
    review = next(row for row in metrics.models[model].review if row.share == share)
    return review.worst * metrics.data.class_counts["fatal"]


def test_the_first_screen_works_offline_and_shows_the_verdict_factors_and_map(
    page, report, metrics
):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(report.as_uri())
    expect(page.locator("#verdict")).to_contain_text(metrics.verdict[0])
    for part in ("#verdict", "header .dots", ".where svg"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    assert report.stat().st_size < 2_000_000
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_the_slider_and_its_number_box_agree_with_the_figures(page, report, metrics):
    def agrees(model, share):
        found, n_fatal = n_found(metrics, model, share), metrics.data.class_counts["fatal"]
        tiles = ("#found", "#missed", "#false-alarms")
        shown = [int(page.inner_text(tile).replace(",", "")) for tile in tiles]
        expected = [found, n_fatal - found, share * metrics.data.rows_used - found]
        return shown == pytest.approx(expected, abs=1)

    page.goto(report.as_uri())
    assert agrees(metrics.recommended, 0.025)
    page.press("#review-share", "ArrowLeft")
    assert (page.inner_text("#share"), page.input_value("#review-percent")) == ("2.4%", "2.4")
    page.fill("#review-percent", "10")
    assert agrees(metrics.recommended, 0.1)
    page.select_option("#review-model", "forest_balanced")
    assert agrees("forest_balanced", 0.1)
    page.fill("#review-percent", "250")
    page.press("#review-percent", "Tab")
    assert (page.input_value("#review-percent"), page.inner_text("#missed")) == ("100", "0")


def test_on_a_phone_a_wide_table_says_that_it_scrolls_and_keeps_its_row_names(page, report):
    page.goto(report.as_uri())
    box = page.get_by_role("group", name="Every model, on the same folds")
    hint = "box => getComputedStyle(box, '::before').content"
    assert "Scroll" not in box.evaluate(hint)
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate(UNFOLD)
    expect(box).to_contain_class("scrolls")
    assert "Scroll" in box.evaluate(hint)
    assert box.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 100
    name = box.locator("tbody th").first.bounding_box()
    assert name["x"] == pytest.approx(box.bounding_box()["x"], abs=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("forced_colors", ["none", "active"])
def test_the_charts_show_in_the_dark_and_in_high_contrast(page, report, forced_colors):
    def picture(selector):
        return Image.open(BytesIO(page.locator(selector).first.screenshot())).convert("L")

    page.emulate_media(color_scheme="dark", forced_colors=forced_colors)
    page.goto(report.as_uri())
    for part in ("h1", "#weights .plot"):
        ground, ink = picture(part).getextrema()
        assert (ground < 45, ink > 200) == (True, True)
    for part in ("#comparison", "#factors"):
        dot = picture(f"{part} .track g circle")
        assert dot.getpixel((dot.width // 2, dot.height // 2)) > ground + 60


def test_the_three_forests_stand_side_by_side_in_print(page, report):
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins
    page.emulate_media(media="print", color_scheme="dark")
    page.goto(report.as_uri())
    first, second, third = (each.bounding_box() for each in page.locator(".matrix:visible").all())
    assert first["y"] == second["y"] == third["y"]
    assert first["x"] + first["width"] <= second["x"]
    assert third["x"] + third["width"] <= 688
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


# Playwright cannot drive a stock Firefox, so a page around the report tries it and reports back.
PROBE = """<!DOCTYPE html><iframe src="/report" width="1280" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, box = page.getElementById("review-percent");
  box.value = 10;
  box.dispatchEvent(new Event("input", {bubbles: true}));
  const drawn = (selector) => page.querySelector(selector).getBoundingClientRect();
  fetch("/", {method: "POST", body: JSON.stringify({
    found: Number(page.getElementById("found").textContent),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    curve: drawn("#weights polyline").width,
    track: drawn("header .track").height,
    map: drawn(".where use").height,
  })});
};
</script>"""


@contextmanager
def serving(pages, posted):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

        def do_POST(self):
            if self.path == "/":
                posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def test_the_page_works_in_firefox(report, metrics, tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    assert firefox, "make test-slow needs Firefox on the PATH"
    posted = queue.Queue()
    with serving({"/": PROBE.encode(), "/report": report.read_bytes()}, posted) as port:
        # With the test's server as its proxy, Firefox can reach nothing else.
        offline = {"dns.disabled": True, "proxy.type": 1, "proxy.failover_direct": False}
        offline |= {"proxy.allow_bypass": False, "connectivity-service.enabled": False}
        for scheme in ("http", "ssl"):
            offline |= {f"proxy.{scheme}": "127.0.0.1", f"proxy.{scheme}_port": port}
        preferences = [f'user_pref("network.{k}", {json.dumps(v)});' for k, v in offline.items()]
        (tmp_path / "user.js").write_text("\n".join(preferences))
        address = f"http://127.0.0.1:{port}/"
        with subprocess.Popen(
            [firefox, "--headless", "--no-remote", "--profile", tmp_path, address],
            env=os.environ | {"HOME": str(tmp_path)},
            start_new_session=True,
        ) as browser:
            try:
                seen = posted.get(timeout=120)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
    assert seen["found"] == pytest.approx(n_found(metrics, metrics.recommended, 0.1), abs=0.51)
    assert seen["overflow"] == 0
    assert seen["curve"] > 100
    assert seen["map"] > 50
    assert 15 < seen["track"] < 60
