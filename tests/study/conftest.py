import pytest

import fastig


@pytest.fixture(scope="session")
def reviews():
    return fastig.datasets.make_reviews(900)


@pytest.fixture(scope="session")
def X(reviews):
    return fastig.NgramVectorizer(ngram_range=(1, 2), min_count=3).fit_transform(reviews.texts)


@pytest.fixture(scope="session")
def y(reviews):
    return reviews.ratings


@pytest.fixture(scope="session")
def study(reviews):
    return fastig.compare(reviews.texts, reviews.ratings, ["mig", "chi2", "df"], k=[20, 80], cv=3)
