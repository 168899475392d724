import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from storage import people
from storage.db import connection


async def test_reads_go_on_while_a_write_waits_for_another_process(t):
    await t("post lantern --as ridge")
    await t("recall lantern --as ridge")
    with closing(sqlite3.connect(t.home / "tavern.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(t("pay gemini 1 --as ridge"))
        for line in ("who", "balance claude", "recall lantern --as ridge"):
            assert (await t(line))["said"]
        assert not waiting.done()
        other.execute("ROLLBACK")
    assert (await waiting)["balance"] == 99


async def test_reads_nest_to_any_depth(t):
    async def nested(depth):
        async with t.tavern.read() as tx:
            return [(await people.owner(tx)).name, *(await nested(depth - 1) if depth else [])]

    assert await asyncio.wait_for(nested(9), 60) == ["Tim"] * 10


async def test_a_read_inside_a_write_sees_the_last_commit(t):
    async with t.tavern.write() as tx:
        await people.change(tx, await people.owner(tx), name="Alice")
        assert (await t("actor list"))["actors"][0]["name"] == "Tim"


async def test_a_write_inside_a_write_is_an_error_and_not_a_hang(t):
    async with t.tavern.write():
        with pytest.raises(RuntimeError, match="wait for itself"):
            await t("pay gemini 1 --as ridge")


async def test_no_statement_of_a_write_runs_on_the_event_loop(t):
    threads = {}
    async with t.tavern.database.write() as connection:
        await connection.set_trace_callback(lambda sql: threads.update({sql: threading.current_thread()}))
    await t("post hello --as ridge")
    assert "COMMIT" in threads
    assert threading.current_thread() not in threads.values()


async def test_a_cancelled_write_changes_nothing_and_frees_the_writer(t):
    changed = asyncio.Event()

    async def write():
        async with t.tavern.write() as tx:
            await people.change(tx, await people.owner(tx), name="Alice")
            changed.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(write())
    await changed.wait()
    while not task.done():
        task.cancel()
        await asyncio.sleep(0)
    assert (await t("grant Tim 1"))["name"] == "Tim"


async def test_closing_leaves_no_thread_even_of_a_read_under_way(t):
    before = set(threading.enumerate())
    await asyncio.gather(*(t("who") for _reader in range(9)))
    async with t.tavern.read() as tx:
        await t.tavern.database.close()
        assert await people.owner(tx)
    for thread in set(threading.enumerate()) - before:
        if not thread.name.startswith("asyncio"):
            thread.join(30)
            assert not thread.is_alive()


async def test_only_we_checkpoint_and_the_log_stays_short(t):
    for _post in range(70):
        await t("post --as ridge", "字" * 32_000)
    async with t.tavern.write() as tx:
        assert await tx.value("PRAGMA wal_autocheckpoint") == 0
    assert (t.home / "tavern.db-wal").stat().st_size <= connection.LARGEST_LOG + 200_000
    assert (t.home / "tavern.db").stat().st_size > 2_000_000
