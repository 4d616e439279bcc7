"""Trains the models and exports them to a zoo directory. Run `python -m training --help`."""
