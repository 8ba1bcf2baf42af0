from itertools import pairwise

import numpy as np
import pytest

from evofs.kernels.filters import list_columns


@pytest.mark.parametrize("density", [0, 0.3, 1])
@pytest.mark.parametrize("n_masks", [0, 1, 7])
def test_each_mask_lists_its_columns(n_masks, density):
    masks = np.asfortranarray(np.random.default_rng(0).random((n_masks, 21)) < density)
    starts, columns = list_columns(masks)
    listed = [columns[start:stop].tolist() for start, stop in pairwise(starts)]
    assert listed == [np.flatnonzero(mask).tolist() for mask in masks]
    assert len(columns) == masks.sum()
