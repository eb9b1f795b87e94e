"""The package's version. The file format has its own, in `store.format`."""

VERSION = "0.1.0"
