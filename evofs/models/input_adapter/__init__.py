"""The one way in which a user's estimator or selector is fitted and scored on a fold's rows."""

from evofs.models.input_adapter.advice import adapter_notes, with_advice
from evofs.models.input_adapter.column_settings import column_labels, for_columns, names_columns
from evofs.models.input_adapter.copies import fresh_copy, prepare_estimator
from evofs.models.input_adapter.fitting import column_importances, fit_on, select_with, takes_one_target
from evofs.models.input_adapter.inputs import InputAdapter, detached
from evofs.models.input_adapter.traits import Traits, last_step

__all__ = [
    "InputAdapter",
    "Traits",
    "adapter_notes",
    "column_importances",
    "column_labels",
    "detached",
    "fit_on",
    "for_columns",
    "fresh_copy",
    "last_step",
    "names_columns",
    "prepare_estimator",
    "select_with",
    "takes_one_target",
    "with_advice",
]
