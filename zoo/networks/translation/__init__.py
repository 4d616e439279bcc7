"""Encoder-decoder networks for sequence-to-sequence translation."""
