"""One question about two documents, in every known layout that lists documents."""

ASKED, TEXTS = (
    "Who mends the nets?",
    ["Gulls nest on the pier.", "Una Roe mends\nthe nets | ropes."],
)
TITLED = [{"title": "Pier", "text": TEXTS[0]}, {"title": "Nets", "text": TEXTS[1]}]
PLAIN, TITLES = ["Document 1", "Document 2"], ["Pier", "Nets"]
LISTS = {
    "ragas": (
        {"user_input": ASKED, "retrieved_contexts": TEXTS, "reference_contexts": TEXTS[1:]}
        | {"response": "The mate", "reference": "Una Roe"},
        PLAIN,
    ),
    "ragas, before 0.2": (
        {"question": ASKED, "contexts": TEXTS, "answer": "The mate", "ground_truth": "Una Roe"},
        PLAIN,
    ),
    "DeepEval": (
        {"input": ASKED, "actual_output": "The mate", "expected_output": "Una Roe"}
        | {"retrieval_context": TEXTS, "context": TEXTS[1:]},
        PLAIN,
    ),
    "FiD and DPR": ({"question": ASKED, "answers": ["Una Roe"], "ctxs": TITLED}, TITLES),
    "DPR": (
        {"question": ASKED, "answers": ["Una Roe"], "positive_ctxs": TITLED[:1]}
        | {"negative_ctxs": [], "hard_negative_ctxs": TITLED[1:]},
        TITLES,
    ),
    "ALCE": (
        {"question": ASKED, "answer": "Una Roe", "docs": TITLED, "output": "The mate"},
        TITLES,
    ),
    "MuSiQue": (
        {"question": ASKED, "answer": "Una Roe", "answer_aliases": [], "answerable": True}
        | {"paragraphs": [{"title": d["title"], "paragraph_text": d["text"]} for d in TITLED]}
        | {"question_decomposition": [{"question": "Nets >> mender", "answer": "Una"}]},
        TITLES,
    ),
    "Haystack": (
        {"query": ASKED, "ground_truth_answer": "Una Roe", "predicted_answer": "The mate"}
        | {
            "documents": [
                {"id": "7f", "content": TEXTS[0], "meta": {"file_path": "pier.txt"}},
                {"id": "9c", "content": TEXTS[1], "meta": {}},
            ]
        },
        ["pier.txt", "9c"],
    ),
}
