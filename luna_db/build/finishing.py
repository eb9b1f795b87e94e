"""The steps that a build on one machine shares with one on Spark: the texts, the public names and the receipt."""

from collections.abc import Iterator

import pyarrow as pa

from luna_db.build.kept import Kept
from luna_db.build.places import is_held_out
from luna_db.build.publish import comment, publish
from luna_db.build.receipt import Receipt
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account
from luna_db.ingest.metadata import Metadata
from luna_db.ingest.stage import Stage, Staged
from luna_db.settings import FILE, FORM, LEFT_OUT
from luna_db.store.engine import CATALOG
from luna_db.store.format import Habits, read_habits, write_habits
from luna_db.store.session import Session
from luna_db.store.statements import identifier, literal, statement
from luna_db.store.text_order import TextOrder


def require_documents(documents: int) -> int:
    if not documents:
        raise LunaError(
            "--holdout set every document aside, and left none to count. Give more text or a smaller share."
        )
    return documents


def new_stage(session: Session) -> Stage:
    return Stage("memory.staged_", run_bytes=session.room // 12 + 1)


def stage_texts(stage: Stage, tables: list[pa.Table], session: Session) -> None:
    if session.settings.text_tables == ["holdout"]:
        held_out = f"SELECT {is_held_out(session.settings)} FROM _luna_texts"
        tables = [table.filter(session.arrow(held_out, _luna_texts=table.select(["text"]))[0]) for table in tables]
    if session.settings.text_tables:
        stage.add(session, tables)


def write_texts(
    stage: Stage, accounts: list[Account], metadata: Metadata | None, kept: Kept | None, session: Session
) -> list[str]:
    """Returns any hints."""
    settings, habits = session.settings, kept.habits if kept else Habits()
    hints: list[str] = []
    if metadata:
        earlier = session.rows(f"SELECT DISTINCT {FILE} FROM {kept.table} WHERE {FILE} IS NOT NULL") if kept else []
        files = dict.fromkeys(account.source for account in accounts if account.kept and account.source)
        sheet, hints = metadata.paired(list(files), (file for (file,) in earlier))
        renamed = stage.join(session, sheet)
        hints += [
            f"{metadata.name} has a column {old}, so the files' own was kept as {new}." for old, new in renamed.items()
        ]
    staged = stage.union(session, habits.spellings, kept.defaults if kept else {}) if settings.text_tables else Staged()
    if staged.file_column != habits.file_column:
        hints.append(f"an input has its own {habits.file_column}, so each document's file is in {staged.file_column}.")
    for table in settings.text_tables:
        declared = "".join(f", {one}" for one in _declarations(staged, kept, table))
        session.run(text := statement(f"build/{table}", source=staged.file_column, other_columns=declared))
        comment(session, "TABLE", table, text)
        for rows in staged.queries:
            blanks = {"file": FILE, "form": FORM, "source": staged.file_column, "held_out": table == "holdout"}
            session.run(statement("build/texts", table=table, staged=rows, is_held_out=is_held_out(settings), **blanks))
            if stage.cuts:  # a checkpoint ends a group of rows, and a vacuum would merge the groups again
                session.run("SET max_vacuum_tasks = 0; CHECKPOINT")
    session.run(statement("build/forms"))
    if kept:
        session.run("INSERT INTO _luna.forms FROM memory.kept_forms")
    for rows in staged.queries if not settings.counts_only else ():
        forms = f"SELECT doc_id, {FORM}::STRUCT(fields VARCHAR, lines INTEGER[]) AS form FROM ({rows})"
        session.run(f"INSERT INTO _luna.forms SELECT doc_id, form.* FROM ({forms}) WHERE form IS NOT NULL")
    write_habits(session.connection, _habits(habits, staged, accounts, metadata))
    for table in stage.tables:
        session.run(f"DROP TABLE {table}")
    # The inputs' names, which no output may take.
    if settings.counts_only:
        message = literal(f"this needs the documents, {LEFT_OUT}")
        session.run(text := statement("build/left_out", error=f"error({message})"))
        comment(session, "VIEW", "documents", text)
        sources = [account.source for account in accounts if account.kept]
        session.run("CREATE TABLE _luna.sources AS SELECT unnest(?::VARCHAR[]) AS source", [sources])
    else:
        session.run(
            f"CREATE TABLE _luna.sources AS SELECT DISTINCT {staged.file_column} AS source FROM documents ORDER BY 1"
        )
    return hints


def _declarations(staged: Staged, kept: Kept | None, table: str) -> Iterator[str]:
    for name, choice in staged.columns.items():
        default = kept.defaults.get(name) if kept else None
        yield f"{identifier(name)} {choice.kind}{f' DEFAULT ({default})' if default else ''}"
    yield from kept.constraints[table] if kept else ()


def _habits(earlier: Habits, staged: Staged, accounts: list[Account], metadata: Metadata | None) -> Habits:
    used = dict.fromkeys(map(tuple, [*earlier.text_columns, *filter(None, (one.text_columns for one in accounts))]))
    # Where inputs differed, a column that one of them kept beside its text is the last resort.
    texts = sorted(map(list, used), key=lambda names: any(name in staged.columns for name in names))
    spellings = {name.lower(): choice.spelling for name, choice in staged.columns.items() if choice.spelling}
    # Once inputs have spelled a column in two ways, neither settles an ambiguous value.
    for name, before in earlier.spellings.items():
        if "text" not in (before, spellings.get(name, "text")) and before != spellings[name]:
            spellings[name] = "both ways"
    sheets = dict.fromkeys([*earlier.sheets, *([metadata.name] if metadata else [])])
    return Habits(staged.file_column, texts, spellings, list(sheets))


def finish(session: Session, theirs: set[str]) -> list[str]:
    """Publish the views and macros, and return any hints."""
    publish(session, theirs)
    if session.settings.rule.spaced and not session.settings.tokens and session.value(statement("build/unspaced")):
        return [
            "this text seems to have no spaces between words, so phrases became tokens. Build with --unit word or char."
        ]
    return []


def close(session: Session) -> None:
    session.run(f"CHECKPOINT {CATALOG}; USE memory; DETACH {CATALOG}")


def receipt(session: Session, accounts: list[Account], hints: list[str]) -> Receipt:
    [(documents, held_out)] = session.rows("SELECT documents, holdout_documents FROM _luna.settings")
    orders = session.rows("SELECT total, distinct_ngrams FROM _luna.orders ORDER BY ngram_order")
    ngrams = [distinct for _, distinct in orders]
    done = Receipt(session.settings, documents, orders[0][0], ngrams, accounts, held_out, hints=hints)
    if not session.settings.counts_only:
        stored, order = session.relation("FROM documents"), TextOrder(session)
        done.columns = dict(zip(stored.columns[3:], map(str, stored.types[3:]), strict=True))
        spellings = read_habits(session.connection).spellings
        done.spellings = {name: spellings[name.lower()] for name in done.columns if name.lower() in spellings}
        done.hints += map(str, filter(None, map(order.misleading, done.columns)))
    return done
