"""The selection methods that ``evofs select --method`` and ``compare`` know by name.

The command line's help lists them, so this file imports no selector until one is asked for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import evofs


@dataclass(frozen=True)
class Method:
    """A public selector class, and the settings that make it this method.

    Attributes
    ----------
    selector : str
        The class's name in ``evofs``.
    settings : dict
        Parameters that differ from the class's defaults.
    fixed : tuple of str
        Parameters that a user may not set, as the result would be another method.
    is_search : bool
        Whether it searches among subsets, and so takes the ``scoring`` and ``max_features`` of a comparison.
    is_wrapper : bool
        Whether the user's model guides the selection. A filter selects alike for every model.
    """

    selector: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    fixed: tuple[str, ...] = ()
    is_search: bool = False
    is_wrapper: bool = False

    def build(self) -> Any:
        """A new, unfitted selector."""
        return getattr(evofs, self.selector)(**self.settings)


METHODS = {
    "evolution": Method("EvolutionarySelector", is_search=True, is_wrapper=True),
    # The filter search of Brester et al. (2015). The default model picks from its front on inner folds.
    "spea-classic": Method(
        "EvolutionarySelector",
        {
            "objectives": ("intra_class", "inter_class"),
            "algorithm": "spea-classic",
            "validation": None,
            "pick": "best",
        },
        fixed=("objectives", "algorithm", "costs", "max_cost"),
        is_search=True,
    ),
    "sffs": Method("SFFSSelector", is_search=True, is_wrapper=True),
    "mic-pcfs": Method("MICPCFSSelector"),
    "pearson": Method("PearsonSelector"),
}
