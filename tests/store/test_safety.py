"""Whatever goes wrong during a write, the old database or the new one is there, whole."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, LunaError

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def documents(path="c.duckdb"):
    with Corpus.open(path) as corpus:
        # One query, because a corpus moves to a newer file between two.
        [(texts, counts)] = corpus.sql(
            "SELECT (SELECT list(text ORDER BY doc_id) FROM documents), (SELECT list((w1, count)) FROM unigrams)"
        ).fetchall()
        words = " ".join(texts).split()
        assert dict(counts) == {word: words.count(word) for word in words}
        return texts


def listing():
    return sorted(os.listdir())  # noqa: PTH208


def python(script, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.fixture
def old():
    with Corpus.from_texts(["old text"], path="c.duckdb", order=2) as corpus:
        corpus.sql("CREATE TABLE notes AS SELECT 'mine' AS note", write=True)
    Path("new.txt").write_text("new words\n")


def test_an_existing_database_is_replaced_only_with_force(luna, old):
    assert "--force" in luna("build", "c.duckdb", "new.txt").error
    assert documents() == ["old text"]
    assert luna("build", "c.duckdb", "new.txt", "--force").status == 0
    assert documents() == ["new words"]
    assert listing() == ["c.duckdb", "new.txt"]


def test_force_replaces_only_a_luna_database(luna, old):
    duckdb.connect("other.duckdb").execute("CREATE TABLE precious AS SELECT 1").close()
    Path("table.csv").write_text("text\nhello\n")
    before = {name: Path(name).read_bytes() for name in listing()}
    assert "not a luna database" in luna("build", "new.txt", "c.duckdb", "--force").error
    assert "not a luna database" in luna("build", "table.csv", "new.txt", "--force").error
    assert "not one of luna's" in luna("build", "other.duckdb", "new.txt", "--force").error
    assert "both the database and an input" in luna("build", "c.duckdb", "c.duckdb", "--force").error
    assert {name: Path(name).read_bytes() for name in listing()} == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("step", ["Reading documents", "Writing positions", "Counting n-grams", "Saving"])
def test_a_failed_build_leaves_nothing_behind(old, step, failure):
    def fail(now, done, total):
        if now == step:
            raise failure

    for name in ("c.duckdb", "fresh.duckdb"):
        with pytest.raises(failure):
            Corpus.build(name, "new.txt", force=True, progress=fail)
    assert documents() == ["old text"]
    assert listing() == ["c.duckdb", "new.txt"]


# Runs a command, and kills itself at the given call of anything that runs SQL or touches a file.
KILL_AT = """
    import itertools, os, signal, sys, threading
    from luna_db.cli.app import run
    import luna_db.build.files
    calls, target = itertools.count(1), int(sys.argv[1])
    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in ("replace", "unlink", "rmdir", "fsync", "mkdir", "chmod"):
            counted = function.__module__ == "posix"
        else:
            counted = event == "call" and frame.f_code.co_qualname == "Jobs.finish"
        if counted and next(calls) == target:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(watch)
    run(sys.argv[2:])
    sys.setprofile(None)
    print(next(calls))
"""


@posix
@pytest.mark.parametrize(
    ("command", "after"),
    [
        (["build", "c.duckdb", "new.txt", "--force", "--order", 2], ["new words"]),
        (["add", "c.duckdb", "new.txt"], ["old text", "new words"]),
    ],
)
def test_a_kill_at_any_point_loses_nothing(old, command, after, tmp_path_factory):
    original = Path("c.duckdb").read_bytes()
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path_factory.mktemp("scratch"))}}
    points = int(python(KILL_AT, 0, *command, **options).communicate()[0])
    outcomes = []
    for point in [*range(1, points - 10, 2), *range(points - 10, points)]:
        Path("c.duckdb").write_bytes(original)
        python(KILL_AT, point, *command, **options).communicate()
        outcomes.append(documents())
        assert outcomes[-1] == after or Path("c.duckdb").read_bytes() == original
    assert len(outcomes) >= 15
    assert ["old text"] in outcomes
    assert after in outcomes

    Path("c.duckdb").write_bytes(original)
    python(KILL_AT, points // 2, *command, **options).communicate()
    assert listing() != ["c.duckdb", "new.txt"]
    Corpus.build("c.duckdb", "new.txt", force=True).close()
    assert listing() == ["c.duckdb", "new.txt"]


@posix
def test_a_killed_upgrade_loses_nothing(first_release, tmp_path_factory):
    first_release("Corpus.from_texts(['old text'], path='c.duckdb', order=2).close()")
    original, formats = Path("c.duckdb").read_bytes(), set()
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path_factory.mktemp("scratch"))}}
    points = int(python(KILL_AT, 0, "upgrade", "c.duckdb", **options).communicate()[0])
    for point in [*range(1, points, 8), points - 1]:
        Path("c.duckdb").write_bytes(original)
        python(KILL_AT, point, "upgrade", "c.duckdb", **options).communicate()
        assert documents() == ["old text"]
        formats.add(1 if Path("c.duckdb").read_bytes() == original else 2)
    assert formats == {1, 2}


@posix
def test_a_signal_stops_a_statement_that_would_run_for_ever(old):
    child = python(
        """
        from luna_db.build import runs
        from luna_db.cli import main
        def endless(*_):
            print("counting", flush=True)
            return "SELECT max(hash(range)), $least, $most FROM range(1000000000000000)"
        runs._insert = endless
        main()
        """,
        *["build", "c.duckdb", "new.txt", "--force", "--order", 1],
    )
    assert child.stdout.readline() == "counting\n"
    child.send_signal(signal.SIGTERM)
    assert child.communicate(timeout=60)[1] == "error: interrupted.\n"
    assert documents() == ["old text"]
    assert listing() == ["c.duckdb", "new.txt"]


@posix
def test_a_signal_stops_a_query_that_would_run_for_ever(old):
    child = python(
        """
        import os, signal, threading
        from luna_db.cli import main, output
        show = output.Output.show
        def show_until_stopped(*arguments):
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGTERM]).start()
            show(*arguments)
        output.Output.show = show_until_stopped
        main()
        """,
        *["sql", "c.duckdb", "SELECT max(hash(range)) FROM range(1000000000000000)"],
    )
    assert child.communicate(timeout=60)[1] == "error: interrupted.\n"
    assert child.returncode == 130


@posix
@pytest.mark.parametrize("limit", [1_000, 100_000, 600_000])
def test_a_full_disk_leaves_the_old_database(old, limit):
    Path("new.txt").write_text("".join(f"word{number} again\n" for number in range(20_000)))
    child = python(
        f"""
        import resource
        from luna_db.cli import main
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        main()
        """,
        *["add", "c.duckdb", "new.txt"],
    )
    assert child.communicate()[1].startswith("error: the disk is full")
    assert documents() == ["old text"]
    assert listing() == ["c.duckdb", "new.txt"]


def test_racing_writers_lose_nothing(old):
    script = """
        import sys
        from luna_db import Corpus, LunaError
        added = 0
        while added < 4:
            try:
                with Corpus.open("c.duckdb") as corpus:
                    corpus.add(texts=[f"{sys.argv[1]}{added}"])
                added += 1
            except LunaError as error:
                assert "another luna command is writing" in str(error), error
    """
    writers = [python(script, name) for name in "ab"]
    while any(writer.poll() is None for writer in writers):
        assert documents()[0] == "old text"  # a reader always finds a whole file
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert sorted(documents()) == [*(f"{name}{number}" for name in "ab" for number in range(4)), "old text"]
    assert listing() == ["c.duckdb", "new.txt"]


HOLD = """
    import duckdb, sys
    connection = duckdb.connect("c.duckdb", read_only=sys.argv[1] == "read")
    if sys.argv[1] == "write":
        connection.execute("INSERT INTO notes VALUES ('late')")
    print(flush=True)
    input()
"""


def test_readers_run_side_by_side_and_beside_a_rebuild(luna, old):
    with python(HOLD, "read", stdin=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert documents() == ["old text"]
        assert "locked by another program" in luna("sql", "c.duckdb", "DROP TABLE notes", "--write").error
        assert luna("add", "c.duckdb", "new.txt").status == 0
        holder.kill()


def test_another_programs_lock_is_named_and_its_commits_survive_its_crash(luna, old):
    with python(HOLD, "write", stdin=subprocess.PIPE) as holder:
        holder.stdout.readline()
        for command in (["info"], ["add", "new.txt"], ["build", "new.txt", "--force"]):
            assert "locked by another program" in luna(command[0], "c.duckdb", *command[1:]).error
        holder.kill()
    assert "c.duckdb.wal" in listing()
    assert luna("add", "c.duckdb", "new.txt").status == 0
    assert luna("sql", "c.duckdb", "FROM notes", "--format", "json").rows == [("mine",), ("late",)]
    assert listing() == ["c.duckdb", "new.txt"]


@posix
@pytest.mark.parametrize("lock_lost", [False, True])
def test_another_programs_commit_during_an_add_is_refused_or_kept(old, lock_lost):
    complaints = []

    def try_to_write(step, done, total):
        if step == "Saving" and not complaints:
            if lock_lost:
                Path("c.duckdb").read_bytes()
            complaints.append(python(HOLD, "write", stdin=subprocess.PIPE).communicate("\n")[1])

    with Corpus.open("c.duckdb") as corpus:
        if lock_lost:
            with pytest.raises(LunaError, match="another program wrote"):
                corpus.add("new.txt", progress=try_to_write)
            assert corpus.sql("FROM notes").fetchall() == [("mine",), ("late",)]
        else:
            corpus.add(".", progress=try_to_write)
            assert "lock" in complaints[0]


def test_a_writer_in_this_process_stops_a_rebuild(old):
    with duckdb.connect("c.duckdb"), pytest.raises(LunaError, match="open for writing in this process"):
        Corpus.build("c.duckdb", "new.txt", force=True)


@posix
def test_a_link_and_the_files_mode_survive(old):
    Path("c.duckdb").chmod(0o600)
    Path("link.duckdb").symlink_to("c.duckdb")
    Corpus.build("link.duckdb", "new.txt", force=True).close()
    assert documents() == ["new words"]
    assert Path("link.duckdb").is_symlink()
    assert Path("c.duckdb").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("keep", [0, 100, 5_000, 20_000, 400_000])
def test_a_file_cut_short_is_called_damaged(luna, old, keep):
    Path("c.duckdb").write_bytes(Path("c.duckdb").read_bytes()[:keep])
    assert ("damaged" if keep else "not a luna database") in luna("top", "c.duckdb").error


def test_overwritten_blocks_are_called_damaged(luna, old):
    data = bytearray(Path("c.duckdb").read_bytes())
    data[13_000::1000] = bytes(byte ^ 1 for byte in data[13_000::1000])
    Path("c.duckdb").write_bytes(data)
    assert "damaged" in luna("top", "c.duckdb").error


def test_a_newer_format_is_neither_read_nor_replaced(luna, old):
    duckdb.connect("c.duckdb").execute("UPDATE _luna.settings SET format_version = 99").close()
    assert "newer luna-db" in luna("info", "c.duckdb").error
    assert "newer luna-db" in luna("build", "c.duckdb", "new.txt", "--force").error


def test_no_extension_loads_by_itself(luna, old):
    flags = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert luna("sql", "c.duckdb", flags, "--format", "json").rows == [("false",), ("false",)]
    assert "extension" in luna("sql", "c.duckdb", "FROM read_xlsx('new.txt')").error
