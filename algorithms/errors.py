"""The two exceptions that callers are expected to handle."""


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where there is one, the remedy."""


class Cancelled(Exception):
    """Raised inside long work once its monitor has been cancelled."""
