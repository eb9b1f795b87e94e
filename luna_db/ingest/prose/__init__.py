"""Readers of documents and workbooks. Those that call a library run in a process of their own: see `isolation`.

A reader yields what it finds, and a `LunaError` from it continues a sentence that starts with the file's name.
Nothing here follows a link or loads what a file refers to.
"""
