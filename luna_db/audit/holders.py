"""Say which documents hold a text's runs. Arrays in, arrays out.

`ours` are runs of some texts. `theirs` are the same runs in the corpus, with a document's number as each one's place.
"""

from collections.abc import Iterator

import numpy as np

from luna_db.arrays import Ints, Runs, batches, distinct, halves, paired, ranges, running_totals
from luna_db.audit.shared_runs import Named


def count_holders(ours: Named, theirs: Named, owners: Ints, most: int) -> Ints:
    """For each text, how many documents hold any of its runs. About `most` pairs are held at a time."""
    # The runs of one passage have the same documents, so each list of those is kept once.
    names, documents = halves(distinct(paired(theirs.names, theirs.places)))
    firsts = np.flatnonzero(np.diff(names, prepend=-1))
    lists, numbers = Runs(documents, np.append(firsts, len(names))).distinct()
    texts, which = halves(distinct(paired(owners[ours.places], numbers[names[firsts].searchsorted(ours.names)])))
    # A text's longest list counts whole, so a template that every text and document shares costs no pairs.
    order = np.lexsort((-lists.lengths[which], texts))
    texts, which = texts[order], which[order]
    leads, longest, counts = np.diff(texts, prepend=-1) > 0, *np.zeros((2, owners[-1] + 1), np.int64)
    longest[texts[leads]], counts[texts[leads]] = which[leads], lists.lengths[which[leads]]
    members = paired(np.arange(len(lists)).repeat(lists.lengths), lists.ids)
    texts, which = texts[~leads], which[~leads]
    for part in batches(lists.lengths[which], most, together=texts):
        others = lists.take(which[part])
        text, document = halves(distinct(paired(texts[part].repeat(others.lengths), others.ids)))
        asked = paired(longest[text], document)
        counts += np.bincount(text[members.take(members.searchsorted(asked), mode="clip") != asked], None, len(counts))
    return np.asarray(counts)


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
