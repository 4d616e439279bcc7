"""Presentation mode: slide decks, presenter controls and the preflight check."""
