"""The explorer's pages, through a real server. No question is asked twice, so none comes from its cache."""

import html
import random
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from urllib.parse import urlencode

from bench import Bench
from timing import LUNA, process, race

from luna_db import Corpus

READERS, PAUSE, SECONDS = 30, 2, 30
PAGES = {
    "search, one word": lambda a, _, __: ("search", {"q": a}),
    "search, two words": lambda a, b, _: ("search", {"q": f"{a}, {b}"}),
    "search, CQL": lambda a, _, __: ("search", {"q": f'"the" []{{0,2}} "{a}"'}),
    "document": lambda a, _, number: ("document", {"id": number, "q": a}),
    "next": lambda a, _, __: ("next", {"text": f"the {a}"}),
    "next, smoothed": lambda a, _, __: ("next", {"text": f"the {a}", "model": "kneser-ney"}),
    "score": lambda a, b, _: ("score", {"text": f"It was the {a} of the {b}, he said."}),
    "sql": lambda a, _, __: ("sql", {"q": f"FROM bigrams WHERE w1 = '{a}' ORDER BY count DESC LIMIT 10"}),
    "similar words": lambda a, _, __: ("words", {"view": "similar", "word": a}),
}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def _visit(address: str, page: str, state: dict[str, object]) -> tuple[float, float]:
    """The seconds until the page has come, and until the cards that it fetches have too."""
    started = time.perf_counter()
    texts = [_DIRECT.open(f"{address}{page}?{urlencode(state)}").read().decode()]
    first = time.perf_counter() - started
    for link in re.findall(r'data-source="\./(.*?)"', texts[0]):
        texts.append(_DIRECT.open(address + html.unescape(link)).read().decode())
    assert not any('class="error"' in text for text in texts), (page, state)
    return first, time.perf_counter() - started


def explorer(bench: Bench) -> None:
    """Each page beside start-up, for words seen 100 to 10,000 times; then 30 readers at once."""
    with Corpus.open(database := bench.database("word")) as corpus:
        query = "SELECT token FROM vocabulary WHERE count BETWEEN 100 AND 10000 AND token SIMILAR TO '[a-z]+'"
        words = cycle(token for (token,) in corpus.sql(f"{query} ORDER BY md5(token)").fetchall())
    chance = random.Random(0)
    rival = {"start-up": partial(process, sys.executable, "-c", "import duckdb, numpy, typer")}
    start_up = race(rival, 9)["start-up"].median

    def fresh(name: str) -> tuple[str, dict[str, object]]:
        return PAGES[name](next(words), next(words), chance.randint(1, 100_000))

    command = [*LUNA, "serve", database, "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            visit = partial(_visit, server.stdout.readline().strip())
            for name in PAGES:
                first, whole = zip(*(visit(*fresh(name)) for _ in range(7)), strict=True)
                print(f"  {name}: at first {first[0]:.3f} s; with every card {statistics.median(whole):.3f} s")
                bench.at_most(f"{name}, times start-up", statistics.median(first) / start_up, 1)

            def reader(offset: float, questions: list[tuple[str, dict[str, object]]]) -> list[tuple[float, float]]:
                waits, begun = [], time.perf_counter() + offset
                for turn, question in enumerate(questions):
                    time.sleep(max(begun + turn * PAUSE - time.perf_counter(), 0))
                    waits.append(visit(*question))
                return waits

            offsets = [chance.uniform(0, PAUSE) for _ in range(READERS)]
            plans = [[fresh(chance.choice(list(PAGES))) for _ in range(SECONDS // PAUSE)] for _ in offsets]
            with ThreadPoolExecutor(READERS) as pool:
                waits = [wait for some in pool.map(reader, offsets, plans) for wait in some]
            first, whole = (statistics.quantiles(column, n=20)[-1] for column in zip(*waits, strict=True))
            print(f"  {READERS} readers: 95% of pages in {first:.2f} s, and with every card in {whole:.2f} s")
            bench.at_most(f"{READERS} readers, 95% within, times start-up", first / start_up, 5)
        finally:
            server.terminate()
