import shutil

import pytest
import requests
from playwright.sync_api import expect

from tests.pipeline import FORESTS, N_ASSETS
from tests.servers import ask, finished_runs, severity_ui, wait_for

pytestmark = pytest.mark.slow


def test_an_analyst_materializes_opens_the_report_and_syncs_a_changed_setting(home, page):
    def states():
        nodes = ask(url, "{ assetNodes { assetKey { path } staleStatus } }")["assetNodes"]
        return {node["assetKey"]["path"][0]: node["staleStatus"] for node in nodes}

    def out_of_date():
        return {name for name, state in states().items() if state != "FRESH"}

    # With the synthetic sample the sensor stays still, so every run here is one that we started.
    shutil.rmtree(home.path / "raw")
    page.set_viewport_size({"width": 1280, "height": 800})
    with severity_ui(home) as (url, _):
        first_screen = (
            (home.path / "servers.log").read_text().partition("The assets: ")[2].split()[0]
        )
        page.goto(first_screen)
        assert len(states()) == N_ASSETS
        for name in states():
            expect(page.get_by_text(name, exact=True).first).to_be_in_viewport(timeout=30_000)
        page.get_by_role("button", name="Materialize all").click()
        assert finished_runs(url, 1) == ["SUCCESS"]
        assert home.metrics["data"]["synthetic"]
        assert out_of_date() == set()

        page.goto(f"{url}/assets/metrics_report")
        with page.context.expect_page() as opened:
            page.locator("a[href$='/report.html']").first.click()
        expect(opened.value.locator("#verdict")).to_contain_text(home.metrics["verdict"][0])
        assert (
            requests.get(opened.value.url.replace("report.html", "metrics.json")).status_code == 404
        )

        page.goto(f"{url}/assets/forest_balanced")
        page.get_by_role("button", name="Materialize").first.click()
        assert finished_runs(url, 2) == ["SUCCESS"] * 2
        page.goto(f"{url}/assets/forest_balanced")
        page.get_by_role("row").filter(has_text="charts").get_by_text("Show Markdown").last.click()
        chart = page.get_by_role("img", name="ROC curves")
        expect(chart).to_be_visible()
        assert chart.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100

        home.configure(forest={"trees": 4})
        page.goto(first_screen)
        page.get_by_role("button", name="Reload definitions").click()
        assert wait_for(out_of_date) == FORESTS | {"metrics_report", "final_model"}
        page.reload()
        page.get_by_role("button", name="Materialize all").locator(
            "xpath=following::button"
        ).first.click()
        page.get_by_role("menuitem", name="Materialize unsynced").click()
        page.get_by_role("dialog").get_by_role("button", name="Materialize 5 assets").click()
        assert finished_runs(url, 3) == ["SUCCESS"] * 3
        assert out_of_date() == set()
        assert home.metrics["settings"]["forest"]["trees"] == 4
        assert list(home.latest.glob("model-*"))
