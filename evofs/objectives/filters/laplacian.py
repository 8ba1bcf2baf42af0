"""The Laplacian score (He, Cai and Niyogi 2005): a good column varies little between neighbours."""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from evofs.arrays import Floats
from evofs.data.columns import standardize
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import columnwise
from evofs.runtime.threads import serial_blas

N_NEIGHBOURS = 5
#: A taller table's graph is built on a sample of this many rows.
MAX_GRAPH_ROWS = 3000


def laplacian(context: Context) -> Objective:
    """The columns' mean Laplacian score; paired with size, minus the sum of ``1 - score``."""
    z = context.data.standardized
    if len(z) > MAX_GRAPH_ROWS:
        z = z[np.sort(np.random.default_rng(context.seed).choice(len(z), MAX_GRAPH_ROWS, replace=False))]
    smoothness = _smoothness(z, _heat_graph(z))
    if context.beside_size:
        return columnwise(context, -smoothness, average=False)
    return columnwise(context, 1 - smoothness, average=True)


def _heat_graph(z: Floats) -> sparse.csr_array:
    """Weights (n_rows, n_rows) that join two rows when either is among the other's nearest."""
    with serial_blas():
        squares = euclidean_distances(z, squared=True)
    np.fill_diagonal(squares, np.inf)
    k = min(N_NEIGHBOURS, len(z) - 1)
    rows, nearest = np.repeat(np.arange(len(z)), k), np.argpartition(squares, k - 1)[:, :k].ravel()
    edges = squares[rows, nearest]
    graph = sparse.csr_array((np.exp(-edges / (edges.mean() or 1)), (rows, nearest)), shape=squares.shape)
    return graph.maximum(graph.T)


def _smoothness(z: Floats, graph: sparse.csr_array) -> Floats:
    """Each column's ``f'Sf / f'Df``, which is 1 minus its score as ``L = D - S``. A constant gets 0."""
    degrees = graph.sum(axis=1)
    # Scaling again makes a column that is constant in a sample exactly 0, and changes no ratio.
    centred = standardize(z)
    centred -= np.einsum("i,ij->j", degrees / degrees.sum(), centred)
    variance = np.einsum("i,ij,ij->j", degrees, centred, centred)
    covariance = np.einsum("ij,ij->j", centred, graph @ centred)
    # What varies only in rows that the graph all but leaves out has a variance made of rounding.
    varies = variance > 1e-20 * degrees.sum()
    return np.divide(covariance, variance, out=np.zeros_like(variance), where=varies)
