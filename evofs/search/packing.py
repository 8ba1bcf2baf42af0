"""Masks as rows of 64-bit words, called genomes. Bits past the end of a mask are always 0."""

import numpy as np

from evofs.arrays import Bools, Ints


def pack(masks: Bools) -> Ints:
    """bool (n, n_bits) to uint64 (n, ceil(n_bits / 64))."""
    packed = np.packbits(masks, axis=1, bitorder="little")
    padded = np.zeros((len(masks), -(-masks.shape[1] // 64) * 8), dtype=np.uint8)
    padded[:, : packed.shape[1]] = packed
    return padded.view("<u8")


def unpack(genomes: Ints, n_bits: int) -> Bools:
    """uint64 (n, n_words) to bool (n, n_bits)."""
    return np.unpackbits(genomes.view(np.uint8), axis=1, count=n_bits, bitorder="little").view(np.bool_)


def count_bits(genomes: Ints) -> Ints:
    """The number of set bits in each genome."""
    return np.bitwise_count(genomes).sum(axis=1, dtype=np.int64)
