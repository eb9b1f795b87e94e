"""Give a file its public face: the views, the macros, and a comment on each name."""

import re
from collections.abc import Iterator

from luna_db.settings import Settings
from luna_db.store import macros
from luna_db.store.session import Session
from luna_db.store.statements import header, id_columns, identifier, literal, numbered, statement

_ALIASES = {1: "unigrams", 2: "bigrams", 3: "trigrams"}


def views(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each public view's name and statement."""
    yield "tokens", _tokens(settings)
    for name in ("vocabulary", "document_terms", "models", "word_vectors"):
        yield name, statement(f"views/{name}")
    for n in settings.orders:
        places = range(1, n + 1)
        for name in filter(None, (f"ngrams_{n}", _ALIASES.get(n))):
            joins = numbered("JOIN _luna.types AS t# ON t#.id = counts.w#", places, "\n")
            yield (
                name,
                statement("views/ngrams", name=name, n=n, tokens=numbered("t#.token AS w#", places), joins=joins),
            )
        if n > 1:
            yield (
                f"transitions_{n}",
                statement(
                    "views/transitions",
                    n=n,
                    shorter=n - 1,
                    context=numbered("t#.token AS w#", places[:-1]),
                    context_ids=id_columns(n - 1),
                    joins=numbered("JOIN _luna.labels AS t# ON t#.id = counts.w#", places, "\n"),
                ),
            )


def _tokens(settings: Settings) -> str:
    columns, joins = "", ""
    for number, name in enumerate(settings.attributes):
        positions, types = (identifier(f"{table}_{name}") for table in ("positions", "types"))
        columns += f", t{number}.token AS {identifier(name)}"
        joins += f"\nJOIN _luna.{positions} AS p{number} ON p{number}.rowid = positions.rowid"
        joins += f"\nJOIN _luna.{types} AS t{number} ON t{number}.id = p{number}.id"
    return statement("views/tokens", attributes=columns, joins=joins)


def publish(session: Session, theirs: set[str]) -> None:
    """`theirs` names the views and macros that the user has redefined. Those are left as they are, as is any table."""
    settings = session.settings
    session.run("BEGIN")
    session.run(statement("build/models"))
    session.run(statement("views/labels"))
    session.run(statement("views/cells", every_order=_every_order(settings)))
    comments = {}
    in_main = "database_name = current_database() AND schema_name = 'main'"
    taken = theirs | {
        name.lower() for (name,) in session.rows(f"SELECT table_name FROM duckdb_tables() WHERE {in_main}")
    }
    for name, text in views(settings):
        if name not in taken:
            session.run(text)
            comment(session, "VIEW", name, text)
            comments[name] = header(text)[0]
    # In memory there is no other client to store them for.
    if session.value("SELECT path FROM duckdb_databases() WHERE database_name = current_database()"):
        comments |= macros.store(session.connection, settings, but=theirs)
    session.run(statement("build/published"), {"names": list(comments), "comments": list(comments.values())})
    session.run("COMMIT")


def _every_order(settings: Settings) -> str:
    def cells(n: int) -> str:
        context = ", ".join(f"{f'w{place}' if place < n else -2} AS c{place}" for place in settings.orders)
        return f"SELECT {n} AS n, {context}, w{n} AS id, count FROM _luna.counts_{n}"

    return "\nUNION ALL ".join(map(cells, settings.orders))


def comment(session: Session, kind: str, name: str, text: str) -> None:
    """Copy a SQL file's opening comment to the table or view that it makes, and to its columns."""
    summary, meanings = header(text)
    statements = [f"COMMENT ON {kind} {name} IS {literal(summary)}"]
    for column, *_ in session.run(f"FROM {name} LIMIT 0").description:
        place = re.fullmatch(r"w(\d+)", column) if "w#" in meanings else None
        meaning = meanings["w#"].replace("#", place[1]) if place else meanings.get(column) or meanings["others"]
        statements.append(f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(meaning)}")
    session.connection.execute(";".join(statements))
