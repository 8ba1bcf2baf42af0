import numpy as np

from evofs.models.subtractive import subtractive_centres


def test_finds_one_centre_in_each_cluster_largest_first_and_ignores_an_outlier():
    middles = np.array([[0.1, 0.1], [0.9, 0.2], [0.5, 0.9], [1.0, 1.0]])
    labels = np.repeat([0, 1, 2, 3], [30, 100, 60, 1])
    points = middles[labels] + np.random.default_rng(0).normal(0, 0.03, (len(labels), 2))
    assert labels[subtractive_centres(points, 0.5, 10)].tolist() == [1, 2, 0]
    assert labels[subtractive_centres(points, 0.5, 2)].tolist() == [1, 2]


def test_a_middling_point_near_a_centre_is_passed_over():
    # After the first centre, the point at 0.25 keeps a share of 0.3, at half a radius.
    points = np.repeat([0.0, 0.25, 1.0], [100, 62, 25])[:, None]
    assert points[subtractive_centres(points, 0.5, 10), 0].tolist() == [0, 1]


def test_equal_points_are_one_cluster():
    assert subtractive_centres(np.zeros((5, 2)), 0.5, 10).tolist() == [0]
