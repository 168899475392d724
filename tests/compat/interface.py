"""The options of commands and the arguments of MCP tools, as a user can see them.

`python -m tests.compat.interface COMMAND...` prints the options of those commands.
"""

import json
import re
import sys
from pathlib import Path

from tests.compat import shell


def options(command):
    """Return the flags, choices and arguments in a command's usage line, or None if there is no such command.

    An argument's name counts, since `bot.api` takes it as a keyword.
    """
    status, output = shell.execute([*command.split(), "--help"])
    usage = output.partition("\n")[0]
    if status or not f"{usage} ".startswith(f"Usage: {command} "):
        return None
    usage = re.sub(r"--\[no-\]([\w-]+)", r"--\1 --no-\1", usage)
    choices = [choice for group in re.findall(r"[\w-]+(?:\|[\w-]+)+", usage) for choice in group.split("|")]
    arguments = re.findall(r"\b[A-Z_]{2,}\b", re.sub(r"--[\w-]+ [A-Z_]+", "", usage))
    return sorted({*re.findall(r"--[\w-]+", usage), *choices, *arguments})


async def mcp_tools(command, env):
    """Return the argument types and the required arguments of each tool that this server offers."""
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp", "--as", "Tim"], env=env)
    async with Client(server) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    return {
        name: {
            "arguments": {key: each["type"] for key, each in schema["properties"].items()},
            "required": schema.get("required", []),
        }
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    shell.use_home(Path("home").resolve())
    sys.stdout.write(json.dumps({command: options(command) for command in sys.argv[1:]}))
