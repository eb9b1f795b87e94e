"""Keep arrays on disk between two steps of a build."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints


@dataclass(frozen=True)
class Parked:
    folder: Path
    name: str

    def park(self, **arrays: Ints) -> None:
        for name, array in arrays.items():
            # Written by numpy itself, a full disk would be an error that does not say so.
            np.save(saved := io.BytesIO(), array)
            self._file(name).write_bytes(saved.getbuffer())

    def read(self, name: str, *, again: bool = False) -> Ints:
        array: Ints = np.load(self._file(name))
        if not again:
            self._file(name).unlink()
        return array

    def _file(self, name: str) -> Path:
        return self.folder / f"{self.name}.{name}.npy"
