"""Where a build's tables go. A file never shrinks, so what it will not keep goes to a scratch file instead."""

from pathlib import Path

from luna_db.settings import Settings
from luna_db.store.session import Session

SCRATCH = "_luna_scratch"


def places(settings: Settings) -> dict[str, str]:
    """The schemas, as blanks: `text` goes before the name of the positions, and `whole` before the unpruned counts."""
    return {
        "text": f"{SCRATCH}." if settings.counts_only else "_luna.",
        "whole": f"{SCRATCH}." if settings.pruned else "_luna.",
    }


def is_held_out(settings: Settings) -> str:
    """A test of a document. It depends on the text alone, so copies stay together."""
    return f"(('0x' || md5(text)[:8])::UINTEGER < {settings.holdout * 2**32}::DOUBLE)" if settings.holdout else "false"


def prepare(session: Session, folder: Path) -> None:
    session.run("CREATE SCHEMA IF NOT EXISTS _luna")
    if session.settings.counts_only or session.settings.pruned:
        options = "TYPE duckdb, RECOVERY_MODE no_wal_writes"
        session.run(f"ATTACH ? AS {SCRATCH} ({options})", [str(folder / "scratch.duckdb")])


def release(session: Session, folder: Path) -> None:
    session.run(f"DETACH DATABASE IF EXISTS {SCRATCH}")
    (folder / "scratch.duckdb").unlink(missing_ok=True)
