"""The ten classifiers of Brester et al. (2015), in their nearest scikit-learn forms."""

from typing import Any

from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from evofs.models.one_rule import OneRuleClassifier
from evofs.models.rbf_network import RBFNetworkClassifier


def paper_classifiers(random_state: Any = None) -> dict[str, Any]:
    """New, unfitted classifiers by name. Those that depend on the columns' units are behind a scaler.

    The paper used WEKA's; ``docs/baselines.md`` lists the differences.

    Parameters
    ----------
    random_state : int or RandomState, default=None
        The seed of each classifier that takes one.

    Examples
    --------
    >>> list(paper_classifiers())[:3]
    ['mlp', 'svm', 'logit']
    """
    seeded = {"random_state": random_state}
    tree = {"criterion": "entropy", "min_samples_leaf": 2}
    return {
        "mlp": scaled(MLPClassifier(alpha=0.1, learning_rate_init=0.01, tol=1e-3, max_iter=1000, **seeded)),
        "svm": scaled(SVC(kernel="linear", **seeded)),
        "logit": scaled(LogisticRegression(max_iter=1000)),
        "rbf-network": scaled(RBFNetworkClassifier(**seeded)),
        # Its variances are smoothed by a share of the largest, which would drown columns in small units.
        "naive-bayes": scaled(GaussianNB()),
        "j48": DecisionTreeClassifier(**tree, **seeded),
        "random-forest": RandomForestClassifier(**seeded),
        "bagging": BaggingClassifier(DecisionTreeClassifier(**tree), n_estimators=10, **seeded),
        "logitboost": GradientBoostingClassifier(n_estimators=10, max_depth=1, learning_rate=0.5, **seeded),
        "one-r": OneRuleClassifier(),
    }


def scaled(model: Any) -> Pipeline:
    return make_pipeline(StandardScaler(), model)
