"""The explorer: `Corpus` in a browser. `server` guards and routes, `workers` sets limits, and `pages` asks."""
