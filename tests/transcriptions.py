"""The reports' equations in float64, one example and one word at a time.

Each function takes a network's weights by name, and returns start and end probabilities and maps.
`edit(name, row, weights)` stands between each softmax and its use.
"""

import numpy as np

C2Q, Q2C = "context_to_question", "question_to_context"


def unedited(name, row, weights):
    return weights


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(scores):
    powers = np.exp(np.array(scores) - np.max(scores))
    return powers / powers.sum()


def cosines(first, second):
    return np.array(
        [[a @ b / np.linalg.norm(a) / np.linalg.norm(b) for b in second] for a in first]
    )


def lstm_step(w, prefix, suffix, x, h, c):
    gates = w[f"{prefix}.weight_ih{suffix}"] @ x + w[f"{prefix}.bias_ih{suffix}"]
    gates += w[f"{prefix}.weight_hh{suffix}"] @ h + w[f"{prefix}.bias_hh{suffix}"]
    i, f, g, o = np.split(gates, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def bilstm(w, prefix, xs, first=None):
    """All states, and the two last ones joined."""
    size = w[f"{prefix}.rightward.weight_hh_l0"].shape[1]
    starts = np.split(np.zeros(2 * size) if first is None else first, 2)
    passes = []
    for name, order, h in zip(("rightward", "leftward"), (1, -1), starts, strict=True):
        c, states = np.zeros(size), []
        for x in xs[::order]:
            h, c = lstm_step(w, f"{prefix}.{name}", "_l0", x, h, c)
            states.append(h)
        passes.append(states[::order])
    return np.hstack(passes), np.hstack([passes[0][-1], passes[1][0]])


def deep_bilstm(w, prefix, xs, depth):
    lasts = []
    for layer in range(depth):
        xs, last = bilstm(w, f"{prefix}.{layer}", xs)
        lasts.append(last)
    return xs, np.hstack(lasts)


def bilinear(w, config, p, q, edit=unedited):
    _, summary = deep_bilstm(w, "question_encoder", q, config.encoder_layers)
    conditioned = [np.hstack([word, summary]) for word in p]
    xs, _ = deep_bilstm(w, "passage_encoder", conditioned, config.encoder_layers)
    s = edit(Q2C, 0, softmax([x @ w["bilinear.weight"] @ summary for x in xs]))
    c = sum(weight * x for weight, x in zip(s, xs, strict=True))
    even_shares = np.array([0.03, 0.1, 0.2, 0.4, 0.8, 1.5, 3, 6]) / len(s)
    modelled = [
        np.hstack([x, x * c, (weight - even_shares) / (weight + even_shares)])
        for weight, x in zip(s, xs, strict=True)
    ]
    decoded, _ = deep_bilstm(w, "decoder", modelled, config.decoder_layers)
    start, end = (softmax(decoded @ row) for row in w["boundaries.weight"])
    return start, end, {C2Q: [softmax(10 * row) for row in cosines(p, q)], Q2C: [s]}


def bidaf(w, config, p, q, edit=unedited):
    (hs, _), (us, _) = bilstm(w, "encoder", p), bilstm(w, "encoder", q)
    w_s = np.hstack([w[f"flow.{part}_weight"] for part in ("passage", "question", "product")])
    s = np.array([[w_s @ np.hstack([h, u, h * u]) for u in us] for h in hs])
    a = [edit(C2Q, t, softmax(row)) for t, row in enumerate(s)]
    b = edit(Q2C, 0, softmax(s.max(axis=1)))
    g = [
        np.hstack([h, a_t @ us, h * (a_t @ us), h * (b @ hs)]) for h, a_t in zip(hs, a, strict=True)
    ]
    m, _ = bilstm(w, "modeller", g)
    m2, _ = bilstm(w, "end_modeller", m)
    w_start = np.hstack([w["boundaries_from_flow.weight"][0], w["start_from_model.weight"][0]])
    w_end = np.hstack([w["boundaries_from_flow.weight"][1], w["end_from_model.weight"][0]])
    maps = {C2Q: a, Q2C: [b], "question_to_context_by_word": [softmax(column) for column in s.T]}
    return softmax(np.hstack([g, m]) @ w_start), softmax(np.hstack([g, m2]) @ w_end), maps


def match_layer(w, prefix, direction, readers, others, r, edit, maps):
    """Equations 1 to 4, and with the texts swapped, 5 and 6."""
    w = {name.removeprefix(f"{prefix}."): value for name, value in w.items()}
    passes = []
    for which, (name, order) in enumerate([("forward", 1), ("backward", -1)]):
        h = c = np.zeros(readers.shape[1])
        states, rows = {}, {}
        for i in range(len(readers))[::order]:
            query = w["query.weight"] @ readers[i] + w["state_query.weight"] @ h + w["query.bias"]
            x = np.array([np.tanh(w["key.weight"] @ other + query) for other in others])
            scores = x @ w["score_weight"] + w.get("cosine_weight", 0) * r[i]
            rows[i] = edit(f"{direction}_{name}", i, softmax(scores))
            z = np.hstack([readers[i], rows[i] @ others])
            from_z = np.hstack([w["gates_from_word"][which], w["gates_from_attended"][which]])
            gates = from_z @ z + w["gates_from_state"][which] @ h + w["gate_bias"][which]
            output_gate, input_gate, forget_gate, candidate = np.split(gates, 4)
            c = sigmoid(forget_gate) * c + sigmoid(input_gate) * np.tanh(candidate)
            h = states[i] = sigmoid(output_gate) * np.tanh(c)
        passes.append([states[i] for i in sorted(states)])
        maps[f"{direction}_{name}"] = np.array([rows[i] for i in sorted(rows)])
    return np.hstack(passes), np.hstack([passes[0][-1], passes[1][0]])


def match_lstm(w, config, p, q, edit=unedited):
    r = cosines(p, q)
    maps = {"cosine_similarity": r} if config.cosine else {}
    hq, question_end = bilstm(w, "encoder", q)
    hp, _ = bilstm(w, "encoder", p, question_end if config.start_from_question else None)
    hx, _ = match_layer(w, "passage_match", C2Q, hp, hq, r, edit, maps)
    from_question = 0
    if config.bi_attention:
        _, hy = match_layer(w, "question_match", Q2C, hq, hp, r.T, edit, maps)
        from_question = w["pointer.from_question.weight"] @ hy
    else:
        for name in ("forward", "backward"):
            alpha = maps[f"{C2Q}_{name}"] + 1e-300
            maps[f"{Q2C}_{name}"] = (alpha / alpha.sum(axis=0)).T

    def gamma(ha):
        shared = (
            w["pointer.from_state.weight"] @ ha + from_question + w["pointer.from_passage.bias"]
        )
        g = np.array([np.tanh(w["pointer.from_passage.weight"] @ h + shared) for h in hx])
        return softmax(g @ w["pointer.score.weight"][0])

    zero = np.zeros(hp.shape[1])
    start = gamma(zero)
    ha, _ = lstm_step(w, "pointer.cell", "", start @ hx, zero, zero)
    return start, gamma(ha), maps


TRANSCRIPTIONS = {"bilinear": bilinear, "bidaf": bidaf, "match-lstm": match_lstm}
