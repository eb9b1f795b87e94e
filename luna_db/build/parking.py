"""Keep arrays on disk between two steps of a build."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints


@dataclass(frozen=True)
class Parked:
    folder: Path
    name: str
    # Each array's type and shape. np.load would parse them with `ast`, which in Python 3.11 can fail across threads.
    _forms: dict[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict, init=False)

    def park(self, **arrays: Ints) -> None:
        for name, values in arrays.items():
            array = np.ascontiguousarray(values)
            self._forms[name] = array.dtype.str, array.shape
            # Written by numpy itself, a full disk would be an error that does not say so.
            self._file(name).write_bytes(array.ravel().data)

    def read(self, name: str) -> Ints:
        kind, shape = self._forms[name]
        return np.fromfile(self._file(name), kind).reshape(shape)

    def take(self, name: str) -> Ints:
        """Read it for the last time."""
        array = self.read(name)
        self._file(name).unlink()
        return array

    def _file(self, name: str) -> Path:
        return self.folder / f"{self.name}.{name}.array"
