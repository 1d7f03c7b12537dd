"""Mistakes a user can mend. Each message is one line that names the cause."""


class SpanScopeError(ValueError):
    """Base of every error that front ends show without a traceback."""


class InputError(SpanScopeError):
    """A passage, question, edit or option cannot be used."""


class BusyError(InputError):
    """The same request may succeed later."""


class DataError(SpanScopeError):
    """A question file cannot be read."""


class ModelError(SpanScopeError):
    """A model or its word vectors cannot be loaded."""


class TrainingError(SpanScopeError):
    """A run cannot start or go on."""
