"""Read CSV and TSV, so that every line is part of exactly one row or causes an error.

A line is split into cells, of which only well-formed ones are unquoted. If that leaves a quote open,
the standard `csv` module tries it as a row that spans lines; where that fails, the quote was a stray one.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.columns import distinct_names, plain_name, text_places, wanted_names
from luna_db.ingest.documents import Block, Origin, strings
from luna_db.ingest.forms import flat, joined
from luna_db.ingest.header import NO_DELIMITER, Header, find_header, numbered_header
from luna_db.ingest.text import Text

_QUOTED = r'"([^"]*+(?:""[^"]*+)*+)"'
_NAMES = {",": "CSV", "\t": "TSV", NO_DELIMITER: "one column"}


def table_start(text: Text, blocks: Iterator[list[str]], delimiters: str) -> tuple[list[str], Header | None]:
    """Enough of the first lines to find the header by, and that header."""
    csv.field_size_limit(max(csv.field_size_limit(), documents.MAX_DOCUMENT_CHARACTERS))
    start: list[str] = []
    for lines in blocks:
        start += lines
        if len(start) > 100 or sum(map(len, start)) > 10 * documents.BLOCK_CHARACTERS:
            break
    if not text.options.header:
        return start, numbered_header(start, delimiters)
    return start, find_header(start, wanted_names(text.options), delimiters)


def read_delimited(text: Text, delimiters: str, workbook: str | None = None) -> Iterator[Block]:
    """`delimiters` are those to try, likeliest first. If the text stands for a sheet, `workbook` describes that."""
    account, blocks = text.account, text.lines()
    start, header = table_start(text, blocks, delimiters)
    if header is None:
        account.read_as = "empty table"
        return
    places = _text_places(header, start[header.lines :][:50], text)
    others = [place for place in range(len(header.names)) if place not in places]
    names = distinct_names(((place, header.names[place]) for place in others), account.renamed)
    kind = workbook or _NAMES.get(header.delimiter, f"CSV with {header.delimiter}")
    account.as_table(kind, (header.names[place] for place in places))
    origin = Origin.PROGRAM if workbook else Origin.SEMICOLONS if header.delimiter == ";" else Origin.PERSON
    if header.titles:
        account.skipped["above the header"] += header.titles

    parser = _Parser(text, header)
    for rows in parser.rows(chain([start[header.lines :]], blocks)):
        cells = list(zip(*rows, strict=True))
        columns = {
            name: strings([cell or None for cell in cells[place]], account.name)
            for name, place in zip(names, others, strict=True)
            # A spreadsheet pads its rows with nameless, empty cells.
            if header.names[place].strip() or any(cells[place])
        }
        layout = flat(
            header.names, places, {place: name for name, place in zip(names, others, strict=True) if name in columns}
        )
        yield Block(*joined([cells[place] for place in places], layout), columns, dict.fromkeys(columns, origin))


def _text_places(header: Header, below: list[str], text: Text) -> list[int]:
    named = [name for name in header.names if name.strip()]
    if len(named) == 1 and not text.options.text_columns and plain_name(named[0]) not in wanted_names(text.options):
        if text.options.a_list and text.options.header:
            raise LunaError(
                f"{text.file.name} starts with {named[0][:40]}, which may be a phrase or a heading. "
                "If it is a phrase, add --no-header; if not, name it with --text-column."
            )
        words = len(named[0].split())
        like_a_row = words > 2 or (words == 2 and any(0 < len(line.split()) <= 2 for line in below))
        if like_a_row or named[0].rstrip().endswith((".", "!", "?", "。")):
            raise LunaError(
                f"{text.file.name} seems to have no header: it starts with {named[0][:40]!r}. Say so with "
                "--no-header, or confirm the name with --text-column."
            )
        if len(header.names) > 1 and header.names[0].strip():
            return [0]
    try:
        return text_places(header.names, text.options, text.file.name)
    except LunaError as error:
        if any(name.strip().isdigit() or len(name.split()) > 3 for name in named):
            raise LunaError(f"{error} If that first row is data, add --no-header.") from None
        raise


class _Parser:
    def __init__(self, text: Text, header: Header) -> None:
        self._text = text
        self._header = header
        self._width = len(header.names)
        self._line = header.lines
        self._recent: deque[list[str]] = deque(maxlen=50)
        space, delimiter = " *" * header.padded, re.escape(header.delimiter)
        self._cell = re.compile(f"{delimiter}{space}(?: *{_QUOTED} *(?={delimiter}|$)|([^{delimiter}]*))")
        self._literal_tabs = header.delimiter == "\t" and not text.options.multiline_cells and self._is_rectangular()
        self._single_lines = self._literal_tabs or text.options.multiline_cells is False

    def _is_rectangular(self) -> bool:
        """Whether every line has the header's number of tabs, so that no cell can span lines."""
        lines = chain.from_iterable(self._text.lines())
        tabs = self._width - 1
        return all(
            line.count("\t") == tabs or not line.strip() for number, line in enumerate(lines) if number >= self._line
        )

    def rows(self, blocks: Iterable[list[str]]) -> Iterator[list[list[str]]]:
        # The text from the start of a row whose quoted cell is still open.
        pending: list[str] = []
        size = retry_at = quotes = 0
        for block in chain(blocks, [None]):
            lines = block or []
            if pending:
                pending += ["\n".join(lines)] if lines else []
                size, quotes = size + len(pending[-1]), quotes + ('"' in pending[-1])
                if size > documents.MAX_DOCUMENT_CHARACTERS + 2 * documents.BLOCK_CHARACTERS:
                    raise documents.too_large(self._text.file.name)
                # It is parsed again only when it may have closed, and has doubled since the last try.
                if block is not None and (size < retry_at or not quotes):
                    continue
                lines = "\n".join(pending).split("\n")
            rows, used = self._parse(lines, more=block is not None)
            self._line += used
            pending = ["\n".join(lines[used:])] if used < len(lines) else []
            size = sum(map(len, pending))
            retry_at, quotes = 2 * size, 0
            if rows:
                yield rows

    def _parse(self, lines: list[str], *, more: bool) -> tuple[list[list[str]], int]:
        """The whole rows in `lines`, and how many lines they take."""
        rows: list[list[str]] = []
        header, at = self._header, 0
        while at < len(lines):
            line, taken = lines[at], 1
            if '"' not in line and not header.padded:
                cells = line.split(header.delimiter)
            else:
                cells, well_formed = self._split(line)
                if not (well_formed or self._single_lines):
                    if (parsed := self._strictly(lines, at, more=more)) is None:
                        break
                    cells, taken = parsed
            if len(cells) != self._width or cells == header.names:
                cells = self._fit(cells, at)
            if cells:
                rows.append(cells)
                self._recent.append(cells)
            at += taken
        return rows, at

    def _strictly(self, lines: list[str], at: int, *, more: bool) -> tuple[list[str], int] | None:
        """One row and its number of lines, or None if it runs past `lines`."""
        reader = csv.reader(
            (lines[number] + "\n" for number in range(at, len(lines))),
            delimiter=self._header.delimiter,
            skipinitialspace=self._header.padded,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            if "field limit" in str(error):
                raise documents.too_large(self._text.file.name) from None
            if "end of data" in str(error) and more:
                return None
            if re.search(r'\\"(?!$|[,;\t])', lines[at]):
                raise LunaError(
                    f'{self._text.file.name}, line {self._line + at + 1}, escapes a quote as \\", where CSV doubles '
                    "it. Save the file with doubled quotes, or as JSON Lines or Parquet."
                ) from None
            return self._split(lines[at])[0], 1
        if reader.line_num > 1 and len(cells) != self._width and len(self._split(lines[at])[0]) == self._width:
            return self._split(lines[at])[0], 1
        if reader.line_num > 1 and self._text.options.multiline_cells is None:
            self._check_one_row(lines[at : at + reader.line_num], at)
        return cells, reader.line_num

    def _split(self, line: str) -> tuple[list[str], bool]:
        """A line's cells, and whether every quote that opens a cell also closes it."""
        if self._literal_tabs:
            return [_unquoted(cell) if cell[:1] == '"' else cell for cell in line.split("\t")], True
        cells, well_formed = [], True
        for quoted, bare in self._cell.findall(self._header.delimiter + line):
            cells.append(bare or quoted.replace('""', '"'))
            well_formed = well_formed and bare[:1] != '"'
        return cells, well_formed

    def _check_one_row(self, lines: list[str], at: int) -> None:
        """Two stray quotes look just like a cell that spans lines. Refuse if each line is also a likely row."""
        rows = [self._split(line)[0] for line in lines if line.strip()]
        if self._width == 1 or any(len(row) != self._width for row in rows):
            return
        if any(self._fits_column(place, cells) for place, cells in enumerate(zip(*rows, strict=True))):
            first = self._line + at + 1
            raise LunaError(
                f"{self._text.file.name}, line {first} to line {first + len(lines) - 1}, is either one cell that spans "
                "lines or rows with stray quotes. Say which with --multiline-cells or --no-multiline-cells."
            )

    def _fits_column(self, place: int, cells: tuple[str, ...]) -> bool:
        """Whether cells look like a column's ids or labels, and not like the first words of a text's lines."""
        if not all(re.fullmatch(r"[\w./:@+-]*\w", cell) for cell in cells):
            return False
        numbered = all(re.search(r"\d", cell) for cell in cells)
        return numbered or len(cells) > 3 or len(set(cells)) == 1 or set(cells) <= {row[place] for row in self._recent}

    def _fit(self, cells: list[str], at: int) -> list[str]:
        """Deal with a row that is not an ordinary one: count it as skipped, trim it, or refuse it."""
        skipped = self._text.account.skipped
        if not any(map(str.strip, cells)):
            skipped["empty"] += 1
            return []
        if cells == self._header.names and self._width > 1:
            skipped["repeating the header"] += 1
            return []
        if len(cells) >= self._width and not any(map(str.strip, cells[self._width :])):
            return cells[: self._width]
        if len(cells) < self._width and not any(map(str.strip, self._header.names[len(cells) :])):
            return cells + [""] * (self._width - len(cells))
        raise LunaError(
            f"{self._text.file.name}, line {self._line + at + 1}, has {len(cells)} "
            f"{'cell' if len(cells) == 1 else 'cells'} where the header has {self._width}. Put double quotes around "
            "a cell that holds the delimiter or a line break, and give every row all its cells."
        )


def _unquoted(cell: str) -> str:
    match = re.fullmatch(_QUOTED, cell)
    return match[1].replace('""', '"') if match else cell
