import re

import pytest

from tests.support import generated, manual
from tests.support.driver import ROOT, command


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_each_command_prints_what_the_manual_shows(tmp_path, page):
    assert manual.refreshed(page, tmp_path) == page.read_text(encoding="utf-8"), "run python -m tests.support.manual"


def test_the_manual_lists_every_error_code_and_no_other():
    table = (ROOT / "docs/errors.md").read_text("utf-8").partition("| What is wrong | Codes |")[2]
    listed = [code for row in table.splitlines() if row.startswith("| ") for code in row.split("|")[2].split(",")]
    assert sorted(code.strip(" `") for code in listed) == sorted(generated.error_codes())


@pytest.mark.parametrize(
    ("page", "value"), [("README.md", "Run the tests."), ("docs/README.zh-TW.md", "先跑測試，再寫信。")]
)
def test_the_lines_to_type_in_the_terminal_work(tmp_path, page, value):
    typed = re.search(r"`(!trigger register .*?)`.*?`(.*?)`", (ROOT / page).read_text(encoding="utf-8"))
    assert f"> {value}" in command(tmp_path / "home", "run", feed="\n".join(typed.groups())).stdout


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page.name, link)
