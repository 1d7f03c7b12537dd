"""One training run, from a question file to a model folder."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..data.files import read_questions
from ..data.options import chosen_columns
from ..data.questions import Question, counted
from ..errors import TrainingError
from ..model_folders.files import NOT_CALIBRATED
from ..support.storage import sha256_of
from .alterations import altered, describe
from .calibrate import FEWEST_QUESTIONS
from .checkpoint import restore
from .display import Display
from .hardware import Team
from .journal import Journal
from .loop import run_loop
from .optimizers import build_optimizer
from .rewording import Reworder
from .run_folder import claim, folder_to_begin, folder_to_resume, put_in_place, write_failure
from .sampling import Sampler, prepare_examples
from .settings import WARM_UP_STEPS, Settings
from .split import Split, some_passages, split_by_article
from .start import Start
from .step import Teachers
from .stored_states import store_states

# Of a model that can abstain: how many questions also come with a paragraph that has no answer.
_MISMATCH_SHARE = 0.06


def train(
    start: Start,
    data: Path,
    output: Path,
    team: Team,
    command: str,
    should_stop: Callable[[], bool] = lambda: False,
    *,
    states: Path | None = None,
) -> dict[str, Any]:
    """Returns the run's stage of the record, whose `finished` is false if it was stopped.

    `states` is a file in which to keep a frozen encoder's states from run to run.
    """
    settings, network, vectors, state, checkpoint = start
    clock_zero = time.monotonic() - state.seconds
    teachers = Teachers(settings.teachers, vectors, team.device) if settings.teachers else None
    with (
        claim(output) if team.leads else nullcontext(),
        Display(settings.minutes, shown=team.leads) as display,
    ):
        if new_parts := state.new_parts:
            display.say(f"Starting from {settings.init}. New parts: {', '.join(new_parts)}.")
        split = _read_split(start, data, display)
        if checkpoint is None:
            _open_stage(start, data, split, team, command)
        elif sha256_of(data) != state.stage["data"]["sha256"]:
            raise TrainingError(f"{data} is not the file that {output} began on.")
        elif settings.dev and sha256_of(Path(settings.dev)) != state.stage["data"]["dev_sha256"]:
            raise TrainingError(f"{settings.dev} is not the file that {output} began with.")
        else:
            state.stage["resumed_with"].append(command)
        if settings.bfloat16 and not team.has_bfloat16:
            display.say("--bfloat16 needs a CPU with AVX-512 bfloat16, so this run is in float32.")

        share, reworder = (_MISMATCH_SHARE, Reworder(vectors)) if network.can_abstain else (0, None)
        examples = prepare_examples(_with_alterations(split.train, settings, display))
        sampler = Sampler(examples, settings.batch_size, settings.seed, share, reworder)
        network.to(team.device).prepare()
        networks = [network, *(teachers.networks if teachers else ())]
        store_states(networks, states, bfloat16=settings.bfloat16 and team.has_bfloat16)
        optimizer = build_optimizer(network, settings.optimizer, settings.weight_decay, new_parts)
        if checkpoint is not None:
            restore(checkpoint, network, optimizer)
        team.vary_dropout()

        folder = journal = None
        try:
            if team.leads:
                folder = folder_to_resume(output) if checkpoint else folder_to_begin(output)
                journal = Journal(folder, start, split, optimizer)
            run_loop(
                start,
                sampler,
                teachers,
                optimizer,
                team,
                journal,
                display,
                lambda: time.monotonic() - clock_zero,
                should_stop,
            )
            if journal and state.progress >= 1:
                journal.finish()
                put_in_place(journal.folder, output)
            elif journal:
                journal.save()
        except OSError as error:
            raise write_failure(error, folder, output) from error
        _report_shortfall(start, display)
    return state.stage


def _report_shortfall(start: Start, display: Display) -> None:
    stage, minutes = start.state.stage, start.settings.minutes
    if "warning" in stage:
        display.say(f"{stage['warning']} Give it a larger budget, or a lower --learning-rate.")
    elif minutes and stage["finished"] and start.state.step < WARM_UP_STEPS:
        display.say(f"The budget ran out at step {start.state.step}, too soon to learn much.")
    if stage.get("calibrated") is False:
        display.say(
            f"{NOT_CALIBRATED} That takes {FEWEST_QUESTIONS} held-out questions with answers, and "
            "time to read them: give it more questions, a --dev file or more --minutes."
        )


def _with_alterations(
    questions: Sequence[Question], settings: Settings, display: Display
) -> Sequence[Question]:
    if not (settings.look_alikes or settings.distractors):
        return questions
    display.say("Making harder questions from them:")
    made = altered(
        questions, settings.seed, look_alikes=settings.look_alikes, distractors=settings.distractors
    )
    for line in list(describe(made)) or ["None could be made: they need English questions."]:
        display.say(f"  {line}")
    return made


def _read_split(start: Start, data: Path, display: Display) -> Split:
    settings, held_out = start.settings, start.state.record["held_out"]
    questions = _read_file(start, data, display)
    if settings.dev is None:
        split = split_by_article(questions, held_out)
    else:
        split = Split(questions, _read_file(start, Path(settings.dev), display), held_out)
        passages = {question.passage for question in questions}
        if shared := sum(question.passage in passages for question in split.validation):
            display.say(
                f"--dev has {counted(shared)} on passages that --train has too, which flatters "
                "the held-out scores."
            )
    if settings.limit:
        split = split._replace(train=some_passages(split.train, settings.limit, settings.seed))
    display.say(f"Training on {len(split.train):,} questions; {len(split.validation):,} held out.")
    if settings.abstain and not settings.look_alikes and all(q.answers for q in split.train):
        display.say(
            "Every question has an answer, so it will learn to abstain only on a passage about "
            "something else. --look-alikes makes harder ones."
        )
    return split


def _read_file(start: Start, data: Path, display: Display) -> list[Question]:
    settings = start.settings
    file = read_questions(
        data,
        columns=chosen_columns(settings.column),
        no_answer_text=settings.no_answer_text,
        header_row=settings.header_row,
    )
    for line in file.remarks():
        display.say(line)
    questions = [question for question in file.answered if not question.is_out_of_reach]
    if left_out := len(file.answered) - len(questions):
        display.say(f"Left out, as the gold is not a span of the passage: {counted(left_out)}.")
    if not questions:
        raise TrainingError(f"{file.name} has no answers to train on.")
    if not start.network.can_abstain:
        questions = [question for question in questions if question.answers]
        if left_out := sum(question.answers == () for question in file):
            display.say(f"Left out, as unanswerable: {counted(left_out)}. --abstain learns them.")
        if not questions:
            raise TrainingError(f"{file.name} has only unanswerable questions.")
    return questions


def _open_stage(start: Start, data: Path, split: Split, team: Team, command: str) -> None:
    record = start.state.record
    record["held_out"] = split.held_out
    record["stages"].append(
        {
            "preset": start.settings.preset,
            "command": command,
            "resumed_with": [],
            "seed": start.settings.seed,
            "settings": start.state.settings
            | {"bfloat16": start.settings.bfloat16 and team.has_bfloat16},
            "data": {
                "name": data.name,
                "sha256": sha256_of(data),
                "train_questions": len(split.train),
                "validation_questions": len(split.validation),
            }
            | ({"dev_sha256": sha256_of(Path(dev))} if (dev := start.settings.dev) else {}),
            "hardware": team.describe(),
            "finished": False,
            "curve": [],
        }
    )
