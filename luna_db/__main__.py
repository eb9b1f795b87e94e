"""`python -m luna_db` is the `luna` command."""

from luna_db.cli import main

main()
