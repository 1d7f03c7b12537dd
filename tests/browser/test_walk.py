"""A seeded random walk, after each step of which screen, link and export agree with the library."""

import random

import numpy as np
from playwright.sync_api import expect

from qa_models.attention.edits import edit_from_dict

from ..support import FILLER, PASSAGE, QUESTION
from .actions import (
    C2Q,
    Q2C,
    address_state,
    box,
    drawn,
    exported,
    link,
    open_tab,
    open_tool,
    press,
    tick,
    viewer,
    word,
)

MODELS = ("bidaf", "match-lstm-cb", "bidaf-plus")
PASSAGES = (PASSAGE, "Ann left the mill at noon, and Bo stayed.", FILLER * 8 + PASSAGE)
QUESTIONS = (QUESTION, "When did the roof burn?", "Who left?")
QUERY = "?__theme=light"
# As Safari does, to a page that has used its history too often.
REFUSE_HISTORY = """(refuses) => {
  for (const name of ["pushState", "replaceState"]) {
    if (refuses) history[name] = () => { throw new DOMException("Too often", "SecurityError"); };
    else delete history[name];
  }
}"""


class Walker:
    """Each action returns what the state must now hold, or None where it is not on offer."""

    def __init__(self, page, seed):
        self.page, self.choose = page, random.Random(seed).choice

    def pick(self, menus):
        if not menus.count():
            return None
        menu = self.choose(menus.all())
        menu.select_option(index=self.choose(range(menu.locator("option").count())))
        return {}

    def ask(self, state):
        field, text = self.choose(
            [("passage", self.choose(PASSAGES)), ("question", self.choose(QUESTIONS))]
        )
        box(self.page, field.capitalize()).fill(text)
        press(self.page, "Ask")
        return vars_of(state) if text == getattr(state, field) else {field: text, "edits": ()}

    def tab(self, state):
        other = "compare" if state.tab == "read" else "read"
        open_tab(self.page, other.capitalize())
        return vars_of(state) | {"tab": other, "centre": None}

    def model(self, state):
        model = self.choose(MODELS)
        if state.tab == "read":
            box(self.page, "Model").select_option(model)
            return {"model": model, "maps": state.maps}
        if state.compared == (model,):
            return None
        tick(self.page, model, model not in state.compared)
        return {"model": state.model, "edits": state.edits, "maps": state.maps}

    def edit(self, state):
        tool = open_tool(self.page, "Edit")
        word(viewer(self.page), "question", self.choose(range(2))).click()
        self.choose(tool.get_by_role("button").all()).click()
        return {"model": state.model, "passage": state.passage}

    def second_question(self, state):
        box(self.page, "Second question").fill(text := self.choose(["", *QUESTIONS]))
        press(self.page, "Ask")
        return {"second_question": text, "edits": state.edits}

    def menu(self, state):
        return self.pick(self.page.locator(".ss-legend select"))

    def open_model(self, state):
        open_tab(self.page, "Compare")
        self.choose(viewer(self.page).locator("button.ss-chip").all()).click()
        return {"maps": state.maps, "pair": state.pair, "edits": state.edits}

    def scales(self, state):
        open_tab(self.page, "Compare")
        if not viewer(self.page).get_by_role("group", name="Colour scale").count():
            return {}
        press(self.page, "Shared" if state.own_scales else "Each its own")
        return {"own_scales": not state.own_scales, "opened": state.opened}

    def version(self, state):
        press(self.page, version := self.choose(["Before", "After", "Change"]))
        return vars_of(state) | {"version": version.lower()}

    def lengthen(self, state):
        box(self.page, "Passage").fill(PASSAGES[-1])
        press(self.page, "Ask")
        return {"passage": PASSAGES[-1]}

    def move(self, state):
        self.page.get_by_role("slider", name="Part of the passage").press("Home")
        return {"centre": 0}

    def reload(self, state):
        self.page.reload()
        return vars_of(state)

    def reconnect(self, state):
        self.page.context.set_offline(True)
        expected = self.tab(state)
        expect(self.page.get_by_text("cannot be reached")).to_be_visible()
        self.page.context.set_offline(False)
        return expected

    def there_and_back(self, state):
        self.tab(state)
        self.page.go_back()
        return vars_of(state)

    def type_and_leave(self, state):
        label = self.choose(["Passage", "Question"])
        typed = box(self.page, label)
        text = typed.input_value()
        typed.fill("Half a thought")
        box(self.page, "Example").select_option(index=2)
        expect(typed).not_to_have_value("Half a thought")
        for move in (self.page.go_back, self.page.go_forward, self.page.go_back):
            move()
        expect(typed).to_have_value("Half a thought")
        typed.fill(text)
        return vars_of(state)

    def revise_in_read(self, state):
        open_tab(self.page, "Compare")
        variant = {"second_question": "Who stayed?", "second_passage": f"Well. {state.passage}"}
        box(self.page, "Second question").fill(variant["second_question"])
        if not state.second_passage:
            press(self.page, "Change the passage")
        box(self.page, "Changed passage").fill(variant["second_passage"])
        press(self.page, "Ask")
        box(viewer(self.page), "Difference").select_option(index=1)
        pair = address_state(self.page).pair
        open_tab(self.page, "Read")
        box(self.page, "Passage").fill(passage := state.passage.replace("mill", "barn", 1) + " So.")
        press(self.page, "Ask")
        open_tab(self.page, "Compare")
        return variant | {"passage": passage, "pair": pair}

    def replace_in_compare(self, state):
        self.revise_in_read(state)
        box(self.page, "Passage").fill(passage := "Nobody knows why ravens collect tin spoons.")
        press(self.page, "Ask")
        return {"passage": passage, "second_passage": ""}

    def block_before_the_reply(self, state):
        open_tab(self.page, "Read")
        tool = open_tool(self.page, "Edit")
        word(viewer(self.page), "question", 1).click()
        self.page.route("**/component_server/", lambda route: None)
        box(self.page, "Question").fill(question := f"So {state.question}")
        press(self.page, "Ask")
        tool.get_by_role("button", name="Block", include_hidden=True).evaluate_all(
            "(buttons) => buttons[0]?.click()"
        )
        self.page.unroute("**/component_server/")
        return {"question": question, "edits": ()}

    def without_history(self, state):
        self.page.evaluate(REFUSE_HISTORY, True)
        expected = self.tab(state)
        expect(self.page.get_by_role("tab", selected=True)).to_have_text(expected["tab"].title())
        self.page.evaluate(REFUSE_HISTORY, False)
        return expected


def vars_of(state):
    return {field: getattr(state, field) for field in state.__struct_fields__ if field != "tool"}


def library_readings(state, load):
    """Each pane's reading, after and before the edits."""
    if state.tab == "read":
        edits = [edit_from_dict(edit) for edit in state.edits]
        ask = load(state.model).ask
        return [[ask(state.passage, state.question, edits=each) for each in (edits, [])]]
    texts = [(state.passage, state.question)]
    if state.second_passage or state.second_question:
        texts += [(state.second_passage or state.passage, state.second_question or state.question)]
    return [[load(model).ask(*pair)] * 2 for model in state.compared for pair in texts]


def check(page, state, load):
    expect(box(page, "Passage")).to_have_value(state.passage)
    expect(box(page, "Question")).to_have_value(state.question)
    if state.tab == "read":
        expect(box(page, "Model")).to_have_value(state.model)
    panes = library_readings(state, load)
    answers = page.locator(".ss-side :is(.ss-answer, .ss-group)")
    for after, _ in panes:
        said = after.answer.text if after.answer else "No answer found"
        expect(answers.filter(has_text=said).first).to_be_visible()

    screen, export = drawn(page), exported(page)["shown"]
    for heatmap, record in zip(screen, export, strict=True):
        np.testing.assert_allclose(heatmap.cells, record["values"], atol=1e-4)
        np.testing.assert_allclose(heatmap.scale, record["scale"], atol=1e-4)
    firsts = page.locator(".ss-maps .ss-panel").evaluate_all(
        "(panels) => panels.map((each) => Number(each.querySelector('.ss-word').dataset.position))"
    )
    version = state.version if state.tab == "read" else "after"
    for after, before in panes:
        if state.tab == "compare" and not state.opened.get(after.model, len(panes) <= 2):
            continue
        for name, usual in zip(state.maps.get(after.model, (None, None)), (C2Q, Q2C), strict=True):
            new, old = (reading.map(name or usual) for reading in (after, before))
            weights = {"after": new.weights, "before": old.weights}.get(
                version, new.weights - old.weights
            )
            rows = weights.T if new.looker == "passage" else weights
            assert any(
                part.shape == heatmap.cells.shape and np.allclose(part, heatmap.cells, atol=1e-3)
                for part in (rows[:, first : first + 200] for first in firsts)
                for heatmap in screen
            ), f"{after.model}'s {new.name} is not on screen"


def step_towards(action, state):
    """What must come before an action that is not on offer yet."""
    tab = {"edit": "read", "version": "read", "second_question": "compare"}.get(action, state.tab)
    if tab != state.tab:
        return "tab"
    if action == "version" and not state.edits:
        return "edit"
    return "lengthen" if action == "move" and not state.passage.startswith(FILLER) else None


def test_a_random_walk(visit, server, load):
    page = visit(server.address + QUERY + link(compared=MODELS[:2]))
    walker, state = Walker(page, seed=0), address_state(page)
    actions = ["reload", "reconnect", "there_and_back", "move", "second_question", "version"]
    actions += ["type_and_leave", "block_before_the_reply", "without_history", "open_model"]
    actions += [
        "scales",
        "revise_in_read",
        "replace_in_compare",
        *["ask", "model", "edit", "menu"] * 2,
    ]
    random.Random(0).shuffle(actions)
    while actions:
        action = step_towards(actions[-1], state) or actions.pop()
        expected = getattr(walker, action)(state)
        if expected is None:
            continue
        print(action, expected.keys())
        viewer(page)
        state = address_state(page)
        assert {field: getattr(state, field) for field in expected} == expected
        assert QUERY in page.url
        check(page, state, load)
