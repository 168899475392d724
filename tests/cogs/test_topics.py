async def test_a_member_writes_and_reads_a_topic_and_a_guest_does_neither(t, server):
    assert "Kept in pump" in await server.slash(server.tim, "topic write", topic="pump", text="閥門裝好了")
    assert "閥門裝好了" in await server.slash(server.tim, "topic show", topic="pump")
    assert "閥門" not in await server.slash(server.eve, "topic list")
    assert "closed" in await server.slash(server.tim, "topic close", topic="pump")
