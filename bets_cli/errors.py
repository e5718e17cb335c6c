"""The errors that users see as a message, without a traceback."""


class BetsError(Exception):
    """Something went wrong that the message explains in full."""

    exit_status = 1


class InputError(BetsError, ValueError):
    """The user's input or options are wrong. The message names the file, the place and the remedy."""

    exit_status = 2
