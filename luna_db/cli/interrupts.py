"""Make Ctrl-C and `kill` stop a query at once.

Python runs a signal's handler only when the main thread comes back from DuckDB, which can take the whole
query. The signal also writes to a socket, though, and a thread that waits there can interrupt the query.
"""

import signal
import socket
import threading
from contextlib import suppress

from luna_db.store.session import CONNECTIONS


def watch_for_interrupts() -> None:
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def watch() -> None:
        while reader.recv(1):
            for reference in CONNECTIONS.valuerefs():
                if (connection := reference()) is not None:
                    with suppress(Exception):  # it may have been closed
                        connection.interrupt()

    threading.Thread(target=watch, daemon=True).start()
