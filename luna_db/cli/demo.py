"""A one-screen tour of the bundled stories."""

import shlex
import shutil
import textwrap
from pathlib import Path
from typing import Annotated, Any

from duckdb import DuckDBPyRelation
from typer import Argument

from luna_db import bundle
from luna_db.cli import table
from luna_db.cli.options import END
from luna_db.corpus import Corpus
from luna_db.display import inert
from luna_db.errors import LunaError
from luna_db.settings import Settings

_QUERY = "FROM bigrams WHERE w1 = 'Once' AND w2 = 'upon'"
_DOCUMENTS = "SELECT text FROM documents ORDER BY doc_id LIMIT 1000"


def demo(
    db: Annotated[Path, Argument(metavar="DB", help="Where to keep the database.")] = Path("luna-demo.duckdb"),
) -> None:
    """Build the bundled sample and tour it.

    Example: luna demo
    """
    with Corpus.build(None, bundle.SAMPLE, unit="byte", order=3) as in_bytes, _stories(db, in_bytes) as words:
        name = inert(shlex.quote(str(db)))
        documents, tokens, *_ = words.info().fetchall()[0]
        print(f"{name} holds {documents} model-written children's stories, {tokens:,} tokens.")
        _table(f"Luna or Lily?  luna count {name} Luna Lily", words.count(["Luna", "Lily"]))
        _table(f'What follows "Once"?  luna next {name} Once', words.next("Once", top=2))
        _text("Byte babble, from a build with --unit byte", _first(in_bytes, seed=7, length=70)[0])
        _text(f"Word babble:  luna sample {name} --seed 3 --length 18", _first(words, seed=3, length=18)[0])
        text, _, cycle = _first(in_bytes, prompt="Once", order=3, greedy=True, length=40)
        _text("Greedy decoding takes the largest cell each time, and loops", f'{text}…  (cycle: "{cycle}")')
        sparsity = words.sparsity().filter("ngram_order IN (2, 5)").project("ngram_order, seen_share, singleton_share")
        _table(f"Longer n-grams are nearly all unseen:  luna sparsity {name}", sparsity)
        scores = words.score(["The cat sat down.", "The down sat cat."]).project("text, log10_probability, perplexity")
        _table(f"Which is likelier?  luna score {name} TEXT TEXT", scores)
        _table(f"It is all SQL:  {_QUERY}", words.sql(_QUERY))
        print(f"\nNow click through it in your browser:  luna serve {name}")


def _stories(db: Path, sample: Corpus) -> Corpus:
    """Build the database, or reuse the one from an earlier run. Nothing is ever replaced."""
    texts = sample.sql(_DOCUMENTS).fetchall()
    if not db.exists():
        return Corpus.from_texts([text for (text,) in texts], path=db)
    try:
        corpus = Corpus.open(db)
    except LunaError as error:
        raise LunaError(f"{error} For the demo, choose another name: luna demo OTHER.duckdb") from error
    if corpus.settings.with_index(None) == Settings().with_index(None) and corpus.sql(_DOCUMENTS).fetchall() == texts:
        return corpus
    corpus.close()
    raise LunaError(f"{db} holds a corpus of your own, and was left alone. Choose another name: luna demo OTHER.duckdb")


def _first(corpus: Corpus, **options: Any) -> tuple[Any, ...]:
    return corpus.sample(**options).fetchall()[0]


def _table(title: str, answer: DuckDBPyRelation) -> None:
    header, _, *rows = table.lines(answer.columns, answer.fetchall(), None, END)
    print("", title, *(f"  {line}" for line in (header, *rows)), sep="\n")


def _text(title: str, text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print("", title, textwrap.fill(inert(text), width, initial_indent="  ", subsequent_indent="  "), sep="\n")
