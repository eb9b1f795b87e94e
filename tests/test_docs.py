"""The manual's examples run, and print what it shows.

After a deliberate change, `LUNA_REWRITE_DOCS=1 pytest tests/test_docs.py` pastes in the new output.
"""

import doctest
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from luna_db.cli.app import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, luna, request):
    shutil.copytree(ROOT / "data", "data")
    if " corpora/" in page.read_text():
        Path("corpora").symlink_to(request.getfixturevalue("corpora").resolve())
    names = {}

    def rerun(block):
        if block[1] == "python":
            example = doctest.DocTestParser().get_doctest(block[2], names, page.name, None, 0)
            failed, tried = doctest.DocTestRunner().run(example, clear_globs=False)
            assert tried and not failed
            names.update(example.globs)
            return block[0]
        transcript = ""
        for command in re.findall(r"^\$ luna (.*)$", block[2], re.MULTILINE):
            result = luna(*shlex.split(command))
            assert result.status == 0, result.err
            transcript += f"$ luna {command}\n{result.out}"
        return f"```console\n{transcript}```"

    fresh = BLOCK.sub(rerun, page.read_text())
    if os.environ.get("LUNA_REWRITE_DOCS"):
        page.write_text(fresh)
    assert fresh == page.read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", [command.__name__.rstrip("_") for family in COMMANDS.values() for command in family])
def test_each_command_is_in_the_manual_and_its_help_has_an_example(name, luna):
    assert any(f"luna {name}" in page.read_text() for page in PAGES)
    assert f"Example: luna {name}" in luna(name, "--help").out
