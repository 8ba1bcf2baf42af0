"""Estimators that take their time, and a way to wait for another process."""

import os
import signal
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from evofs import EvolutionarySelector
from evofs.runtime import score_cache, stopping


class Centroids(ClassifierMixin, BaseEstimator):
    """The nearest class mean. It has no kernel, and calls ``before_fit``, which tests replace."""

    def __init__(self, seconds=0.0):
        self.seconds = seconds

    def before_fit(self):
        time.sleep(self.seconds)

    def fit(self, X, y):
        self.before_fit()
        self.classes_ = np.unique(y)
        self.means_ = np.array([np.asarray(X)[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[((np.asarray(X)[:, None] - self.means_) ** 2).sum(axis=2).argmin(axis=1)]


def classic(estimator=None, **settings):
    """A small wrapper search that depends on neither the proxy nor the informed start."""
    defaults = {
        "objectives": ("wrapper", "size"),
        "algorithm": "spea-classic",
        "cv": 2,
        "validation": 2,
        "population_size": 10,
        "max_evaluations": 30,
        "random_state": 0,
    }
    return EvolutionarySelector(Centroids() if estimator is None else estimator, **defaults | settings)


def count_fits(monkeypatch, interrupt_at=None, swallow=False):
    """A list that grows with each fit of ``Centroids``. One of them may get a real Ctrl-C."""
    fits = []

    def before_fit(self):
        fits.append(self)
        if len(fits) == interrupt_at:
            with suppress(*[KeyboardInterrupt] * swallow):
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(30)
                raise AssertionError("The fit was not cut short.")

    monkeypatch.setattr(Centroids, "before_fit", before_fit)
    return fits


def tick_with(monkeypatch, events, seconds=1.0):
    """A clock on which each of ``events`` takes these seconds, and nothing else takes any.

    The score cache's clock stands still, so its parts, of which a stop loses one, are as large as they get.
    """
    monkeypatch.setattr(stopping, "time", SimpleNamespace(monotonic=lambda: seconds * len(events)))
    monkeypatch.setattr(score_cache, "time", SimpleNamespace(monotonic=lambda: 0.0))


def assert_same(first, second):
    np.testing.assert_array_equal(first.front_.masks, second.front_.masks)
    np.testing.assert_array_equal(first.front_.values, second.front_.values)
    np.testing.assert_array_equal(first.front_.curve.scores, second.front_.curve.scores)
    np.testing.assert_array_equal(first.support_, second.support_)
    assert (first.heldout_score_, first.notes_) == (second.heldout_score_, second.notes_)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value
