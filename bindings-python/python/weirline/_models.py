"""Runs one Python model, on a thread that can be stopped or left behind."""

import asyncio
import contextlib
import ctypes
import json
import os
import sys
import threading
import time
import traceback
import types

import duckdb

from weirline import _native
from weirline._dbt import Dbt, Model
from weirline._errors import WeirlineError

# How long a stopped model has to end before it is left behind.
_GRACE_SECONDS = 1.0


class _Stopped(BaseException):
    """Raised inside a model whose call is cancelled. `except Exception` does not catch it."""


def start(description: str, engine: _native.Engine) -> "ModelThread":
    """Starts the model. Its rows or its failure go to `engine`."""
    thread = ModelThread(Model(**json.loads(description)), engine)
    thread.start()
    return thread


class ModelThread(threading.Thread):
    def __init__(self, model: Model, engine: _native.Engine) -> None:
        super().__init__(name=f"weirline {model.path}", daemon=True)
        self._model = model
        self._engine = engine
        self._file = os.path.join(model.folder, model.path)
        self._session = duckdb.connect(":memory:")
        # Held to change `_in_model`, so that `_Stopped` is raised only where it is caught.
        self._lock = threading.Lock()
        self._in_model = False
        self._is_cancelled = False

    def run(self) -> None:
        # Some libraries expect their thread to have an event loop.
        with asyncio.Runner(), contextlib.suppress(_Stopped):
            with self._lock:
                if self._is_cancelled:
                    return
                self._in_model = True
            outcome = self._outcome()
            with self._lock:
                self._in_model = False
            if isinstance(outcome, _native.Table):
                self._engine.succeed(outcome)
            else:
                self._engine.fail(_message(outcome), self._line(outcome))

    def stop(self) -> None:
        """Ends the model if it still runs, and frees its session."""
        with self._lock:
            self._is_cancelled = True
            if self._in_model:
                thread, error = ctypes.c_ulong(self.ident or 0), ctypes.py_object(_Stopped)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.is_alive() and time.monotonic() < deadline:
            # The model may have closed its session.
            with contextlib.suppress(duckdb.Error):
                self._session.interrupt()
            self.join(0.02)
        if not self.is_alive():
            self._session.close()

    def _outcome(self) -> _native.Table | BaseException:
        try:
            return self._table(self._call_model())
        except BaseException as error:
            return error

    def _call_model(self) -> object:
        model, session = self._model, self._session
        session.execute("set file_search_path = ?", [model.folder])
        module = types.ModuleType(model.identifier)
        module.__file__ = self._file
        exec(compile(model.code, self._file, "exec"), vars(module))
        return module.model(Dbt(model, self._engine, session), session)

    def _table(self, rows: object) -> _native.Table:
        # Through DuckDB a pandas frame needs no pyarrow, and loses its index as it does in dbt.
        is_pandas = isinstance(rows, getattr(sys.modules.get("pandas"), "DataFrame", ()))
        if hasattr(rows, "__arrow_c_stream__") and not is_pandas:
            return _native.Table(rows)
        try:
            self._session.register("weirline_result", rows)
        except (duckdb.InvalidInputException, TypeError) as error:
            if is_pandas:
                raise
            expected = "a DuckDB relation, a data frame or an Arrow stream"
            raise TypeError(f"model() must return {expected}, not {type(rows).__name__}") from error
        return _native.Table(self._session.table("weirline_result"))

    def _line(self, error: BaseException) -> int | None:
        """The innermost line of the model's own file that led to `error`."""
        if isinstance(error, SyntaxError) and error.filename == self._file:
            return error.lineno
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self._file]
        return lines[-1] if lines else None


def _message(error: BaseException) -> str:
    if isinstance(error, WeirlineError):
        return error.diagnostics[0].message
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    return "".join(traceback.format_exception_only(error)).strip()
