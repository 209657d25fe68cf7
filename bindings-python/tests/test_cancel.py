"""Every way to stop a call interrupts its statement, and leaves the project usable."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest

import weirline

# Some batches at once, and then none for ever.
ENDLESS_ROWS = "select * from range(1000000000000000) where range < 5000000 or hash(range) = 0"


def statuses(result):
    return {node.name: node.status for node in result.results}


def soon(action, *arguments):
    """Acts from another thread, which can run only while the call has released the GIL."""
    return lambda: threading.Timer(0.2, action, arguments).start()


def test_a_token_cancels_from_another_thread(endless, when_running):
    token = weirline.Cancel()
    result = endless.run(select="endless+", cancel=token, **when_running(soon(token.cancel)))
    assert (result.cancelled, result.success, token.cancelled) == (True, False, True)
    assert statuses(result) == {"endless": "cancelled", "after": "skipped"}
    assert endless.seed().success


def test_a_spent_token_lets_nothing_start(project):
    token = weirline.Cancel()
    token.cancel()
    result = project.build(cancel=token)
    assert result.cancelled
    assert set(statuses(result).values()) == {"skipped"}


def test_a_timeout_cancels(endless):
    assert endless.run(select="endless", timeout=0.2).cancelled
    with pytest.raises(weirline.WeirlineError) as raised:
        endless.show(select="endless", timeout=0.2)
    assert raised.value.code == "cancelled"


def test_ctrl_c_raises_and_spares_the_users_token(endless, when_running):
    token = weirline.Cancel()
    ctrl_c = soon(os.kill, os.getpid(), signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        endless.run(select="endless", cancel=token, **when_running(ctrl_c))
    assert endless.seed(cancel=token).success


def test_ctrl_c_stops_a_query(project, endless_sql, when_running):
    ctrl_c = soon(os.kill, os.getpid(), signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        project.query(endless_sql, **when_running(ctrl_c))


def test_ctrl_c_stops_the_reading_of_rows(project):
    rows = project.query(ENDLESS_ROWS)
    with pytest.raises(KeyboardInterrupt):
        soon(os.kill, os.getpid(), signal.SIGINT)()
        try:
            pyarrow.table(rows)
        except pyarrow.ArrowException:
            threading.Event().wait(60)


def test_a_token_stops_the_reading_of_rows(project):
    token = weirline.Cancel()
    rows = project.query(ENDLESS_ROWS, cancel=token)
    soon(token.cancel)()
    with pytest.raises(pyarrow.ArrowException, match="cancelled"):
        pyarrow.table(rows)


def test_what_a_signal_handler_raises_comes_through(endless, when_running):
    def on_signal(*_):
        raise TimeoutError("the scheduler's own")

    previous = signal.signal(signal.SIGUSR1, on_signal)
    try:
        with pytest.raises(TimeoutError, match="scheduler"):
            send = soon(os.kill, os.getpid(), signal.SIGUSR1)
            endless.run(select="endless", **when_running(send))
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_a_callback_that_raises_cancels_the_call(endless, when_running):
    with pytest.raises(ZeroDivisionError):
        endless.run(select="endless", **when_running(lambda: 1 / 0))
    assert endless.seed().success


def test_close_cancels_running_calls(endless, when_running):
    running = threading.Event()
    with ThreadPoolExecutor(1) as threads:
        run = threads.submit(endless.run, select="endless", **when_running(running.set))
        running.wait()
        endless.close()
        assert run.result().cancelled


def test_a_callback_may_call_the_project(endless, when_running):
    names = []

    def look_and_close():
        names.extend(node.name for node in endless.ls(select="revenue"))
        endless.close()

    assert endless.run(select="endless", **when_running(look_and_close)).cancelled
    assert names == ["revenue"]
