"""`AsyncProject` leaves the loop free, and stops its statements when its task is cancelled."""

import asyncio
import threading

import pyarrow
import pytest

import weirline


def test_calls_are_awaited_and_events_come_on_the_loop(folder):
    heard = []

    async def on_event(event):
        await asyncio.sleep(0)
        heard.append((event.kind, threading.current_thread()))

    async def main():
        assert (await weirline.AsyncProject.debug(folder)).success
        async with await weirline.AsyncProject.open(folder, vars={"min_amount": 30}) as project:
            assert (await project.build(on_event=on_event)).success
            await project.reload()
            return pyarrow.table(await project.query("select total from {{ ref('revenue') }}"))

    assert asyncio.run(main()).to_pylist() == [{"total": 30}]
    assert heard.count(("node_finished", threading.main_thread())) == 5


@pytest.mark.usefixtures("endless")
def test_cancelling_the_task_ends_the_call(folder, when_running, caplog):
    async def main():
        async with await weirline.AsyncProject.open(folder) as project:
            running = asyncio.Event()
            task = asyncio.create_task(project.run(select="endless", **when_running(running.set)))
            await running.wait()
            assert [node.name for node in await project.ls(select="revenue")] == ["revenue"]
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert "cancelled model.shop.endless" in caplog.text

    asyncio.run(main())


@pytest.mark.usefixtures("endless")
def test_errors_come_through(folder, when_running):
    async def main():
        with pytest.raises(weirline.WeirlineError):
            await weirline.AsyncProject.open(folder / "nowhere")
        async with await weirline.AsyncProject.open(folder) as project:
            with pytest.raises(ZeroDivisionError):
                await project.run(select="endless", **when_running(lambda: 1 / 0))

    asyncio.run(main())
