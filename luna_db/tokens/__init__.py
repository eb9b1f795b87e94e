"""Text to tokens and their places in it, and back; tokens to ids, and back."""
