"""The exponential and the logarithm in base 2, of vectors and tiles of float32 or float64."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from evofs.kernels.codegen import I32, I64, every, fused_add, intrinsic, on_values


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    """Emit Horner's rule. The constant term comes first."""
    result = every(x.type, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = fused_add(builder, every(x.type, coefficient), result, x)
    return result


def _float_format(vector: Any) -> tuple[bool, Any, int]:
    """Whether a vector is float64, the LLVM type of its bits, and how many of those hold the fraction."""
    is_double = isinstance(vector.llvm.element, ir.DoubleType)
    return is_double, ir.VectorType(I64 if is_double else I32, vector.llvm.count), 52 if is_double else 23


@intrinsic
def exp2(_: Any, vector: Any) -> Any:
    """2 to the power of values within ±120, as 2ⁿ times a polynomial of what is left."""
    is_double, bits, n_fraction = _float_format(vector)
    degree = 11 if is_double else 5
    # A fit at Chebyshev nodes needs two terms fewer than Taylor's series. The first two stay exact.
    nodes = np.polynomial.chebyshev.chebpts1(2 * degree) / 2
    remainder = np.expm1(nodes * math.log(2)) - nodes * math.log(2)
    higher = np.polynomial.polynomial.polyfit(nodes, remainder, range(2, degree + 1))
    series = [1.0, math.log(2), *higher[2:].tolist()]

    def build(builder: Any, x: Any) -> Any:
        rounding = every(x.type, 1.5 * 2**n_fraction)  # Leaves the nearest integer in the last bits.
        rounded = builder.fadd(x, rounding)
        rest = builder.fsub(x, builder.fsub(rounded, rounding))
        exponent = builder.shl(builder.bitcast(rounded, bits), every(bits, n_fraction))
        result = builder.add(builder.bitcast(_polynomial(builder, rest, series), bits), exponent)
        return builder.bitcast(result, x.type)

    return on_values(vector(vector), build)


@intrinsic
def log2(_: Any, vector: Any) -> Any:
    """The logarithm of positive values, as n + 2 artanh((m - 1) / (m + 1)) / ln 2 for 2ⁿ m with m near 1."""
    is_double, bits, n_fraction = _float_format(vector)
    series = [2 / (2 * power + 1) / math.log(2) for power in range(10 if is_double else 5)]

    def build(builder: Any, x: Any) -> Any:
        own, least = (builder.bitcast(value, bits) for value in (x, every(x.type, math.sqrt(0.5))))
        shift, one = every(bits, n_fraction), every(x.type, 1.0)
        n = builder.ashr(builder.sub(own, least), shift)
        m = builder.bitcast(builder.sub(own, builder.shl(n, shift)), x.type)
        ratio = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        series_sum = _polynomial(builder, builder.fmul(ratio, ratio), series)
        return fused_add(builder, builder.sitofp(n, x.type), ratio, series_sum)

    return on_values(vector(vector), build)
