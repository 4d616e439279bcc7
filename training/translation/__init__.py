"""Sequence-to-sequence translation from English to French."""
