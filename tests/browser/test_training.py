import json

import numpy as np
from playwright.sync_api import expect

from qa_models.networks.model_folder import read_record, read_snapshots

from .actions import cells, open_tab, plots, press


def test_curves_overlay_runs_and_follow_one_that_is_going(page, server):
    open_tab(page, "Training")
    view = page.locator("#CurvesView")
    expect(view).to_contain_text("spanscope train bidaf-plus --train")
    loss = view.locator(".js-plotly-plot").first
    expect(loss.locator(".scatterlayer .trace")).to_have_count(4)
    record = read_record(server.run)
    [stage] = record["stages"]
    stage["curve"].append(stage["curve"][-1] | {"questions_seen": 4321})
    stage["finished"] = False
    (server.run / "record.json").write_text(json.dumps(record))
    expect(view.get_by_text("unfinished")).to_be_visible()
    assert loss.evaluate("(plot) => plot.data.at(-1).x.at(-1)") == 4321


def test_attention_plays_from_untrained_weights(page, server):
    open_tab(page, "Training")
    view = page.locator("#PlaybackView")
    view.get_by_label("Point in training").fill("0")
    expect(view.locator(".ss-place")).to_have_text("Step 0: untrained weights")
    recorded = read_snapshots(server.run)[0]["examples"][0]["attention"][0]["weights"]
    np.testing.assert_allclose(cells(plots(view).first).T, recorded, atol=1e-6)
    page.locator("#training-played").get_by_label("bidaf", exact=True).check()
    expect(view.locator("mark")).to_have_text("Marta Okafor")
    press(view, "Play")
    expect(view.locator(".ss-place")).to_contain_text("Step 0")
    expect(view.locator(".ss-place")).to_contain_text("questions seen (bidaf)")
    press(view, "Pause")
