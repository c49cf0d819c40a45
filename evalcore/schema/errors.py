"""The errors that evalcore raises. Each message is written for the person who will read it."""


class EvalcoreError(Exception):
    """A failure that leaves the result incomplete."""

    exit_code = 3


class UsageError(EvalcoreError):
    """The plan, dataset or command is wrong, and no row was run."""

    exit_code = 2


class NotFoundError(UsageError):
    """Nothing stored goes by that name."""


class StoreError(EvalcoreError):
    """The database or the home folder could not be read or written."""
