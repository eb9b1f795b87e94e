"""Say which documents hold a text's runs. Arrays in, arrays out.

`ours` are runs of some texts. `theirs` are the same runs in the corpus, with a document's number as each one's place.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from luna_db.arrays import Ints, Runs, batches, distinct, halves, paired, ranges, running_totals
from luna_db.audit.shared_runs import Named


def count_holders(ours: Named, theirs: Named, owners: Ints) -> Ints:
    """For each text, how many documents hold any of its runs."""
    # The runs of one passage have the same documents, so each list of those is kept once.
    names, documents = halves(distinct(paired(theirs.names, theirs.places)))
    firsts, holding = np.flatnonzero(np.diff(names, prepend=-1)), distinct(documents)
    lists, numbers = Runs(documents, np.append(firsts, len(names))).distinct()
    list_of = np.zeros(names[-1] + 1, np.int64)
    list_of[names[firsts]] = numbers
    texts, which = halves(distinct(paired(owners[ours.places], list_of[ours.names])))
    opens, counts = np.flatnonzero(np.diff(texts, prepend=-1)), np.zeros(owners[-1] + 1, np.int64)
    # A text's lists are merged as bits, 64 documents at a time, which spares a pair for each text and document.
    documents, members = halves(
        np.sort(paired(holding.searchsorted(lists.ids), np.arange(len(lists)).repeat(lists.lengths)))
    )
    for start, stop in pairwise(documents.searchsorted(range(0, len(holding) + 64, 64))):
        bits = np.zeros(len(lists), np.uint64)
        np.add.at(bits, members[start:stop], np.uint64(1) << (documents[start:stop] % 64).astype(np.uint64))
        counts[texts[opens]] += np.bitwise_count(np.bitwise_or.reduceat(bits.take(which), opens))
    return counts


def pairs(ours: Named, theirs: Named, owners: Ints, length: int, most: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Some texts, a document that holds a run of each, and how many of the text's tokens that document covers."""
    documents, names = halves(distinct(paired(theirs.places, theirs.names)))
    by_name, times = ours.places[ours.names.argsort()], np.bincount(ours.names)
    starts = running_totals(times)
    for part in batches(times[names], most, together=documents):
        sizes = times[names[part]]
        document, place = halves(
            np.sort(paired(documents[part].repeat(sizes), by_name[ranges(starts[names[part]], sizes)]))
        )
        opens = np.diff(paired(document, owners[place]), prepend=-1) > 0
        fresh = np.where(opens, length, np.diff(place, prepend=0).clip(max=length))
        yield owners[place[opens]], document[opens], np.add.reduceat(fresh, np.flatnonzero(opens))
