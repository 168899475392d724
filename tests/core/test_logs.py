import subprocess
import sys

from tests.support.driver import environment

WRITER = """
import logging
from bot.core import logs, settings
logs.start(settings.load(), to_terminal=False)
for _line in range(600):
    logging.getLogger("bot").info("x" * 4000)
"""


def test_two_processes_rotate_the_log_without_losing_a_line(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], env=environment(tmp_path)) for _count in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    counts = [len(file.read_text().splitlines()) for file in (tmp_path / "logs").glob("tavernkeep.log*")]
    assert (len(counts), sum(counts)) == (3, 1200)
