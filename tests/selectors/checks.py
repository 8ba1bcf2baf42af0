"""The one scikit-learn check that a selector with folds or with resampling cannot meet."""

from evofs import PearsonSelector


def expected_failures(selector):
    if isinstance(selector, PearsonSelector):
        return {}
    reason = "Repeated rows change the folds and the number of rows, which weights do not."
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}
