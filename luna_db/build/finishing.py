"""The steps that a build on one machine shares with one on Spark: the texts, the public names and the receipt."""

import pyarrow as pa

from luna_db.build.publish import comment, publish
from luna_db.build.receipt import Receipt
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account
from luna_db.ingest.stage import Stage
from luna_db.settings import LEFT_OUT
from luna_db.store.session import Session
from luna_db.store.statements import identifier, literal, statement


def require_documents(documents: int) -> int:
    if not documents:
        raise LunaError(
            "--holdout set every document aside, and left none to count. Give more text or a smaller share."
        )
    return documents


def stage_texts(stage: Stage, tables: list[pa.Table], session: Session) -> None:
    if session.settings.text_tables == ["holdout"]:
        held_out = "SELECT _luna_held_out(text) FROM _luna_texts"
        tables = [table.filter(session.arrow(held_out, _luna_texts=table.select(["text"]))[0]) for table in tables]
    if session.settings.text_tables:
        stage.add(session, tables)


def write_texts(stage: Stage, accounts: list[Account], session: Session) -> None:
    settings = session.settings
    if settings.text_tables:
        staged, types = stage.union(session)
        other_columns = "".join(f", {identifier(name)} {kind}" for name, kind in types.items())
        for table in settings.text_tables:
            text = statement(f"build/{table}", other_columns=other_columns, staged=staged)
            session.run(text)
            comment(session, "TABLE", table, text)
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
        session.run("CREATE TABLE _luna.sources AS SELECT DISTINCT source FROM documents ORDER BY source")


def finish(session: Session, theirs: set[str]) -> list[str]:
    """Publish the views and macros, and return any hints."""
    publish(session, theirs)
    if session.settings.spaced and session.value(statement("build/unspaced")):
        return ["this text seems to have no spaces between words, so phrases became tokens. Build with --unit char."]
    return []


def receipt(session: Session, accounts: list[Account], hints: list[str]) -> Receipt:
    [(documents, held_out)] = session.rows("SELECT documents, holdout_documents FROM _luna.settings")
    orders = session.rows("SELECT total, distinct_ngrams FROM _luna.orders ORDER BY ngram_order")
    ngrams = [distinct for _, distinct in orders]
    return Receipt(session.settings, documents, orders[0][0], ngrams, accounts, held_out, hints=hints)
