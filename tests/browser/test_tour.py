"""The steps of docs/tour.md. If new weights fail this, rewrite the tour and its screenshots."""

from playwright.sync_api import expect

from .actions import press, word


def test_the_tour_can_be_repeated_click_by_click(page):
    view = page.locator("#LabView")
    answer, edits = view.locator(".ss-answer"), view.locator(".ss-edits li")
    page.locator("#read-model").get_by_label("bidaf", exact=True).check()
    page.get_by_label("When did the last keeper leave?").check()
    expect(answer).to_have_text("196895%")
    press(view, "Edit")
    press(view, "Flatten question-to-context")
    expect(edits).to_have_count(1)
    expect(answer).to_have_text("196894%")
    press(view, "Undo")
    press(view, "Flatten context-to-question")
    expect(answer).to_contain_text("low confidence")
    press(view, "Reset")
    expect(edits).to_have_count(0)
    word(view, "question", 0).click()
    press(view, "Block")
    expect(answer).to_contain_text("low confidence")
    press(view, "Reset")
    press(view, "Verify")
    press(view, "Test this attention")
    expect(view.locator(".ss-verdict").first).to_contain_text("under 0.01 times as likely")
    expect(view.locator(".ss-verdict").last).to_contain_text("leaves the answer 0.76 times")
