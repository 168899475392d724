"""A piece of work passes from a persona in one real client to a persona in another."""

import pytest

from tests.clients.script import CHECK_IN, call, shell

STATE, TODO = "閥門裝好了，油封的凹槽要朝向葉輪。", "換掉幫浦的油封"
COMMIT = "git -c user.name=t -c user.email=t@t commit -q --allow-empty -m 換好油封 -m 'Tavern-Todo: 1'"


@pytest.mark.parametrize(
    ("first", "second"), [("claude-code", "codex"), ("codex", "gemini"), ("gemini", "claude-code")]
)
def test_one_hands_it_over_and_hears_that_the_other_has_committed_it(new_client, first, second):
    giver, taker = new_client(first), new_client(second)
    taker.tavern_home = giver.tavern_home
    giver.connect()
    taker.connect("--announce-commits", persona="meadow")
    handing = (
        call("tavern", args=["topic", "write", "pump"], text=STATE),
        call("tavern", args=["todo", "add", "--topic", "pump"], text=TODO),
        call("tavern", args=["todo", "give", "1", "meadow"]),
    )
    giver.prompt("Go.", CHECK_IN, *handing, "Done.")
    turns = taker.prompt("Go.", CHECK_IN, shell(COMMIT), "Done.", flags=taker.free_shell)
    assert (STATE in turns[0], TODO in turns[0]) == (True, True)
    assert "To-do 1 is done." in turns[2].latest
    assert "換好油封" in giver.tavern("read", "--tag", "commit", by="tim")
    assert "for meadow, is done" in giver.prompt("Any news?", "Done.", resume=True)[0].latest
