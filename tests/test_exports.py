import html
import itertools
import json
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from qa_models import SpanScopeError

from .support import FILLER, HOSTILE, PASSAGE, QUESTION


@pytest.fixture(scope="module")
def reading(load):
    return load("match-lstm-cb").ask(
        f"{HOSTILE} 北 🙂 \x01 {PASSAGE}", "Is it $5 or $$ <b> \x01 🙂?"
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "start"), [("a.pdf", b"%PDF"), ("a.PNG", b"\x89PNG")])
def test_figures_draw_any_text(reading, tmp_path, name, start):
    reading.export(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_svg_holds_every_token_literally(reading, tmp_path):
    reading.export(tmp_path / "a.svg")
    texts = [each.text for each in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")]
    assert "Is it $5 or $$ <b> 🙂?" in texts
    remaining = iter(texts)
    assert all(token.text in remaining for token in reading.passage_tokens)


def test_json_and_unknown_endings(reading, tmp_path):
    reading.export(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes()) == reading.to_dict()
    with pytest.raises(SpanScopeError, match="must end in"):
        reading.export(tmp_path / "a.docx")


@pytest.mark.parametrize("model", ["bidaf", "match-lstm"])
def test_labels_neither_overlap_nor_leave_the_page(load, model):
    figure = load(model).ask(FILLER * 20 + PASSAGE, QUESTION).figure()
    FigureCanvasAgg(figure).draw()
    assert "of 596" in figure.texts[0].get_text()
    for axes in figure.axes[::2]:
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            boxes = [label.get_window_extent() for label in labels]
            assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))
            assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_notebook_shows_marked_text_and_a_figure(reading):
    shown = reading._repr_html_()
    assert f"<mark>{html.escape(reading.answer.text)}</mark>" in shown
    assert "data:image/png" in shown
    assert "<b>" not in shown and "<img src=x" not in shown
