"""Scores as a small table, for a terminal or a notebook."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from ..data.questions import counted
from .abstention import ALWAYS_ABSTAINING
from .intervals import Interval
from .summary import METRICS

Table = list[list[str]]
"""Its first row holds the headings."""


def format_interval(figures: Mapping[str, float] | None, digits: int = 2) -> str:
    if figures is None:
        return "–"
    mean, low, high = (f"{figures[name]:.{digits}f}" for name in Interval._fields)
    return f"{mean} ({low} to {high})"


def summary_tables(summary: Mapping[str, Any], digits: int) -> list[Table]:
    """The scores, and then what the check found, if it ran."""
    unscored = [[f"{counted(summary['questions'])} answered, with no gold answer to score by."]]
    scores = _score_table(summary, digits) if summary["scored"] else unscored
    return [scores, _finding_table(summary["findings"])] if summary["findings"] else [scores]


def _finding_table(findings: Mapping[str, Any]) -> Table:
    table = [["The check of answers", "Count", "% (95% interval)"]]
    for model, own in findings.items():
        table.append([model, f"{own['answers']:,}", ""])
        table += (
            [f"  {finding}", f"{share['count']:,}", format_interval(share, 1)]
            for finding, share in own["shares"].items()
        )
    return table


def _score_table(summary: Mapping[str, Any], digits: int) -> Table:
    def row(label: str, scores: Mapping[str, Any]) -> list[str]:
        return [label, *(format_interval(scores[metric], digits) for metric in METRICS)]

    table = [[counted(summary["scored"]), "EM (95% interval)", "F1 (95% interval)"]]
    for model, scores in summary["models"].items():
        table.append(row(model, scores))
        for part in ("answerable", "unanswerable"):
            if part in scores:
                table.append(row(f"  {scores[part]['count']:,} {part}", scores[part]))
        if best := scores.get("best_threshold"):
            cells = (f"{b['score']:.{digits}f} at {b['rounded']}" for b in best.values())
            table.append(["  best threshold", *cells])
    if summary["always_abstaining"]:
        table.append(row(ALWAYS_ABSTAINING, summary["always_abstaining"]))
    table += [row(f"{each['first']} − {each['second']}", each) for each in summary["differences"]]
    if summary["has_written_answers"]:
        contains = {name: each.get("contains_gold") for name, each in summary["models"].items()}
        table[0].append("Contains the gold answer")
        for line in table[1:]:
            line.append(format_interval(contains[line[0]], digits) if line[0] in contains else "")
    return table


def as_plain_text(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    def lines(table: Table) -> str:
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in table)

    return "\n".join(["\n\n".join(map(lines, tables)), *notes])


def as_html(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        opening = f'<{tag} style="text-align: left; white-space: pre-wrap">'
        return f"<tr>{''.join(f'{opening}{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    whole = ""
    for headings, *rows in tables:
        body = "".join(row(cells, "td") for cells in rows)
        whole += f"<table><thead>{row(headings, 'th')}</thead><tbody>{body}</tbody></table>"
    whole += "".join(f"<p>{escape(note)}</p>" for note in notes)
    # These classes keep a notebook from setting a user's $…$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{whole}</div>'
