"""The tiny BERT of kinds.py, written out."""

# Each word is one piece: [CLS], three of the question, [SEP], five of the passage, [SEP].
SHORT = "the old mill was now", "who was it"
ASKED, READ = slice(1, 4), slice(5, 10)


def by_hand(reader, change):
    """Start probabilities of BERT written out, with `change(layer, weights)` after each softmax."""
    model = reader.engine.model
    inputs = reader.engine.tokenizer(*SHORT[::-1], return_tensors="pt")
    states = model.bert.embeddings(inputs["input_ids"], inputs["token_type_ids"])
    for number, layer in enumerate(model.bert.encoder.layer, 1):
        own = layer.attention.self
        q, k, v = (
            f(states[0]).view(-1, 3, 8).transpose(0, 1) for f in (own.query, own.key, own.value)
        )
        weights = (q @ k.mT / 8**0.5).softmax(dim=-1)
        change(number, weights)
        states = layer.attention.output((weights @ v).transpose(0, 1).flatten(1)[None], states)
        states = layer.output(layer.intermediate(states), states)
    return model.qa_outputs(states)[0, READ, 0].softmax(dim=0)
