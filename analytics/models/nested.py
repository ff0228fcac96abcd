"""Models inside other models, which choose their settings within the rows that they are given."""

from typing import Any

import numpy as np
from pydantic import GetCoreSchemaHandler, GetPydanticSchema

from analytics.declaration import one_of
from analytics.models.model import Model, Training
from analytics.validation.curve import CrossValidation
from analytics.validation.schemes import KFold


def models_except(*kinds: str) -> GetPydanticSchema:
    """The annotation of a parameter that is itself a regression model."""

    def schema(_: Any, handler: GetCoreSchemaHandler) -> Any:
        from analytics.models import MODELS  # which imports this module

        models = [model for model in MODELS if issubclass(model, Model)]
        others = [model for model in models if model.model_fields["kind"].default not in kinds]
        return handler.generate_schema(one_of(others))

    return GetPydanticSchema(schema)


def chosen_setting(model: Model, training: Training) -> float:
    if (fixed := getattr(model, model.setting, None)) is not None:
        return float(fixed)
    settings = model.settings(training)
    if len(settings) == 1 or training.spectra.table["sample"].nunique() < 3:
        return float(settings[0])
    cv, chosen = inner_choice(model, training)
    return float(cv.settings[chosen])


def inner_choice(model: Model, training: Training) -> tuple[CrossValidation, int]:
    """A cross-validation within the training rows, and the position of the setting it chooses."""
    # These import the list of models, and so this module.
    from analytics.recipe import Recipe
    from analytics.validation import cross_validation
    from analytics.validation.trial import Trial

    spectra, column = training.spectra, training.validation.unit_column(training.spectra)
    if spectra.column(column).nunique() < 3:
        column = "sample"
    validation = KFold(folds=min(spectra.column(column).nunique(), 10), group=column)
    recipe = Recipe(model=model, validation=validation)
    cv = cross_validation.run(Trial.over(spectra, training.y, training.target, recipe))
    return cv, model.choose(cv) if np.ptp(training.y) else 0
