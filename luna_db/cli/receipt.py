"""Print what a build did, and what became of every row and file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from luna_db.cli.terminal import say
from luna_db.display import plural
from luna_db.recipe import uses

if TYPE_CHECKING:
    from pathlib import Path

    from luna_db.api.training import Trained
    from luna_db.audit.clean import Cleaned
    from luna_db.build.receipt import Receipt
    from luna_db.ingest.documents import Account

# Files that were read alike share one line once there are more than this.
_LISTED = 5


def show_receipt(done: str, receipt: Receipt) -> None:
    show_inputs(receipt.inputs)
    if receipt.removed is not None:
        say(f"Removed {plural(receipt.removed, 'document')}")
    settings = receipt.settings
    say(f"{done} in {receipt.seconds:.1f} s, {(receipt.size or 0) / 1e6:,.1f} MB")
    figures = {"documents": receipt.documents, "tokens": receipt.tokens, "types": receipt.types}
    figures |= {f"{n}-grams": distinct for n, distinct in enumerate(receipt.ngrams, 1)}
    if settings.holdout:
        figures["held out"] = receipt.held_out
    width = len(f"{max(figures.values()):,}")
    for name, figure in figures.items():
        unit = (
            f" ({'as given' if settings.tokens else settings.unit}{', lower case' * settings.lowercase})"
            if name == "tokens"
            else ""
        )
        say(f"  {name:<10} {figure:>{width},}{unit}")
    if settings.pruned:
        say(f"  Above order 1, those seen fewer than {settings.min_count:,} times are counted here, but not kept.")
    if settings.attributes:
        say(f"  attributes {', '.join(settings.attributes)}")
    lists = (settings.tokens, *settings.attributes)
    if columns := {name: kind for name, kind in receipt.columns.items() if name.lower() not in lists}:
        spelled = {name: f" ({how})" for name, how in receipt.spellings.items() if how not in ("text", "decimal-point")}
        kinds = (f"{name} {kind}{spelled.get(name, '')}" for name, kind in columns.items())
        say(f"  {'columns':<10} {', '.join(kinds)}")
    for hint in receipt.hints:
        say(f"hint: {hint}")


def show_cleaned(receipt: Cleaned) -> None:
    if texts := receipt.against:
        say(f"Looked for {plural(texts - receipt.skipped, 'text')}, and skipped {receipt.skipped:,} as too short")
    say(f"Wrote {receipt.path}: {receipt.kept:,} of {plural(receipt.documents, 'document')}")
    for reason, number in receipt.removed.items():
        say(f"  {reason:<10} {number:>{len(f'{receipt.documents:,}')},} removed")
    if receipt.removed_path:
        say(f"Wrote {receipt.removed_path}: {plural(receipt.documents - receipt.kept, 'document')}, with reasons")
    for hint in receipt.hints:
        say(f"hint: {hint}")


def show_trained(database: Path, receipt: Trained) -> None:
    recipe, best, tested = receipt.recipe, receipt.best, receipt.tested
    done = "Interrupted, and stored the best" if receipt.interrupted else "Trained"
    effort = "" if receipt.epochs is None else f"{receipt.epochs:.3g} epoch{'s' * (receipt.epochs != 1)} in "
    say(f"{done} {receipt.name} in {database}: {effort}{receipt.seconds:.0f} s, on {receipt.device}")
    sizes = {"width": f"width {recipe.width}", "layers": plural(recipe.layers, "layer")}
    sizes |= {"context": f"context {recipe.context}", "cbow": "CBOW" if recipe.cbow else "skip-gram"}
    shape = ", ".join([recipe.kind, *(size for name, size in sizes.items() if name in recipe.settings)])
    say(f"  parameters {receipt.parameters:,} ({shape})")
    if recipe.label:
        say(f"  documents  {receipt.documents:,} learnt from, and {receipt.unlabelled:,} left out for having no label")
    elif best:
        when = f"at its best, after {best.epochs:.3g} epochs"
        say(f"  perplexity {best.perplexity:,.1f} on the documents set aside, {when}")
    else:
        say(f"  vectors    {receipt.types:,}, for words seen {plural(recipe.min_count, 'time')} or more")
    if tested:
        which = "of the holdout" if tested.held_out else "that it did not learn from"
        say(f"  accuracy   {tested.accuracy:.1%} on {plural(tested.documents, 'document')} {which}")
        say(f"  baseline   {tested.baseline:.1%}, the share of their commonest label ({tested.commonest[:60]})")
    say(f"  Use it with: {uses(receipt.name, recipe.kind)}")
    for hint in receipt.hints:
        say(f"hint: {hint}")


def show_inputs(accounts: list[Account]) -> None:
    alike: dict[tuple[str, str | None], list[Account]] = {}
    for account in accounts:
        alike.setdefault((account.read_as, account.passed_over), []).append(account)
    for group in alike.values():
        for part in [group] if len(group) > _LISTED else [[account] for account in group]:
            for line in _describe(part):
                say(line)


def _describe(accounts: list[Account]) -> Iterator[str]:
    first = accounts[0]
    name = first.name if len(accounts) == 1 else f"{len(accounts):,} files, {first.name} to {accounts[-1].name}"
    if first.passed_over:
        yield f"Passed over {name}: {first.passed_over}"
        return
    skipped = sum((account.skipped for account in accounts), Counter[str]())
    kept = sum(account.kept for account in accounts)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())
    yield (
        f"Read {name} ({first.read_as}): {kept + skipped.total():,} read, {kept:,} kept, "
        f"{skipped.total():,} skipped{f' ({reasons})' if reasons else ''}"
    )
    if len(accounts) > 1 and (barren := [account.name for account in accounts if not account.kept]):
        yield f"  {plural(len(barren), 'file')} gave no document: {', '.join(barren[:_LISTED])}"
    for old, new in {old: new for account in accounts for old, new in account.renamed.items()}.items():
        yield f"  kept {old} as {new}"
    if again := sum(account.already_there for account in accounts):
        yield f"  {again:,} of those kept {'was' if again == 1 else 'were'} in the corpus already"
    hinted: dict[str, list[str]] = {}
    for account in accounts:
        for hint in dict.fromkeys(account.hints):
            hinted.setdefault(hint, []).append(account.name)
    for hint, names in hinted.items():
        which = f" ({', '.join(names[:_LISTED])}{', …' * (len(names) > _LISTED)})" * (len(names) < len(accounts))
        yield f"  hint: {hint}{which}"
    if replaced := sum(account.replaced_characters for account in accounts):
        yield f"  replaced {plural(replaced, 'bad byte sequence')} with \ufffd"
