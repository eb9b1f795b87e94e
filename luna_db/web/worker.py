"""A process that answers one request at a time: a line of JSON in, and a line and a body out."""

import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from luna_db.errors import LunaError
from luna_db.web.rendering import failure
from luna_db.web.site import Site


def main(path: str, options: str) -> None:
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    site = Site(Path(path), json.loads(options))
    with suppress(LunaError):  # a page will say what is wrong
        site.warm_up()
    out.write(b"\n")
    out.flush()
    for line in sys.stdin.buffer:
        page, query = json.loads(line)
        try:
            reply = site.reply(page, query)
        except Exception:
            traceback.print_exc()
            reply = failure(
                500, "The explorer has a fault here. Its terminal has the details; please report them.", query
            )
        out.write(json.dumps([reply.status, reply.headers, len(reply.body)]).encode() + b"\n" + reply.body)
        out.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main(*sys.argv[1:])
