"""How a byte is spelled as a token."""

BYTES = {chr(byte): byte for byte in range(128)} | {f"\\x{byte:X}": byte for byte in range(128, 256)}
