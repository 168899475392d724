"""Starts the real program with discord.py pointed at the loopback Discord: launcher.py ADDRESS [no-guard]."""

import sys

import discord
import yarl

from bot import main

address, *options = sys.argv[1:]
assert address.startswith("127.0.0.1:")
discord.http.Route.BASE = f"http://{address}/api/v10"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://{address}/gateway")
discord.Asset.BASE = f"http://{address}/files"

if "no-guard" in options:  # To show that the fault run can fail: second copies are no longer deleted.
    from storage import outbox

    guarded = outbox.claim

    async def claim(*arguments):
        return await guarded(*arguments) or True

    outbox.claim = claim

sys.argv[1:] = ["run"]
sys.exit(main.main())
