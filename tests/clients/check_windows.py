"""Connected once for the user, each window is a persona of its own: in its hooks, its tools and its shell."""

import json

import pytest

from tests.clients.script import CHECK_IN, call, ramble


def open_window(client, *flags):
    """Open a window as users do, which for Codex is with its daemon."""
    return client.start(*flags, **({"daemon": True} if client.name == "codex" else {}))


def speak(window, word):
    """Have the window post through its tools and through its shell, and return the turns."""
    steps = [call("post", text=f"{word} by tool"), window.client.in_shell(f"post '{word} by shell'")]
    return window.ask(f"Say {word}.", *steps, "Said.")


def authors(client, word):
    messages = json.loads(client.tavern("read", "--since", "0", "--json", by="tim"))["messages"]
    return [each["author"] for each in messages if each["text"].startswith(word)]


def compact(window, summary):
    window.model.summary = summary
    before = len(window.model.requests)
    window.type(window.client.compact)
    window.wait_until(lambda: any(each.kind == "summary" for each in window.model.requests[before:]))
    window.wait_idle()


def test_two_windows_in_onefolder_and_a_third_in_a_worktree(client, model):
    for name, letter in (("ridge", "北坡的茶樹"), ("meadow", "草地的帳目")):
        client.tavern("sleep", letter, by=name)
    client.connect_for_user()
    windows = {name: open_window(client, *client.free_shell) for name in ("ridge", "meadow")}
    first = windows["ridge"].ask("早安 ridge", CHECK_IN, ramble())[0]
    second = windows["meadow"].ask("good morning meadow", CHECK_IN, ramble())[0]
    assert ("北坡的茶樹" in first, "草地的帳目" in first) == (True, False)
    assert ("北坡的茶樹" in second, "草地的帳目" in second) == (False, True)
    for name, window in windows.items():
        compact(window, f"The summary of {name}'s work.")
    for (name, window), other in zip(windows.items(), ("meadow", "ridge"), strict=True):
        turn = speak(window, f"{name}-word")[0]
        assert (f"summary of {name}" in turn, f"# You are {name}" in turn, f"# You are {other}" in turn) == (
            True,
            True,
            False,
        )
        assert authors(client, f"{name}-word") == [name, name]
        assert f"summary of {name}" in client.tavern("baton", "read", by=name)
    client.go_to_worktree()
    third = open_window(client, *client.free_shell)
    assert "草地的帳目" in third.ask("wake meadow", CHECK_IN, "Good morning.")[0]
    speak(third, "third")
    assert authors(client, "third") == ["meadow", "meadow"]


def test_a_window_that_is_nobody_costs_one_line_and_can_do_nothing(client, model):
    client.tavern("sleep", "北坡的茶樹", by="ridge")
    client.connect_for_user()
    lines = ("actor add visitor", "wake --as ridge", "post hello --as tim")
    steps = [call("wake", **{"as": "ridge"}), *(client.in_shell(each) for each in lines), "Done."]
    turns = client.prompt("Hello.", *steps, flags=client.free_shell)
    assert turns[0].text.count("This window has no persona") == 1
    assert "no persona" in turns[1].latest
    assert all("use your own terminal" in turn.latest for turn in turns[2:5])
    later = client.prompt("Go on.", "Done.", resume=True)[0]
    assert ("Hello." in later, "no persona" in later.latest, model.saw("北坡的茶樹")) == (True, False, False)


def test_with_a_project_too_nothing_runs_twice_and_its_default_holds_in_a_worktree(client, model):
    client.connect(trust=False)
    client.connect_for_user()
    for folder in ("project", "worktree"):
        turns = client.prompt("Hello.", CHECK_IN, client.in_shell("actor add x"), "Done.", flags=client.free_shell)
        assert turns[0].text.count("# You are ridge") == 1
        assert "ridge is checked in" in turns[1].latest
        assert "use your own terminal" in turns[2].latest
        if folder == "project":
            client.go_to_worktree()


def test_an_agent_changes_its_window_which_outlives_resume(client, model):
    client.tavern("persona", "add", "ledge", "--actor", "agent")
    client.connect()
    client.prompt("Hello.", call("wake", **{"as": "ledge"}), CHECK_IN, "Done.")
    steps = [
        call("post", text="fern"),
        client.in_shell("post fern2"),
        call("wake", **{"as": "meadow"}),
        "Done.",
    ]
    flags = ["-c", "sandbox_mode=danger-full-access"] if client.name == "codex" else client.free_shell
    turns = client.prompt("Go on.", *steps, resume=True, flags=flags)
    assert authors(client, "fern") == ["ledge", "ledge"]
    assert "not one of agent's names" in turns[3].latest


def test_a_window_keeps_its_persona_through_clear(client, model):
    client.connect_for_user()
    window = open_window(client, *client.free_shell)
    window.ask("wake meadow", CHECK_IN, "Good morning.")
    window.type("/clear")
    window.wait_idle(quiet=4)
    assert "# You are meadow" in speak(window, "fern")[0]
    assert authors(client, "fern") == ["meadow", "meadow"]


def test_each_launch_has_its_own_tavern_as_even_in_codexs_daemon(client, model):
    client.connect_for_user()
    for name, other in (("ridge", "meadow"), ("meadow", "ridge")):
        client.environment = client.environment | {"TAVERN_AS": name}
        window = open_window(client, *client.free_shell)
        assert f"# You are {name}" in window.ask("Hello.", CHECK_IN, "Hello.")[0]
        assert "stays with" in window.ask(f"wake {other}", "No.")[0].latest
        speak(window, name)
    del client.environment["TAVERN_AS"]
    assert [authors(client, name) for name in ("ridge", "meadow")] == [["ridge"] * 2, ["meadow"] * 2]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_removing_leaves_the_client_working(new_client, name, model):
    client = new_client(name)
    client.connect_for_user()
    client.tavern("connect", name, "--user", "--remove")
    assert "tavernkeep" not in client.prompt("wake ridge", "Done.")[0].text.replace("tavernkeep-clients", "")
