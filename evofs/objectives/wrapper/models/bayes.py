"""A compiled equivalent of ``GaussianNB``."""

from typing import Any

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.metrics import softmax
from evofs.kernels.moments import gaussian_log_likelihoods
from evofs.objectives.wrapper.models.base import Design, Response, is_within
from evofs.objectives.wrapper.models.moments import MomentModel, Moments


class NaiveBayes(MomentModel):
    """Gaussian naive Bayes. Its smoothing follows the subset's largest variance, so columns interact."""

    settings = frozenset({"var_smoothing"})

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        self._smoothing = float(estimator.var_smoothing)
        self._means = self.by_column(design.n_classes)
        self._variances = self.by_column(design.n_classes)
        self._totals = self.by_column()

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        return is_within(estimator.var_smoothing, 0) and super().reproduces(estimator, design)

    def record(self, columns: Ints, values: Floats, moments: Moments) -> None:
        self._means[columns] = moments.means
        self._variances[columns] = moments.variances
        self._totals[columns] = moments.variance

    def predict(self, masks: Bools) -> Floats:
        self.prepare_columns(masks)
        scores = gaussian_log_likelihoods(
            masks,
            self.table,
            self.design.bounds,
            self._means,
            self._variances,
            self._totals,
            self.squared_scales,
            self.log_priors,
            self._smoothing,
            self.response == "predict",
        )
        return scores if self.response == "predict" else softmax(scores, True)
