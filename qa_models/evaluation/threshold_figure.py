"""How a score depends on the no-answer threshold, as a figure for print."""

from matplotlib.figure import Figure

from ..errors import InputError
from ..figures.charts import GREY, chart_axes, colours_of, with_legend
from .abstention import ALWAYS_ABSTAINING, best_thresholds, marks_of_abstaining, sweep
from .results import Results
from .summary import METRICS


def threshold_figure(results: Results, metric: str) -> Figure:
    """A model with no threshold to move is a level line."""
    if metric not in METRICS:
        raise InputError(f"The metric must be {' or '.join(map(repr, METRICS))}.")
    if not results.scored.any():
        raise InputError("These questions have no gold answers, so there is no score to draw.")
    figure, [axes] = chart_axes("Abstains above this no-answer probability", METRICS[metric])
    for model, colour in colours_of(list(results.marks)).items():
        answers = results.questions, results.predictions[model]
        if (found := sweep(*answers)) and (best := best_thresholds(*answers)):
            scores, peak = found.scores[metric], best[metric]
            label = f"{model}: best {peak['score']:.1f} at {peak['rounded']}"
            steps = [*found.thresholds, 1], [*scores, scores[-1]]
            axes.step(*steps, where="post", color=colour, label=label)
            axes.plot(peak["rounded"], peak["score"], "o", color=colour, clip_on=False)
        else:
            score = results.marks[model][metric][results.scored].mean()
            axes.axhline(score, color=colour, label=f"{model}: {score:.1f}, with no threshold")
    if (silent := marks_of_abstaining(results.questions)) is not None:
        label = f"{ALWAYS_ABSTAINING}: {silent.mean():.1f}"
        axes.axhline(silent.mean(), color=GREY, linestyle="--", label=label)
    axes.set_xlim(0, 1)
    return with_legend(figure)
