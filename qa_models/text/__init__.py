"""Tokens with character offsets, and their word vectors."""
