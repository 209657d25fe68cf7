"""Calls that block their thread: what `Project`'s generated methods are built on."""

import logging
import os
import threading
from collections.abc import Callable
from typing import Self, TypeVar, cast

from weirline import _native
from weirline._generated.results import Event
from weirline._hosting import Host
from weirline._logging import log, logger
from weirline._options import Options, encode
from weirline._records import decode

T = TypeVar("T")
StrPath = str | os.PathLike[str]
OnEvent = Callable[[Event], object]


def new_call(on_event: OnEvent | None, *tokens: _native.Cancel | None) -> _native.Call:
    """The controls for one call on this thread."""

    def hear(text: str) -> None:
        event = decode(cast(type[Event], Event), text)
        log(event)
        if on_event is not None:
            on_event(event)

    on_main_thread = threading.current_thread() is threading.main_thread()
    return _native.Call(hear, [token for token in tokens if token is not None], on_main_thread)


def encode_call(options: Options) -> str:
    """A call's options as JSON. They ask for SQL when the logger would keep it."""
    if "debug" in options and logger.isEnabledFor(logging.DEBUG):
        options = {**options, "debug": True}
    return encode(options)


def call_on_folder(
    folder: StrPath,
    verb: str,
    options: Options,
    result: type[T],
    on_event: OnEvent | None = None,
    cancel: _native.Cancel | None = None,
) -> T:
    """Calls a verb that needs no loaded project."""
    call = new_call(on_event, cancel)
    return decode(result, _native.call_on_folder(folder, verb, encode_call(options), call))


class BlockingProject:
    """The methods of `Project` that are not generated."""

    def __init__(
        self, folder: StrPath, options: Options, on_event: OnEvent | None, host: Host
    ) -> None:
        self._folder = os.path.abspath(folder)
        self._on_load_event = on_event
        self._project = _native.Project(folder, encode(options), host, new_call(on_event))

    def reload(self) -> None:
        """Reads again the files that changed."""
        self._project.reload(new_call(self._on_load_event))

    def close(self) -> None:
        """Cancels the running calls, waits for them, and lets go of the warehouse."""
        self._project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._folder!r})"

    def _call(
        self,
        verb: str,
        options: Options,
        result: type[T],
        on_event: OnEvent | None,
        cancel: _native.Cancel | None,
    ) -> T:
        call = new_call(on_event, cancel)
        return decode(result, self._project.call(verb, encode_call(options), call))

    def _query(
        self, sql: str, options: Options, on_event: OnEvent | None, cancel: _native.Cancel | None
    ) -> _native.Rows:
        return self._project.query(sql, encode_call(options), new_call(on_event, cancel))
