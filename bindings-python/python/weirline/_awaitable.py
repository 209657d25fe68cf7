"""Calls that are awaited: what `AsyncProject`'s generated methods are built on."""

import contextvars
import inspect
import os
from collections.abc import Callable
from typing import Self, TypeVar

from weirline import _native
from weirline._blocking import OnEvent, StrPath, encode_call, new_call
from weirline._generated.results import Event
from weirline._hosting import Host
from weirline._options import Options, encode
from weirline._records import decode

T = TypeVar("T")


async def in_thread(
    work: Callable[[_native.Call], T],
    on_event: OnEvent | None = None,
    cancel: _native.Cancel | None = None,
) -> T:
    """Does `work` on a thread of its own, and hears its events in the awaiting task.

    The loop's default executor has few threads, and a build may hold one for hours.
    """
    # Imported here, since they would double the time that the command takes to start.
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    loop = asyncio.get_running_loop()
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    stop = _native.Cancel()

    def forward(event: Event) -> None:
        loop.call_soon_threadsafe(events.put_nowait, event)

    def call() -> T:
        return work(new_call(forward, cancel, stop))

    thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="weirline")
    outcome = loop.run_in_executor(thread, contextvars.copy_context().run, call)
    thread.shutdown(wait=False)
    outcome.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while (event := await events.get()) is not None:
            if on_event is not None and inspect.isawaitable(heard := on_event(event)):
                await heard
    except BaseException:
        # The task ends only once the statements have, so that its caller can start afresh.
        stop.cancel()
        await asyncio.gather(outcome, return_exceptions=True)
        raise
    return outcome.result()


async def call_on_folder(
    folder: StrPath,
    verb: str,
    options: Options,
    result: type[T],
    on_event: OnEvent | None = None,
    cancel: _native.Cancel | None = None,
) -> T:
    """Calls a verb that needs no loaded project."""
    text = encode_call(options)
    return await in_thread(
        lambda call: decode(result, _native.call_on_folder(folder, verb, text, call)),
        on_event,
        cancel,
    )


class AwaitableProject:
    """The methods of `AsyncProject` that are not generated."""

    _folder: str
    _on_load_event: OnEvent | None
    _project: _native.Project

    def __init__(self, *_arguments: object, **_options: object) -> None:
        raise TypeError("open a project with `await AsyncProject.open(folder)`")

    @classmethod
    async def _open(
        cls, folder: StrPath, options: Options, on_event: OnEvent | None, host: Host
    ) -> Self:
        self = cls.__new__(cls)
        self._folder = os.path.abspath(folder)
        self._on_load_event = on_event
        text = encode(options)
        self._project = await in_thread(
            lambda call: _native.Project(folder, text, host, call), on_event
        )
        return self

    async def reload(self) -> None:
        """Reads again the files that changed."""
        await in_thread(self._project.reload, self._on_load_event)

    async def close(self) -> None:
        """Cancels the running calls, waits for them, and lets go of the warehouse."""
        await in_thread(lambda _: self._project.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._folder!r})"

    async def _call(
        self,
        verb: str,
        options: Options,
        result: type[T],
        on_event: OnEvent | None,
        cancel: _native.Cancel | None,
    ) -> T:
        text = encode_call(options)
        return await in_thread(
            lambda call: decode(result, self._project.call(verb, text, call)), on_event, cancel
        )

    async def _query(
        self, sql: str, options: Options, on_event: OnEvent | None, cancel: _native.Cancel | None
    ) -> _native.Rows:
        text = encode_call(options)
        return await in_thread(lambda call: self._project.query(sql, text, call), on_event, cancel)
