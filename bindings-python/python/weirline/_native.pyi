"""The types of the compiled module."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Self, final

__all__ = [
    "VERSION",
    "Call",
    "Cancel",
    "Engine",
    "Project",
    "Rows",
    "Store",
    "Table",
    "call_on_folder",
    "describe",
    "main",
]

VERSION: str

@final
class Cancel:
    """Stops the calls that were given it as `cancel=`, from any thread."""

    def __new__(cls) -> Self: ...
    def cancel(self) -> None:
        """Stops every call that was given this, now or later."""

    @property
    def cancelled(self) -> bool:
        """Whether `cancel` has been called."""

@final
class Rows:
    """A query's rows as an Arrow stream, which can be read once.

    Give it to `pyarrow.table`, `polars.DataFrame` or any other reader of Arrow's PyCapsule
    interface. It holds a connection until it is read, closed or dropped.

    Arrow hands a reader only the text of an error. A `with` block turns what the reader then raises
    back into a `WeirlineError`.
    """

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""

    def close(self) -> None:
        """Gives up the rows, unless a reader has taken them."""

    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *raised: object) -> None: ...

@final
class Call:
    def __new__(
        cls, hear: Callable[[str], object], tokens: Sequence[Cancel], on_main_thread: bool
    ) -> Self: ...

@final
class Project:
    def __new__(
        cls, folder: str | PathLike[str], options: str, host: Callable[[str], str], call: Call
    ) -> Self: ...
    def call(self, verb: str, options: str, call: Call) -> str: ...
    def query(self, sql: str, options: str, call: Call) -> Rows: ...
    def reload(self, call: Call) -> None: ...
    def close(self) -> None: ...

@final
class Store:
    def __new__(cls, place: str, search_url: str | None) -> Self: ...
    def call(self, request: str) -> str: ...
    def close(self) -> None: ...

@final
class Table:
    def __new__(cls, rows: object) -> Self: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Engine:
    def read(self, input: str) -> Table: ...
    def succeed(self, rows: Table) -> None: ...
    def fail(self, message: str, line: int | None) -> None: ...

def call_on_folder(folder: str | PathLike[str], verb: str, options: str, call: Call) -> str: ...
def describe() -> str: ...
def main(args: Sequence[str], duckdb_library: str | None, snowflake_library: str | None) -> int: ...
