from playwright.sync_api import expect

from chat.actions.calibrations import save_calibration
from chat.evaluation import calibrating
from chat.quoting.weights import shipped_weights, weights_in_use
from ragsite.accounts.identity import OPERATOR
from tests.chat.evaluation.test_reviewed_answers import NEVER
from tests.support.documents import LEAVE, publish, run_jobs
from tests.support.verdicts import review_enough_to_calibrate


def test_calibrating_shows_its_progress_and_effect_then_applies_and_goes_back(site, people, open_page, monkeypatch):
    monkeypatch.setattr(calibrating, "MIN_QUESTIONS", 5)
    review_enough_to_calibrate(people, publish("leave.md", LEAVE))
    save_calibration(OPERATOR, NEVER, [])
    page = open_page(site, "admin")
    page.goto("/admin/chat/evalset/quality/")
    calibration = page.get_by_role("region", name="Calibration")
    calibration.get_by_role("button", name="Calibrate on 5 reviewed answers").click()
    expect(calibration.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(calibration.get_by_role("row", name="Opens with the answer")).to_contain_text("0 of 4")
    calibration.get_by_role("button", name="Apply").click()
    expect(calibration).to_contain_text("The new weights are in use.")
    assert weights_in_use() not in (NEVER, shipped_weights())
    calibration.get_by_role("button", name="Go back to the shipped weights").click()
    expect(calibration).to_contain_text("Shipped weights")
