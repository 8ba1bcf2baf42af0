from dataclasses import replace
from io import StringIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from evofs import EvolutionarySelector
from evofs.errors import InputError
from evofs.front.pareto import ParetoFront
from evofs.report import plots
from tests import planted
from tests.report import results
from tests.report.results import NAMES

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def ax():
    return Figure((7, 5), layout="constrained").subplots()


@pytest.fixture(autouse=True)
def _no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def drawn_text(ax):
    """Each string of the rendered picture. Typeset mathematics would come in pieces."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := StringIO(), format="svg")
    return [node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")]


def star(ax):
    (line,) = [line for line in ax.lines if line.get_marker() == "*"]
    return line.get_xydata().ravel().tolist()


def test_the_front_shows_the_curve_its_band_all_columns_and_the_pick(ax):
    assert results.front().plot(ax) is ax
    curve, baseline, _ = ax.lines
    assert curve.get_ydata() == pytest.approx(results.MEANS)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((0.48, 0.83))
    assert baseline.get_ydata() == pytest.approx([0.82, 0.82])
    assert star(ax) == pytest.approx([3, 0.8])
    assert {"Held-out macro-F1", "All 8 columns: 0.820", "Pick: 3 features, 0.800"} <= set(drawn_text(ax))


def test_the_proxy_has_its_own_axis_marked_as_a_search_score(ax):
    _, twin = plots.plot_front(results.front(), ax).figure.axes
    assert twin.get_ylabel().startswith("Search score")
    assert twin.yaxis_inverted()
    assert twin.lines[0].get_ydata().tolist() == [0.6, 0.4, 0.2, 0.1]
    assert len(plots.plot_front(results.front(), search_score=False).figure.axes) == 1


def test_a_wrappers_score_shares_the_heldout_axis(ax):
    values = [[-0.6, 1], [-0.8, 2], [-0.9, 3], [-0.95, 5]]
    results.front(objectives=["wrapper", "size"], values=values).plot(ax)
    assert ax.lines[-1].get_ydata().tolist() == [0.6, 0.8, 0.9, 0.95]
    assert "Search score (not held out)" in drawn_text(ax)


@pytest.mark.parametrize("front", [results.front(curve=None), results.criteria_front()])
def test_a_front_without_outer_folds_claims_no_heldout_score(front):
    ax = front.plot()
    assert ax.get_ylabel().startswith("Search score")
    assert not any(text.startswith("Held") for text in drawn_text(ax))


def test_a_pick_of_all_columns_is_in_view(ax):
    results.front(recommended=np.ones(8, bool)).plot(ax)
    assert "Pick: 8 features" in drawn_text(ax)
    assert ax.get_xlim()[1] > 8


def test_several_fronts_differ_by_more_than_colour(ax):
    other = results.front(curve=replace(results.front().curve, scores=results.front().curve.scores - 0.1))
    plots.plot_fronts({"$a_b$": results.run(), "_other": other}, ax)
    first, second = (line for line in ax.lines if len(line.get_xdata()) == 5)
    assert first.get_ydata() - second.get_ydata() == pytest.approx([0.1] * 5)
    assert first.get_marker() != second.get_marker()
    assert {"$a_b$", "_other", "All columns"} <= {text.strip() for text in drawn_text(ax)}


def test_search_scores_are_not_drawn_beside_heldout_ones(ax):
    fronts = {"checked": results.front(), "unchecked": results.front(curve=None)}
    with pytest.raises(InputError, match="cannot share an axis"):
        plots.plot_fronts(fronts, ax)
    plots.plot_fronts(fronts, ax, objectives=("size", "proxy"))
    assert ax.lines[1].get_xydata().tolist() == [[1, 0.6], [2, 0.4], [3, 0.2], [5, 0.1]]


@pytest.mark.parametrize(("n_objectives", "shades"), [(2, [1, 2, 2, 3]), (3, [5, 4, 1, 3])])
def test_two_criteria_are_points_coloured_by_size_or_by_a_third(ax, n_objectives, shades):
    (points,) = plots.plot_objectives(results.criteria_front(n_objectives), ax).collections
    assert points.get_offsets().tolist() == [[1, -1], [2, -3], [3, -4], [5, -9]]
    assert points.get_array().tolist() == shades
    assert star(ax) == [5, -9]


def test_four_objectives_are_parallel_axes(ax):
    plots.plot_objectives(results.criteria_front(4), ax)
    assert ax.collections[0].get_segments()[1][:, 1].tolist() == [0.25, 0.75, 0.75, 0.5]
    assert "$mine$" in drawn_text(ax)


def test_names_stay_text_and_long_ones_are_cut(ax):
    text = drawn_text(plots.plot_entries(results.front(), ax))
    assert set(NAMES[:5]) <= set(text)
    assert max(map(len, text)) == 40


def test_a_wide_table_shows_its_first_features_and_says_so():
    sizes = np.array([1, 10, 100, 1000, 5000])
    names = [f"{'a' * 30}{column}{'z' * 30}" for column in range(5000)]
    front = ParetoFront(
        np.arange(5000) < sizes[:, None], np.c_[-sizes, sizes], ["proxy", "size"], names, sizes
    )
    ax = plots.plot_entries(front)
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 25
    assert "first 25 of 5,000" in ax.get_xlabel()


def test_frequency_tells_the_recommended_features_from_the_rest(ax):
    recommended, others = plots.plot_frequency(results.run(), ax).containers
    assert recommended.datavalues.tolist() == [1, 1, 0.5]
    assert others.datavalues.tolist() == [0.5]
    assert [text for text in drawn_text(ax) if text in NAMES] == [NAMES[column] for column in (0, 3, 2, 1)]


def test_the_history_plots_draw_their_columns():
    run = results.run()
    assert plots.plot_convergence(run).lines[0].get_xydata().tolist() == [[100, 0.5], [200, 0.6], [250, 0.65]]
    assert plots.plot_mutation_rate(run.history).lines[0].get_ydata()[1:].tolist() == [0.1, 0.05]
    ax = plots.plot_crossover_shares(run)
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {0, 0.25, 0.4, 0.5}
    assert [text.get_text() for text in ax.get_legend().texts] == ["uniform", "one point"]


def test_a_comparison_shows_means_intervals_and_failures(ax):
    comparison = results.comparison()
    assert comparison.plot(ax) is ax
    assert ax.lines[0].get_xdata()[:2] == pytest.approx([0.75, 0.85])
    interval = comparison.by_method().loc[1, ["score_low", "score_high"]].tolist()
    assert ax.collections[0].get_segments()[1][:, 0] == pytest.approx(interval)
    assert {"<b>$a_b$", "failed", "<b>svm"} <= set(drawn_text(ax))


def test_valence_and_arousal_are_matched_by_name(ax):
    true = pd.DataFrame({"valence": [0.0, 1, 2], "arousal": [5.0, 6, 7]})
    plots.plot_valence_arousal(true, (true + np.array([0.5, -1]))[["arousal", "valence"]], ax)
    assert ax.collections[0].get_segments()[0].tolist() == [[0, 5], [0.5, 4]]
    assert ax.get_xlabel() == "valence (mean absolute error 0.5)"


def test_categories_join_their_true_and_estimated_centres(ax):
    true = np.array([[0.0, 0], [2, 2], [5, 5]])
    plots.plot_valence_arousal(true, true + 1, ax, categories=pd.Series(["$a_b$", "$a_b$", "sad"], [9, 8, 7]))
    joins = [line.get_xydata().tolist() for line in ax.lines if line.get_linestyle() == "-"]
    assert joins == [[[1, 1], [2, 2]], [[5, 5], [6, 6]]]
    assert "$a_b$" in drawn_text(ax)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.plot_front(EvolutionarySelector()), "fitted"),
        (lambda: plots.plot_fronts([results.front()]), "dict"),
        (lambda: plots.plot_frequency(results.run(results.front(curve=None))), "outer folds"),
        (lambda: plots.plot_entries(results.front(), top=0), "from 1 up"),
        (lambda: plots.plot_convergence(pd.DataFrame()), "no search history"),
        (lambda: plots.plot_mutation_rate(results.run().history.iloc[:, :3]), "did not adapt"),
        (lambda: plots.plot_objectives(results.front(), objectives=["size", "proxi"]), "proxy"),
        (lambda: plots.plot_comparison(results.front()), "compare"),
        (lambda: plots.plot_valence_arousal(np.ones((4, 3)), np.ones((4, 2))), "two columns"),
        (lambda: plots.plot_valence_arousal(np.ones((4, 2)), np.ones((5, 2))), "must match"),
    ],
)
def test_a_mistake_is_named_and_opens_no_figure(call, message):
    with pytest.raises(InputError, match=message):
        call()
    assert not pyplot.get_fignums()


def test_a_fitted_selector_can_be_given_to_each_plot():
    selector = EvolutionarySelector(validation=2, max_evaluations=400, random_state=0).fit(
        *planted.additive()
    )
    for name in set(plots.__all__) - {"plot_fronts", "plot_comparison", "plot_valence_arousal"}:
        assert getattr(plots, name)(selector).has_data(), name
    assert star(selector.front_.plot())[0] >= selector.get_support().sum()


def test_a_front_in_a_notebook_says_which_score_to_quote():
    assert "Quote the selector's <code>heldout_score_</code>" in results.front()._repr_html_()
    unvalidated = replace(results.front(), curve=None)._repr_html_()
    assert "quote none of them" in unvalidated
    assert "Quote the" not in unvalidated


def test_notebooks_get_a_picture_and_escaped_names_and_no_second_figure():
    lone = ParetoFront([[1, 1]], [[2]], ["size"], NAMES[:2])
    for result in (results.front(), results.criteria_front(4), lone, results.comparison()):
        html = result._repr_html_()
        assert "data:image/png;base64,iVBOR" in html
        assert "&lt;b&gt;" in html
        assert "<b>" not in html
    assert "0.800 ± 0.020" in results.front()._repr_html_()
    assert not pyplot.get_fignums()


def test_importances_are_drawn_by_rank_with_their_substitutes():
    ax = plots.plot_importances(results.explained(), top=2)
    ax.figure.canvas.draw()
    assert [bar.get_width() for bar in ax.patches] == [0.2, 0.05]
    assert [text.get_text() for text in ax.texts] == [r"or </script><b>x, \$\nosuch\$ and 1 more"]
    assert "macro-F1" in ax.get_xlabel()
    assert "the top 2 of 3" in ax.get_xlabel()
    with pytest.raises(InputError, match="no importances"):
        plots.plot_importances(results.run())
