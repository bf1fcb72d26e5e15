import numpy as np
import pytest

import fastig


@pytest.fixture(scope="session")
def reviews():
    """Texts whose vocabulary keeps growing, sorted by class so that batches lack classes."""
    rng = np.random.default_rng(0)
    words = np.array([f"w{n}" for n in range(3000)] + ["é", "日", "本"])
    y = np.sort(rng.choice([1, 2, 3, 5], 1500, p=[0.05, 0.15, 0.3, 0.5]))
    word_indices = [
        (rng.zipf(1.3, rng.integers(40)) * (1 + stars % 2) - 4) % len(words) for stars in y
    ]
    return [" ".join(words[indices]) for indices in word_indices], y


@pytest.fixture(scope="session")
def matrix(reviews):
    return fastig.text.Ngrams(min_count=2).fit_transform(reviews[0]), reviews[1]
