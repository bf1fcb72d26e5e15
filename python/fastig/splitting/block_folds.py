"""Stratified folds of blocks of units, in time that is near linear in the number of blocks."""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig.splitting.duplicates import Codes, encode_rows


def assign_folds(
    labels: NDArray[np.uint32], blocks: Codes, fold_count: int, rng: np.random.RandomState
) -> Codes:
    """The fold of each unit. A block stays in one fold, and each class is spread evenly.

    Largest first, each block goes to the fold where it adds least to the sum of the squared
    fractions of the classes. Blocks with equal class counts are handled in one batch.
    """
    class_counts = sparse.csr_array((np.ones(len(labels), np.int64), (blocks, labels)))
    batches, first_blocks = encode_rows(class_counts)
    shuffled = rng.permutation(len(batches))
    by_batch = shuffled[np.argsort(batches[shuffled], kind="stable")]
    members = np.split(by_batch, np.cumsum(np.bincount(batches))[:-1])
    block_sizes, class_sizes = np.bincount(blocks)[first_blocks], np.bincount(labels)

    fractions = np.zeros((len(class_sizes), fold_count))
    fold_sizes, folds = np.zeros(fold_count, np.intp), np.empty(len(batches), np.intp)
    for batch in np.lexsort((rng.permutation(len(members)), -block_sizes)):
        span = slice(*class_counts.indptr[first_blocks[batch] :][:2])
        classes = class_counts.indices[span]
        added = class_counts.data[span] / class_sizes[classes]
        costs = (added[:, None] * fractions[classes]).sum(axis=0) / np.square(added).sum()
        # Each block raises its fold's cost by 1. The smaller fold wins a tie.
        heap = sorted(
            zip(costs.round(9).tolist(), fold_sizes.tolist(), range(fold_count), strict=True)
        )
        chosen = []
        for _ in range(len(members[batch])):
            cost, size, fold = heap[0]
            heapq.heapreplace(heap, (cost + 1, size, fold))
            chosen.append(fold)
        folds[members[batch]] = chosen
        block_counts = np.bincount(chosen, minlength=fold_count)
        fractions[classes] += added[:, None] * block_counts
        fold_sizes += block_sizes[batch] * block_counts
    return rng.permutation(fold_count)[folds[blocks]]
