"""`spanscope ask`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from qa_models.errors import InputError
from qa_models.options import OPTIONS
from qa_models.support.defaults import (
    ANSWER_CHECKER,
    DEFAULT_MODEL,
    STATEMENT_CHECKER,
    checks_by_default,
)

from .terminal import (
    AnswerChecker,
    AsJson,
    Code,
    Device,
    Dtype,
    Model,
    StatementChecker,
    refuse_overwriting,
    takes_options,
    tell,
)

_EDIT_FORM = (
    "An edit is a kind (flatten, shuffle, block, boost, cut, assign), a target and any fields: "
    "cut:context_to_question, or block:context_to_question, word=0, layer=3, head=5."
)


# On the command line, --heads measures them.
@takes_options(*(name for name in OPTIONS if name != "heads"))
def ask(
    question: Annotated[str, Option("--question", "-q", help="The question.")],
    model: Model = DEFAULT_MODEL,
    passage: Annotated[
        list[str] | None, Option("--passage", "-p", help="The passage. Repeat it for several.")
    ] = None,
    passage_file: Annotated[
        list[Path] | None,
        Option(help="A PDF, Word, HTML, Markdown or text file. Repeat it for several."),
    ] = None,
    as_json: AsJson = False,
    export: Annotated[
        list[Path] | None,
        Option("--export", "-o", help="Also write a .svg, .pdf, .png, .html or .json file."),
    ] = None,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    code: Code = None,
    edit: Annotated[
        list[str] | None,
        Option(help=f"Change the attention. {_EDIT_FORM} Or give a .json file of edits."),
    ] = None,
    answer: Annotated[
        str | None, Option(help="Explain this answer in place of the model's best.")
    ] = None,
    check: Annotated[
        bool | None,
        Option(
            help="A second model says whether the passage says so. With --check, the first "
            "abstains where it does not.",
        ),
    ] = None,
    checker: AnswerChecker = ANSWER_CHECKER,
    statement_checker: StatementChecker = STATEMENT_CHECKER,
    verdict: Annotated[bool, Option("--verdict", help="Test both maps on this example.")] = False,
    heads: Annotated[bool, Option("--heads", help="Measure a transformer's heads.")] = False,
    sources: Annotated[
        bool, Option("--sources", help="Find the sentence that the answer came from.")
    ] = False,
    order: Annotated[
        bool, Option("--order", help="Move the answer's document through every place.")
    ] = False,
    work_out: Annotated[
        str | None, Option(help="Work out a row, from 0, of a map: context_to_question:3.")
    ] = None,
    **options: Any,
) -> None:
    """Answer one question."""
    if bool(passage) == bool(passage_file):
        raise InputError("Give either --passage or --passage-file.")
    documents = passage or [*map(_open, passage_file or ())]
    for path in export or ():
        refuse_overwriting(path, *passage_file or (), model, *code or (), *edit or ())
    edits = [each for typed in edit or () for each in _read_edits(typed)]
    from qa_models import Reader
    from qa_models.attention.edits import edit_from_dict
    from qa_models.checking.checker import Checker

    from .ask_results import print_results

    second = Checker(checker, statement_checker, device=device)
    reader = Reader.load(model, device, code=code, dtype=dtype, check=bool(check) and second)
    edits = [*map(edit_from_dict, edits)]
    reading = reader.ask(documents, question, edits=edits, answer=answer, **options)
    # A program that reads the JSON gets the model's own reading, unless it asks for more.
    shows_check = check or (check is None and not as_json and checks_by_default())
    print_results(
        reader,
        reading,
        checker=second if shows_check else None,
        verdict=verdict,
        heads=heads,
        sources=sources,
        order=order,
        work_out=work_out,
        export=export or (),
        as_json=as_json,
    )


def _open(path: Path) -> Any:
    from qa_models.data.documents import open_document

    document, notices = open_document(path)
    for notice in notices:
        tell(notice)
    return document


def _read_edits(typed: str) -> list[Any]:
    """A file holds one edit, a list of them, or a reading's JSON."""
    if typed.endswith(".json"):
        try:
            content = json.loads(Path(typed).read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{typed} is not valid JSON: {error}") from error
        edits = content.get("edits", content) if isinstance(content, dict) else content
        return edits if isinstance(edits, list) else [edits]
    kind, _, rest = typed.partition(":")
    target, *settings = (part.strip() for part in rest.split(","))
    try:
        fields = {k.strip(): json.loads(v) for k, v in (each.split("=") for each in settings)}
    except ValueError as error:
        raise InputError(_EDIT_FORM) from error
    if not target:
        raise InputError(_EDIT_FORM)
    return [fields | {"kind": kind.lower(), "target": target.replace("-", "_")}]
