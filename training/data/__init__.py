"""Dataset loaders: the public datasets, which download on first use, and users' custom data."""
