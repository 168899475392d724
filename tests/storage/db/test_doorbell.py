import asyncio

import pytest

from storage.db import doorbell
from tests.support.driver import command


@pytest.mark.parametrize("can_watch", [True, False])
async def test_another_processs_commit_ends_a_wait(t, monkeypatch, can_watch):
    monkeypatch.setattr(doorbell, "PATIENCE_SECONDS", 3600)  # Only a ring, or polling, can end it.
    if not can_watch:
        (t.home / "locks/doorbell").write_text("a file where the folder should be")
    database = t.tavern.database
    changed = asyncio.create_task(database.changed(database.version(), 3600))
    await asyncio.sleep(0)
    await asyncio.to_thread(command, t.home, "post", "hi", "--as", "Tim")
    assert await asyncio.wait_for(changed, 60)
