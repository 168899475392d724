"""The real bot, in a child process, against the loopback Discord."""

import asyncio
import multiprocessing
import os
import sys

from tests.support import launcher
from tests.support.driver import environment
from tests.support.loopback import CHANNEL, TOKEN, until

CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()


class Forked:
    """A process as asyncio has it, forked from a server that has done the imports. That saves a second a start."""

    def __init__(self, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["tests.support.launcher", "bot.program", "bot.channel.connection", "bot.jobs.timetable", "cogs.loading"]
        )
        self._process = context.Process(target=launcher.run_forked, args=arguments, daemon=True)
        self._process.start()
        self.terminate, self.kill = self._process.terminate, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    async def wait(self):
        await until(lambda: self.returncode is not None)
        return self.returncode


class BotProcess:
    def __init__(self, home, discord, *, forked=CAN_FORK):
        self.home, self.discord, self.forked = home, discord, forked
        self.log = home.parent / "bot.log"
        self.process = None
        self.variables = {}
        self.python = sys.executable

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    async def launch(self, *options, **settings):
        env = environment(self.home, **{"discord_token": TOKEN, "channel_id": CHANNEL, **settings})
        words = self.discord.address, *options
        with self.log.open("ab") as log:
            if self.forked:
                self.process = Forked(words, env | self.variables, self.home.parent, self.log)
                return
            self.process = await asyncio.create_subprocess_exec(
                *(self.python, launcher.__file__, *words),
                env=env | self.variables,
                cwd=self.home.parent,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    async def start(self, *options, **settings):
        before = self.output.count("Caught up") if self.log.exists() else 0
        await self.launch(*options, **settings)
        await until(lambda: self.output.count("Caught up") > before or self.process.returncode is not None)
        assert self.process.returncode is None, self.output

    async def stop(self):
        self.process.terminate()
        return await asyncio.wait_for(self.process.wait(), 30)

    async def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()
