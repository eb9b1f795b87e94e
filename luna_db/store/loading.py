"""Decide when to stop querying row by row and load a whole table.

Load once the queries have cost as much as loading would. No job then takes more than about twice its best time.
"""

from dataclasses import dataclass


@dataclass
class LoadWhenCheaper:
    # What one query costs, as the number of rows that could be loaded in that time.
    rows_per_query: int
    queries: int = 0

    def should_load(self, rows: int, queries: int = 1) -> bool:
        self.queries += queries
        return self.queries * self.rows_per_query >= rows
