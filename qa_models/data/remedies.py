"""What a message about a file tells its reader to do. The page has controls in place of flags."""

from ..support.wording import FRONT_END


def _remedy(on_the_page: str, elsewhere: str) -> str:
    return on_the_page if FRONT_END.get() == "page" else elsewhere


def choose_header_row() -> str:
    return _remedy(
        "Choose the header row.", "Choose one with --header-row N, or header_row= in Python."
    )


def drop_ids() -> str:
    return "To number the questions instead, " + _remedy(
        "set the Id column to none.", 'give --column id=, or columns={"id": ""} in Python.'
    )


def mark_no_answer() -> str:
    return "If it means that there is none, " + _remedy(
        "enter it as the text that means no answer.", "say so with --no-answer-text."
    )


def name_column(role: str) -> str:
    return _remedy(
        "Choose the Answer column." if role == "answer" else "Say which column holds what.",
        f"Name one with --column {role}=NAME, or columns= in Python.",
    )
