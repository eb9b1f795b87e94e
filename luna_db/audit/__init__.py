"""What a training set shares with other text."""
