"""The manual's examples run, and print what it shows.

After a deliberate change, `LUNA_REWRITE_DOCS=1 pytest tests/test_docs.py` pastes in the new output.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import reference

from luna_db.cli.app import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
NEURAL = re.compile(r"^\$ luna train \S+ (?!svd|dan)", re.MULTILINE)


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
        if NEURAL.search(block[2]) and not (os.environ.get("LUNA_REQUIRE_ALL") or find_spec("torch")):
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


@pytest.mark.parametrize("name", [name for family in COMMANDS.values() for name in family])
def test_each_command_is_in_the_manual_and_its_help_has_an_example(name, luna):
    assert any(f"luna {name}" in page.read_text() for page in PAGES if page.name != "commands.md")
    assert f"Example: luna {name}" in luna(name, "--help").out


@pytest.mark.parametrize(("name", "lines"), [("commands.md", reference.commands), ("python.md", reference.methods)])
def test_the_references_are_current(name, lines):
    page = ROOT / "docs" / name
    fresh = re.split(r"(?<=test_docs.py -->)", page.read_text())[0] + "\n\n" + "\n".join(lines())
    if os.environ.get("LUNA_REWRITE_DOCS"):
        page.write_text(fresh)
    assert fresh == page.read_text()


def test_the_sql_reference_has_every_macro_with_its_parameters(stories):
    public = "database_name = current_database() AND function_type LIKE '%macro' AND function_name[1] <> '_'"
    macros = stories.sql(f"SELECT function_name, parameters FROM duckdb_functions() WHERE {public}").fetchall()
    listed = re.findall(r"^\| `(\w+)\((.*?)\)`", (ROOT / "docs/sql.md").read_text(), re.MULTILINE)
    assert dict(listed) == {name: ", ".join(parameters) for name, parameters in macros}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("luna co", ["count", "collocations"]),
        ("luna find a.duckdb x --sub", ["--substring"]),
        ("luna build a.duckdb x --unit w", ["word", "whitespace"]),
        ("luna plot a.duckdb h", ["heatmap"]),
    ],
)
def test_the_shell_completes(typed, offered):
    asking = {"_LUNA_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    done = subprocess.run([sys.executable, "-m", "luna_db"], env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.split() == offered
