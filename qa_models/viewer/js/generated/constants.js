// Written by `python -m qa_models.viewer.declarations`; do not edit.
/** @type {import("./messages.js").State} */
export const BLANK = {"tab": "read", "maps": {}, "version": "after", "scores": false, "pair": null, "opened": {}, "own_scales": false, "contrast": 1.0, "centre": null, "round": null, "answer": null, "passage": "", "question": "", "expected": null, "model": "", "edits": [], "heads": {}, "head_sets": {}, "prompts": {}, "head_direction": null, "max_answer_tokens": null, "no_answer_threshold": null, "challenge": null, "verified": false, "trial_edits": 0, "compared": [], "second_question": "", "second_passage": "", "tool": null, "stage": "", "worked_map": "", "worked_row": null, "lesson": null, "dataset": {}, "training": {}};
/** @type {number} */
export const MOST_EDITS = 100;
/** @type {Record<string, Record<string, string[]>>} */
export const PALETTES = {"light": {"above": ["#f3f7fb", "#b5d8ea", "#549fcd", "#1f5da6", "#0b2152"], "below": ["#f8f5fb", "#d9c8ec", "#a583d1", "#6b3fa8", "#2f1163"], "strips": ["#f3f8f6", "#8fd3c0", "#35a08e", "#11685f", "#053432"], "diverging": ["#9a4506", "#f0a95c", "#f6f6f6", "#74add6", "#14468f"]}, "dark": {"above": ["#151e30", "#1d4a80", "#2f8fc0", "#8fd6e0", "#f2fbe0"], "below": ["#1c1a31", "#4a3184", "#8a5fd0", "#d0a9f2", "#fdeeff"], "strips": ["#142226", "#166b62", "#2ea892", "#8be0bd", "#effde9"], "diverging": ["#ffc37a", "#a85d16", "#1b2230", "#2673b0", "#a5e0fa"]}};
/** @type {string[]} */
export const PLACES = ["above", "below"];
/** @type {number} */
export const WINDOW = 200;
