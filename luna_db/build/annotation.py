"""A corpus whose inputs give its tokens, and attributes of them such as lemmas. Both stay in `documents`, as lists."""

from dataclasses import replace
from pathlib import Path

from luna_db.ingest.annotated import TOKENS
from luna_db.ingest.reader import Reader
from luna_db.rule import SPACE, Rule
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.store.statements import identifier, statement


def settled(settings: Settings, reader: Reader, folder: Path) -> Settings:
    """If the unit is open, and the first input brings its own tokens as CoNLL-U does, those are the corpus's."""
    first = reader.peek(folder) if reader.options.keeps_tokens else None
    if first and first.attributes is not None:
        attributes = () if settings.counts_only else settings.attributes or tuple(first.attributes)
        rule = replace(Rule.of("whitespace"), capitals=settings.rule.capitals)
        settings = replace(
            settings, unit="whitespace", rule=rule, tokens=settings.tokens or TOKENS, attributes=attributes
        )
    settings.require_tokens()
    reader.expect(settings)
    return settings


def write_attributes(session: Session) -> None:
    for name in session.settings.attributes:
        names = {
            "tokens": session.settings.tokens,
            "attribute": name,
            "types": f"types_{name}",
            "positions": f"positions_{name}",
        }
        session.run(
            statement("build/attribute", space=SPACE, **{key: identifier(str(one)) for key, one in names.items()})
        )
