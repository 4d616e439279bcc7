"""Stored formats: the card schema, checksummed model directories and atomic writes."""
