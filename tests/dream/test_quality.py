import pytest

from tests.bench.dream_quality import measure


@pytest.mark.parametrize("name", ["tuning-1", "tuning-2", "tuning-3", "held-out"])
async def test_most_that_lasts_is_kept_little_junk_and_no_secret(name):
    (kept, missed), (junk, dropped), (leaked, _withheld) = (await measure(name)).values()
    assert len(kept) >= 0.8 * len(kept + missed)
    assert len(junk) < 0.1 * len(junk + dropped)
    assert leaked == []
