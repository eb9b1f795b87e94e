"""Files in, documents out; documents in, token ids out. Nothing here writes to a corpus."""
