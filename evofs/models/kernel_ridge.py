"""Kernel ridge regression with a linear and a radial part."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from evofs.arrays import Floats, Table
from evofs.data.columns import Scaler, dense
from evofs.data.limits import DENSE_CELLS
from evofs.models.response import ResponseClassifier, ResponseModel, ResponseRegressor, shuffled_rows
from evofs.stats.ridge import solve_ridge

#: Up to this many rows the kernel is exact. Beyond, it is spanned by landmarks, on a sample of the rows.
_EXACT_ROWS, _LANDMARKS = 2500, 256
#: With more columns than this, the linear part too goes through the landmarks, which are then more.
_EXPLICIT_COLUMNS = 2000
_BLOCK_ROWS = 4096
#: Cells of the kernel that are finished at a time, while they are in the processor's cache.
_CACHED_CELLS = 1 << 16
#: This bound keeps out denormal numbers, on which the factorisation would crawl.
_LEAST_EXPONENT = -15
#: Added to the diagonal of the landmarks' kernel, which is singular if two of them are equal.
_JITTER = 1e-3
#: The most by which a rare class multiplies the penalty.
_MOST_SMOOTHING = 30
PENALTY, LINEAR_WEIGHT = 0.5, 1.5


class _KernelRidge(ResponseModel):
    """Ridge regression on a linear plus a radial kernel, over imputed z-scores.

    The linear part captures additive effects among many columns, and the radial one interactions among
    few. It has nothing to tune, and takes NaN and sparse input.
    """

    def _penalty(self) -> float:
        return PENALTY

    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        order = shuffled_rows(X.shape[0])
        X, targets = (sparse.csr_array(X) if sparse.issparse(X) else X)[order], targets[order]
        weights, penalty = weights[order], self._penalty()
        self.sparse_ = sparse.issparse(X) and X.shape[0] * X.shape[1] > DENSE_CELLS
        self.scaler_ = _sparse_scaler(X) if self.sparse_ else Scaler.fit(dense(X))
        z = self._scale(X)
        self.offset_ = np.average(targets, axis=0, weights=weights)
        targets = targets - self.offset_

        self.explicit_ = len(order) > _EXACT_ROWS and z.shape[1] <= _EXPLICIT_COLUMNS
        self.landmarks_ = z[: _LANDMARKS if self.explicit_ else _EXACT_ROWS]
        if len(order) <= _EXACT_ROWS:
            kernel = self._kernel(self.landmarks_, upper_only=True)
            self.weights_ = solve_ridge(kernel, targets.astype(np.float32), penalty / weights)
        else:
            self.weights_ = self._solve_by_landmarks(z, targets, weights, penalty)

    def _solve_by_landmarks(self, z: Table, targets: Floats, weights: Floats, penalty: float) -> Floats:
        """The Nyström approximation."""
        kernel = self._kernel(self.landmarks_)
        # In this basis the kernel's penalty is the plain sum of squares.
        root = np.linalg.cholesky(kernel + _JITTER * np.eye(len(kernel)))
        basis = np.eye(len(root) + (z.shape[1] + 1 if self.explicit_ else 0))
        basis[: len(root), : len(root)] = solve_triangular(root, np.eye(len(root)), lower=True).T
        gram, sums = np.zeros_like(basis), np.zeros((len(basis), targets.shape[1]))
        block = np.empty((_BLOCK_ROWS, len(basis)))
        for start in range(0, len(targets), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            roots = np.sqrt(weights[rows, None])
            features = self._features(z[rows], out=block[: len(roots)])
            if (roots != 1).any():
                features *= roots
            gram += features.T @ features
            sums += features.T @ (roots * targets[rows])
        return basis @ solve_ridge(basis.T @ gram @ basis, basis.T @ sums, penalty)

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

    def _kernel(self, z: Table, upper_only: bool = False) -> Floats:
        """The kernel of these rows with the landmarks. ``upper_only`` skips the lower triangle."""
        kernel = dense(z @ self.landmarks_.T)
        own, theirs = ((side * side).sum(axis=1) for side in (z, self.landmarks_))
        step = _CACHED_CELLS // len(theirs)
        for start in range(0, len(own), step):
            first = start if upper_only else 0
            products = kernel[start : start + step, first:]
            radial = 2 * products
            radial -= own[start : start + step, None]
            radial -= theirs[first:]
            np.clip(radial, _LEAST_EXPONENT, 0, out=radial)
            if self.explicit_:
                np.exp(radial, out=products)
            else:
                products *= LINEAR_WEIGHT
                products += np.exp(radial, out=radial)
        return kernel

    def _features(self, z: Table, out: Floats | None = None) -> Floats:
        parts = [dense(z), np.ones((z.shape[0], 1), np.float32)] if self.explicit_ else []
        kernel = self._kernel(z)
        return kernel if out is None and not parts else np.concatenate([kernel, *parts], axis=1, out=out)


class KernelRidgeClassifier(ResponseClassifier, _KernelRidge):
    def _penalty(self) -> float:
        """The few rows of a rare class need a smoother fit."""
        return PENALTY * min(float(np.median(self.rarity_**-2.0)), _MOST_SMOOTHING)


class KernelRidgeRegressor(ResponseRegressor, _KernelRidge):
    pass


def _sparse_scaler(X: Table) -> Scaler:
    squares = X.power(2)
    squares.data = np.nan_to_num(squares.data)
    scale = np.sqrt(squares.mean(axis=0))
    return Scaler(np.zeros_like(scale), np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0))
