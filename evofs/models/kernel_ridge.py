"""Kernel ridge regression with a linear and a radial part."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from evofs.arrays import Floats, Table
from evofs.data.columns import Scaler, dense
from evofs.models.response import ResponseClassifier, ResponseModel, ResponseRegressor

#: Up to this many rows the kernel is exact. Beyond, it is spanned by landmarks, on a sample of the rows.
_EXACT_ROWS, _MOST_ROWS, _LANDMARKS = 2500, 30_000, 256
#: With more columns than this, the linear part too goes through the landmarks, which are then more.
_EXPLICIT_COLUMNS = 2000
_BLOCK_ROWS = 4096
#: A sparse table of more cells is not made dense.
DENSE_CELLS = 20_000_000
PENALTY, LINEAR_WEIGHT = 0.5, 1.5


class _KernelRidge(ResponseModel):
    """Ridge regression on a linear plus a radial kernel, over imputed z-scores.

    The linear part captures additive effects among many columns, and the radial one interactions among
    few. It has nothing to tune, and takes NaN and sparse input.
    """

    def _penalty(self) -> float:
        return PENALTY

    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        order = np.random.default_rng(0).permutation(X.shape[0])[:_MOST_ROWS]
        X, targets = (sparse.csr_array(X) if sparse.issparse(X) else X)[order], targets[order]
        weights, penalty = weights[order], self._penalty()
        self.sparse_ = sparse.issparse(X) and X.shape[0] * X.shape[1] > DENSE_CELLS
        self.scaler_ = _sparse_scaler(X) if self.sparse_ else Scaler.fit(dense(X))
        z = self._scale(X)
        self.offset_ = np.average(targets, axis=0, weights=weights)
        targets = targets - self.offset_

        self.explicit_ = len(order) > _EXACT_ROWS and z.shape[1] <= _EXPLICIT_COLUMNS
        self.landmarks_ = z[: _LANDMARKS if self.explicit_ else _EXACT_ROWS]
        kernel = self._kernel(self.landmarks_)
        if len(order) <= _EXACT_ROWS:
            self.weights_ = _ridge(kernel, targets.astype(np.float32), penalty / weights)
            return
        # In this basis the kernel's penalty is the plain sum of squares.
        root = np.linalg.cholesky(kernel + 1e-3 * np.eye(len(kernel)))
        basis = np.eye(len(root) + (z.shape[1] + 1 if self.explicit_ else 0))
        basis[: len(root), : len(root)] = solve_triangular(root, np.eye(len(root)), lower=True).T
        gram, sums = np.zeros_like(basis), np.zeros((len(basis), targets.shape[1]))
        for start in range(0, len(order), _BLOCK_ROWS):
            features = self._features(z[start : start + _BLOCK_ROWS]).astype(float)
            roots = np.sqrt(weights[start : start + _BLOCK_ROWS, None])
            features *= roots
            gram += features.T @ features
            sums += features.T @ (roots * targets[start : start + _BLOCK_ROWS])
        self.weights_ = basis @ _ridge(basis.T @ gram @ basis, basis.T @ sums, penalty)

    def _respond(self, X: Table) -> Floats:
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        blocks = (X[start : start + _BLOCK_ROWS] for start in range(0, X.shape[0], _BLOCK_ROWS))
        return (
            np.vstack([self._features(self._scale(block)) @ self.weights_ for block in blocks]) + self.offset_
        )

    def _scale(self, X: Table) -> Table:
        """Rows whose squared length is 1 on average. A large sparse table is scaled but not centred."""
        width = max(int(np.count_nonzero(self.scaler_.inverse_scale)), 1)
        if self.sparse_:
            z = X @ sparse.diags_array(self.scaler_.inverse_scale)
            z.data = np.nan_to_num(z.data)
        else:
            z = self.scaler_(dense(X))
        return (z / np.sqrt(width)).astype(np.float32)

    def _kernel(self, z: Table) -> Floats:
        products = dense(z @ self.landmarks_.T)
        kernel = 2 * products
        kernel -= (z * z).sum(axis=1)[:, None]
        kernel -= (self.landmarks_ * self.landmarks_).sum(axis=1)
        # The lower bound keeps out denormal numbers, on which the factorisation would crawl.
        np.exp(np.clip(kernel, -15, 0, out=kernel), out=kernel)
        if not self.explicit_:
            products *= LINEAR_WEIGHT
            kernel += products
        return kernel

    def _features(self, z: Table) -> Floats:
        if not self.explicit_:
            return self._kernel(z)
        return np.hstack([self._kernel(z), dense(z), np.ones((z.shape[0], 1), np.float32)])


class KernelRidgeClassifier(ResponseClassifier, _KernelRidge):
    def _penalty(self) -> float:
        """The few rows of a rare class need a smoother fit."""
        return PENALTY * min(float(np.median(self.rarity_**-2.0)), 30)


class KernelRidgeRegressor(ResponseRegressor, _KernelRidge):
    pass


def _ridge(gram: Floats, sides: Floats, penalty: float | Floats) -> Floats:
    gram.flat[:: len(gram) + 1] += penalty
    return cho_solve(
        cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False), sides, check_finite=False
    )


def _sparse_scaler(X: Table) -> Scaler:
    squares = X.power(2)
    squares.data = np.nan_to_num(squares.data)
    scale = np.sqrt(squares.mean(axis=0))
    return Scaler(np.zeros_like(scale), np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0))
