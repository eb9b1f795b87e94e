"""Choose which of a workbook's sheets hold documents. Each arrives as CSV, and is read as one."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest.columns import distinct_names, plain_name, wanted_names
from luna_db.ingest.delimited import read_delimited, table_start
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.files import File
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.prose.found import Sheet
from luna_db.ingest.text import Text


def read_sheets(file: File, sheets: list[Sheet], options: ReadOptions) -> Iterator[tuple[Account, Iterable[Block]]]:
    """Those whose header names the text are read. If none does, there must be only one."""
    options = replace(options, encoding="utf-8", multiline_cells=True)
    texts = {sheet: Text(File(sheet.path, file.name), options, Account(file.name)) for sheet in sheets}
    shown = [sheet for sheet in sheets if not sheet.hidden]
    chosen = [sheet for sheet in shown if _names_the_text(texts[sheet])]
    if not chosen and len(shown) > 1 and not options.a_sheet:
        raise LunaError(
            f"{file.name} has the sheets {', '.join(sheet.name for sheet in shown)}, and none has "
            f"{' and '.join(options.text_columns) or 'a text column'}. Name the column with --text-column."
        )
    chosen = chosen or shown[:1]
    if not sheets:
        yield Account(file.name, "empty table"), ()
    for sheet, text in texts.items():
        if sheet not in chosen:
            why = "is hidden" if sheet.hidden else "has no such table"
            yield Account(file.name, passed_over=f"its sheet {sheet.name}, which {why}"), ()
            continue
        blocks = read_delimited(text, ",", f"workbook, sheet {sheet.name}" if len(sheets) > 1 else "workbook")
        yield text.account, (_with_sheet(block, sheet.name) for block in blocks) if len(chosen) > 1 else blocks


def _names_the_text(text: Text) -> bool:
    with closing(text.lines()) as blocks:
        _, header = table_start(text, blocks, ",")
    return header is not None and bool(wanted_names(text.options) & set(map(plain_name, header.names)))


def _with_sheet(block: Block, sheet: str) -> Block:
    name = distinct_names(enumerate([*block.columns, "sheet"]), {})[-1]
    return replace(block, columns=block.columns | {name: pa.repeat(sheet, len(block.texts))})
