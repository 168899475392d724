"""Each real client can be driven, and reaches the tavern."""

import sys

from tests.clients.script import CHECK_IN, call, shell


def test_a_tavern_tool_works(client, model):
    client.connect()
    client.prompt("Hello.", call("wake"), CHECK_IN, "Good morning.")
    assert model.saw("ridge is checked in"), model.turns


def test_a_resumed_session_can_run_a_shell_command(client, model):
    client.connect()
    client.prompt("Hello, and mind the frost.", CHECK_IN, "The word is quince.")
    flags = ["--allowed-tools", "run_shell_command"] if client.name == "gemini" else []
    turns = client.prompt("Go on.", shell("echo tea''pot"), resume=True, flags=flags)
    assert "mind the frost" in turns[0]
    assert "The word is quince." in turns[0]
    assert "# You are ridge" in turns[0]
    assert "teapot" in turns[1].latest


def test_an_interactive_session_can_use_a_tool_and_quit(client, model):
    client.connect()
    window = client.start()
    window.ask("Hello.", call("wake"), CHECK_IN, "Good morning.")
    window.quit()
    assert model.saw("ridge is checked in"), model.turns


def test_it_works_from_paths_with_spaces_and_chinese_and_is_removed_whole(new_client, model, client):
    client = new_client(client.name, project="我的 garden")
    client.tavern_home = client.tavern_home.rename(client.root / "Tim's 酒館")
    client.connect()
    assert "# You are ridge" in client.prompt("Hello.", CHECK_IN, "Good morning.")[0]
    assert "its hook last ran" in client.tavern("doctor")
    client.connect("--remove", trust=False)
    assert [path.name for path in client.project.iterdir()] == [".git"]


def test_the_command_line_in_codexs_sandbox_names_the_tools(codex, model):
    codex.connect()
    line = f"TAVERN_HOME={codex.tavern_home} {sys.executable} -P -m bot.main who"
    turns = codex.prompt("Hello.", CHECK_IN, shell(line), "Done.", flags=["--sandbox", "workspace-write"])
    assert "Use the tavernkeep MCP tools" in turns[2].latest, turns
