"""The exception that every call raises."""

import json
from collections.abc import Sequence

from weirline._generated.results import Code, Diagnostic
from weirline._records import decode


class WeirlineError(Exception):
    """A call could not be made. A node that fails is a result, and raises nothing.

    Attributes:
        diagnostics: Every problem found, each with its code, message, place and hint.
    """

    __module__ = "weirline"

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)

    @property
    def code(self) -> Code:
        """The kind of the first problem."""
        return self.diagnostics[0].code

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.diagnostics), vars(self)


def from_json(text: str) -> WeirlineError:
    """The exception for an error of the engine."""
    error = json.loads(text)
    diagnostics = decode(list[Diagnostic], json.dumps(error["diagnostics"]))
    return WeirlineError(error["message"], diagnostics)
