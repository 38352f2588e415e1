"""The one exception that users are meant to read."""


class RffiError(Exception):
    """Bad input or a failed run. The message names the file, the place and the cause."""
