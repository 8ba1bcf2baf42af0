"""What evofs raises and warns."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the cause and the fix."""


class EvofsWarning(UserWarning):
    """Something about a result that its reader should know."""


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among ``choices``, listing all of them or the near ones."""
    known = [str(choice) for choice in choices]
    if len(known) <= 12:
        return InputError(f"There is no {kind} {name!r}. Choose from {', '.join(map(repr, known))}.")
    folded = {choice.casefold(): choice for choice in known}
    near = [folded[match] for match in difflib.get_close_matches(str(name).casefold(), folded, n=5)]
    hint = "The nearest are" if near else "The first are"
    return InputError(f"There is no {kind} {name!r}. {hint} {', '.join(map(repr, near or known[:5]))}.")
