import asyncio
import tempfile
import time

from shiny import reactive

from workup.workbench.jobs import Job


def test_a_job_that_is_cancelled_while_the_page_is_busy_prints_nothing(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    job = Job(time.sleep, lambda: 60, "")

    async def cancel_when_a_poll_is_due():
        async with reactive.lock():
            with reactive.isolate():
                job.start()
                await reactive.flush()
                await asyncio.sleep(0.4)
                job.cancel()
                await reactive.flush()
        await asyncio.sleep(0.05)

    asyncio.run(cancel_when_a_poll_is_due())
    assert capsys.readouterr().err == ""
    assert list(tmp_path.iterdir()) == []
