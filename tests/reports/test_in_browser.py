import io
import wave
from pathlib import Path

import pytest
from playwright.sync_api import expect

from evalcore.store import attachments, results, runs
from tests.reports.helpers import HOSTILE, report
from tests.support.tools import echo_rows, write_plan
from tests.web.browser import chromium

pytestmark = pytest.mark.slow


def add_recording(run):
    """Gives the first row a call of three seconds, whose reply lasts from 1.5 to 1.8."""
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(3 * 8000 * 4))
    attachments.save(run.id, "call", "audio/wav", sound.getvalue())
    (row,) = results.load(run.id, [0])
    row.transcript.messages[-1].details = {"recording": "call", "start_ms": 1500, "end_ms": 1800}
    results.save(run.id, [results.encode(run.id, row)])


def test_a_report_is_searched_paged_and_played_with_no_request_and_no_markup_from_a_reply(cli, server):
    cli("run", write_plan([{"input": HOSTILE, "expected": "calm"}, *echo_rows(120)], target=server.agent()))
    add_recording(runs.find("latest"))
    report(cli, "latest")
    address, complaints = Path("report.html").absolute().as_uri(), []

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: complaints.append(found))
        page.on("request", lambda request: request.url.startswith((address, "blob:")) or complaints.append(request.url))
        page.goto(address)
        count, rows = page.locator("#count"), page.locator("#list > .row")
        expect(count).to_have_text("1 to 50 of 121")

        rows.first.locator("summary").press("Enter")
        expect(rows.first.locator(".assistant .text")).to_contain_text("</script><img src=x onerror=alert(1)>")
        expect(rows.first.locator("mark").first).to_have_text("calm")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        played = rows.first.locator("audio").evaluate("""async (audio) => {
            await new Promise((paused, failed) => { audio.onpause = paused; audio.play().catch(failed); });
            return [audio.played.start(0), audio.played.end(0)];
        }""")
        assert played[0] == pytest.approx(1.5, abs=0.05)
        assert played[1] > 1.7

        for _ in range(2):
            page.get_by_role("button", name="Next").click()
        expect(count).to_have_text("101 to 121 of 121")
        page.get_by_role("searchbox").fill("QUESTION 11")
        expect(rows).to_have_count(11)
        page.get_by_role("button", name="Failed").click()
        expect(count).to_have_text("No row matches.")
        page.get_by_role("searchbox").fill("ಮರುಪಾವತಿ")
        expect(rows).to_have_count(1)
    assert not complaints
