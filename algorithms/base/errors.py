"""The exceptions that callers are expected to handle."""


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where there is one, the remedy."""


class Unlearnable(InputError):
    """These rows cannot give a rule. In a fold of a tiny sample that is no fault of the user's."""


class Diverged(InputError):
    """The step size was too large. The fit's traces stay in its monitor's journal, and show how."""


class Cancelled(Exception):
    """Raised inside long work once its monitor has been cancelled."""
