"""The constants that shape the default method's results. ``docs/methods.md`` describes where each acts.

Limits on time and memory alone stay beside the code that they bound. The papers' own methods keep theirs in
``search/settings.py``.
"""

# The table as linear and kernel models see it

#: Values are outliers beyond an empty stretch of this many times the range of all others.
OUTLIER_GAP = 5
#: A column has heavy tails above this fourth moment. A normal distribution's is 3.
HEAVY_TAILS = 8
#: The most that being missing may outweigh a column's values, as a ratio of standard deviations.
MISSING_WEIGHT = 4
#: With more levels than this, a training row's target code comes from the other rows.
FEW_LEVELS = 12
#: A class is rare below this part of an even share of the rows.
RARE_CLASS = 1 / 3

# The choice of model family

#: A table is tall from this many rows for each column, or from ``TALL_ROWS``; times √(classes − 1).
TALL_RATIO, TALL_ROWS = 15, 3000
#: Trees are tried on a tall table from this many rows, and on any other from twice as many.
ROWS_FOR_TREES = 500
#: A model wins clearly when its loss is below this share of the other's, less the margin.
CLEAR_WIN, WIN_MARGIN = 0.6, 0.015
#: On a tall table, trees also give way to a linear model whose loss is below this share of theirs.
LINEAR_WIN = 0.9

# The linear proxy. "Risk" is ``overfitting_risk``.

#: The discriminant's shrinkage, and its ridge of min(a × risk + b × risk², c).
CLASS_SHRINKAGE, CLASS_RIDGE = 0.2, (2.5, 150, 5)
#: Class means are shrunk as if chance were min(a × risk, b / √(classes − 1)) times as strong as it is.
MEAN_SHRINKAGE = 80, 6
#: The share of all regularisation for classes that is left when the table chooses the linear family.
LINEAR_FAMILY_SCALE = 0.1
#: The ridge under which a subset is compared with the greedy one. New groups differ in more than noise.
HEAVY_RIDGE, HEAVY_RIDGE_GROUPED = 4.0, 10.0
#: In regression it is this many times the ordinary ridge.
HEAVY_RIDGE_FACTOR = 10
#: The penalty for falling short of the greedy subset is 1 at this size, from this risk up.
SHORTFALL_SIZE, SHORTFALL_RISK = 25.2, 0.002
#: For classes it also has a part of a × min(risk, b).
SHORTFALL_BY_RISK = 8, 0.3
#: The share of the variance, over the risk, that the best of many useless columns explains by chance.
CHANCE_GAIN = 2.8
#: The regression ridge's scale, over risk × noise / signal.
REGRESSION_RIDGE = 35
#: The lead in deviance at which the sparse and the dense model weigh the same.
SPARSE_LEAD = 10
#: The vote's weight is a half at this risk, and in regression this share of that for classes.
VOTE_RISK, REGRESSION_VOTE = 0.03, 0.4
#: A voter's weight is 0 at this share of the way to the mean squared distance, and the mean target has this.
VOTE_RADIUS, VOTE_PRIOR = 0.6, 0.3

# Boosted trees

TREE_BINS, TREE_DEPTH = 64, 4
#: The ridge on a leaf's value, in units of the hessian.
LEAF_PENALTY = 5
#: The number of trees, the learning rate and the rows that each tree sees: in the search, and in the default
#: model, which also rescores the finalists.
QUICK_BOOSTING, FULL_BOOSTING = (30, 0.25, 1500), (80, 0.12, 4000)
#: The tree proxy's inner folds, and the most rows that it sees.
TREE_FOLDS, TREE_ROWS = 3, 9000
#: Of two classes, the search sees at most this many rows of the commoner for each of the rarer.
COMMON_PER_RARE = 8
#: Forward selection takes this many steps among this many columns, the last to be eliminated by gain.
FORWARD_STEPS, FORWARD_CANDIDATES = 12, 30
#: A subset gets no further fold once it is this many standard errors worse than one that is no larger.
RACING_ERRORS = 2
#: The best subsets at each size that are rescored on fresh folds.
FINALISTS = 3
#: Among them, the column with the highest prior is worth this much log likelihood, or this share of the loss.
PRIOR_STRENGTH, MOST_PRIOR_DISCOUNT = 10, 0.1
#: It counts in full if its test alone is significant, at a level that lets this many useless columns pass.
FALSE_COLUMNS = 0.25

# The search

#: The ridge of the linear rankings is the first plus the second times the risk.
LEAST_RANKING_RIDGE, RANKING_RIDGE = 0.002, {"classification": 10, "regression": 2}
#: What forward selection adds to that ridge in its three runs. A heavy ridge favours columns strong alone.
FORWARD_RIDGES = 0, 1, 10
#: What recursive elimination adds to it in its first run, and its whole ridge in the second.
ELIMINATION_RIDGE, HEAVY_ELIMINATION_RIDGE = 0.1, 5
#: The share of the columns that a step of elimination keeps.
SURVIVING = 0.8
#: A place in a ranking adds 1 / (place + this) to a column's prior.
RANK_OFFSET = 10
#: The most columns that a search for predictive subsets considers.
SHORTLIST = 400
#: The largest subsets that are bred under the linear and the tree proxy, and the largest seeds.
MAX_BRED_SIZE, MAX_BRED_SIZE_TREES, MAX_SEED_SIZE = 80, 32, 320
#: Evaluations of the linear proxy: for each column, and at most. More find no better subsets.
PROXY_BUDGET_PER_COLUMN, PROXY_BUDGET = 40, 2000
#: Before that search, the proxy's linear part alone scores this many times as many subsets.
WARM_UP = 4
TREE_BUDGET = 300
#: When the user's model refines a front, one standard error of its score is worth this much of ln(proxy).
MODEL_TRUST = 0.04

# The choice of size

#: "one_se" gives up this share of the smoothed score. A standard error would be too small on many rows to be
#: worth more columns, and several points on few.
PICK_TOLERANCE = 0.0075
#: A size is clearly worse than another by this many standard errors.
CLEAR_ERRORS = 3
#: The first size that is not clearly worse is a knee if it gains this many times as much as all after it.
SHARP_KNEE = 6
#: All columns are kept if they lead clearly, and by this share of their score.
CLEAR_LOSS = 0.03

# The table of features

#: A substitute may lose this share of the score, or a standard error.
SUBSTITUTE_LOSS = 0.01
#: Squared correlations. From the first, a selected column covers another, which may stand for it in a fold's
#: subset. From the second, the other is tried as its substitute. From the third, it is one even untried.
COVERING_SIMILARITY, SUBSTITUTE_SIMILARITY, NEAR_COPY = 0.5, 0.8, 0.98
