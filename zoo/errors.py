"""The exceptions that this package raises."""

TORCH_REQUIRED_MESSAGE = 'requires PyTorch. In the project directory, run: pip install ".[torch]"'


class ZooError(Exception):
    """Base class of every error that this package raises. The message names the cause."""


class UnknownNameError(ZooError):
    """No model, study, recipe or backend has the requested name."""


class DamagedError(ZooError):
    """A stored file is missing, corrupt, or in a format that this release cannot read."""


class InputError(ZooError):
    """An argument or an input file is invalid."""


class MissingDependencyError(ZooError, ModuleNotFoundError):
    """A feature requires a package that is not installed, such as one of the `torch` extra."""
