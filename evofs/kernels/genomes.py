"""Random edits of packed masks.

A genome is a row of uint64 words: bit ``b`` is bit ``b % 64`` of word ``b // 64``. ``state`` is the one
word of a SplitMix64 stream (Steele et al. 2014); passing a NumPy generator into compiled code costs more
than the edits do. ``rules`` is ``(weights, prior, cumulative prior, smallest size, largest size)``, and
no single bit may weigh more than the largest size.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import lowest_bit, optimize_for_size

Rules: TypeAlias = tuple[Ints, Floats, Floats, int, int]

ONE = np.uint64(1)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)

#: After this many draws by the prior that all name set bits, the draws are even.
PRIOR_DRAWS = 16
#: A repeated genome gets this many single swaps before it takes a random walk.
NEAR_TRIES = 8


@step
def _mix(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def _uniform(state: Ints) -> float:
    state[0] += GOLDEN
    return (_mix(state[0]) >> np.uint64(11)) * 2.0**-53


@step
def _toggle(genome: Ints, bit: int) -> None:
    genome[bit >> 6] ^= ONE << np.uint64(bit & 63)


@step
def _list_bits(genome: Ints, bits: Ints) -> int:
    """Write the positions of the set bits into ``bits``, and return how many there are."""
    count = 0
    for index in range(len(genome)):
        word = genome[index]
        while word:
            bits[count] = 64 * index + lowest_bit(np.int64(word))
            count += 1
            word &= word - ONE
    return count


@step
def _draw_unset(genome: Ints, cumulative: Floats, state: Ints) -> int:
    """An unset bit, drawn by the prior, or evenly once the prior keeps naming set ones. One must exist."""
    draws = 0
    while True:
        chance = _uniform(state)
        if draws < PRIOR_DRAWS:
            bit, span = 0, len(cumulative)
            while span > 1:
                half = span >> 1
                bit += half * (cumulative[bit + half - 1] <= chance)
                span -= half
        else:
            bit = int(chance * len(cumulative))
        if not (genome[bit >> 6] >> np.uint64(bit & 63)) & ONE:
            return bit
        draws += 1


@step
def _move(genome: Ints, n_add: int, n_drop: int, rules: Rules, bits: Ints, state: Ints) -> int:
    weights, prior, cumulative, smallest, largest = rules
    n_old = _list_bits(genome, bits)
    size = 0
    for index in range(n_old):
        size += weights[bits[index]]

    n_add = min(max(n_add, smallest - n_old), len(weights) - n_old)
    count = n_old + n_add
    for index in range(n_old, count):
        bits[index] = _draw_unset(genome, cumulative, state)
        _toggle(genome, bits[index])
        size += weights[bits[index]]

    # Old bits go first, so that a swap never takes back the bit that it added.
    n_drop = min(min(n_drop, n_old), count - smallest)
    while n_drop > 0 or size > largest:
        pool = n_old if n_old else count
        loser, rival = np.int64(_uniform(state) * pool), np.int64(_uniform(state) * pool)
        if _uniform(state) * (prior[bits[loser]] + prior[bits[rival]]) < prior[bits[loser]]:
            loser = rival
        _toggle(genome, bits[loser])
        size -= weights[bits[loser]]
        count -= 1
        bits[loser] = bits[pool - 1]
        bits[pool - 1] = bits[count]
        n_old = max(n_old - 1, 0)
        n_drop -= 1
    return size


@kernel
def move(genomes: Ints, n_add: Ints, n_drop: Ints, rules: Rules, state: Ints) -> None:
    """Set ``n_add[i]`` bits of genome i and clear ``n_drop[i]``, in place, within the size limits.

    Bits to set are drawn by the prior. A bit to clear loses a binary tournament, which each wins in
    proportion to its prior. A genome with both counts at 0 is left as it is.
    """
    optimize_for_size()
    bits = np.empty(len(rules[0]), np.int64)
    for row in range(len(genomes)):
        if n_add[row] or n_drop[row]:
            _move(genomes[row], n_add[row], n_drop[row], rules, bits, state)


@kernel
def flip(genomes: Ints, n_bits: int, rate: float, state: Ints) -> None:
    """Flip each bit with probability ``rate`` > 0, in place, jumping from one flip to the next."""
    scale = 1.0 / math.log1p(-rate)
    position = -1.0
    while True:
        position += 1.0 + np.floor(math.log(1.0 - _uniform(state)) * scale)
        if position >= len(genomes) * n_bits:
            return
        _toggle(genomes[np.int64(position) // n_bits], np.int64(position) % n_bits)


@kernel
def thin(genomes: Ints, counts: Ints, state: Ints) -> None:
    """Clear ``counts[i]`` evenly drawn bits of genome i, or all if it has fewer, in place."""
    optimize_for_size()
    bits = np.empty(64 * genomes.shape[1], np.int64)
    for row in range(len(genomes)):
        count = _list_bits(genomes[row], bits)
        for left in range(count, max(count - counts[row], 0), -1):
            index = np.int64(_uniform(state) * left)
            _toggle(genomes[row], bits[index])
            bits[index] = bits[left - 1]


@step
def _insert(seen: Ints, key: Any) -> bool:
    """Put ``key`` in an open-addressed table whose length is a power of two; False if it was there."""
    slot = np.int64(key >> ONE) & (len(seen) - 1)
    while seen[slot] and seen[slot] != key:
        slot = (slot + 1) & (len(seen) - 1)
    is_new = not seen[slot]
    seen[slot] = key
    return is_new


@kernel
def rehash(old: Ints, new: Ints) -> None:
    """Copy the keys of one table of seen genomes into a larger, empty one."""
    for key in old:
        if key:
            _insert(new, key)


@kernel
def admit(genomes: Ints, tries: int, seen: Ints, rules: Rules, state: Ints, sizes: Ints) -> None:
    """Bring each genome within the size limits and make it one not yet in ``seen``, in place.

    A repeat is changed up to ``tries`` times: by single swaps of the original at first, then by a random
    walk. ``sizes`` receives each genome's size, or -1 where it is still a repeat. ``seen`` holds 64-bit
    hashes, so a collision can pass over a new genome but never lets a repeat through.
    """
    optimize_for_size()
    bits = np.empty(len(rules[0]), np.int64)
    original = np.empty(genomes.shape[1], np.uint64)
    for row in range(len(genomes)):
        genome = genomes[row]
        sizes[row] = -1
        for attempt in range(tries + 1):
            kind = np.int64(3 * _uniform(state)) if attempt > NEAR_TRIES else 1
            n_add, n_drop = np.int64(attempt > 0 and kind < 2), np.int64(attempt > 0 and kind > 0)
            size = _move(genome, n_add, n_drop, rules, bits, state)
            key = GOLDEN
            for word in genome:
                key = _mix(key + word)
            if _insert(seen, max(key, ONE)):
                sizes[row] = size
                break
            for index in range(len(genome)):
                if attempt == 0:
                    original[index] = genome[index]
                elif attempt <= NEAR_TRIES:
                    genome[index] = original[index]
