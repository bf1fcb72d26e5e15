"""Synthetic recipe reviews, for examples and first experiments."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_integer, make_generator

__all__ = ["Reviews", "make_reviews"]

_RATING_PROBABILITIES = (0.02, 0.09, 0.54, 0.35)
_REVIEWS_PER_ITEM = 6
_OPINION_PROBABILITY = 0.5
_NEGATION_PROBABILITY = 0.3

# Within each slot, earlier words are drawn more often.
_WORDS = {
    "food": """sauce chicken garlic butter onion lemon cream dough cheese rice crust pasta
        filling salt tomato beef pepper broth ginger pork basil honey salmon potato bacon flour
        sugar vinegar yogurt spinach mushroom carrot celery thyme cumin paprika parsley shrimp
        lamb tofu lentil barley leek fennel squash pumpkin apple pear peach plum cherry almond
        walnut pecan hazelnut coconut vanilla cinnamon nutmeg cardamom saffron mint dill oregano
        tarragon chive shallot scallion radish turnip parsnip beet cabbage kale chard broccoli
        cauliflower asparagus artichoke eggplant zucchini cucumber avocado lime orange mango fig
        apricot raisin molasses caramel cocoa espresso ricotta feta cheddar mozzarella buttermilk
        polenta couscous quinoa noodle chickpea sesame miso mustard horseradish anchovy cod trout
        halibut scallop crab duck turkey sausage venison rhubarb quince tamarind sumac""",
    "dish": """recipe dish soup cake salad stew pie bread casserole curry tart roast risotto
        pudding chowder gratin frittata cobbler loaf omelet custard dip flatbread pilaf bisque
        crumble dumpling quiche sorbet relish terrine fritter galette porridge""",
    "cooked": """added used baked doubled halved skipped chopped roasted stirred toasted grilled
        simmered sliced browned whisked steamed grated minced chilled seasoned drained fried
        blended peeled poached braised marinated mashed strained smoked pickled blanched""",
    "tool": """oven pan skillet pot bowl blender fridge tin wok freezer microwave steamer mixer
        saucepan griddle colander ramekin processor mortar smoker""",
    "meal": """dinner lunch guests breakfast friends brunch supper family neighbors colleagues
        dessert holidays picnics birthdays potlucks weeknights""",
    "number": "ten twenty five thirty fifteen forty two three twelve eight fifty ninety",
    "very": "very really quite so rather truly simply fairly totally honestly",
    "awful": """awful terrible inedible horrible disgusting burnt dreadful vile rancid revolting
        nasty ruined hopeless foul miserable""",
    "poor": """bland dry disappointing soggy salty greasy tough boring watery heavy mushy gritty
        rubbery dull bitter stodgy gluey fussy""",
    "fair": """good nice tasty easy fine decent pleasant solid quick satisfying reliable hearty
        fresh moist tender comforting light crisp""",
    "superb": """delicious great excellent perfect wonderful amazing fantastic outstanding superb
        fabulous incredible heavenly divine stunning sublime flawless""",
}
_REMARKS = (
    "I {cooked} the {food} and {cooked} some {food}.",
    "Made this {dish} for {meal}.",
    "We had it with {food} and {food}.",
    "It took {number} minutes in the {tool}.",
    "Had no {food}, so I tried {food} instead.",
    "I did not have a large {tool}.",
    "Next time I may put more {food} in the {dish}.",
    "My {food} was {cooked} a day ahead.",
)
_OPINIONS = (
    "The {food} was {verdict}.",
    "This {dish} is {verdict}.",
    "It came out {verdict}.",
    "We found the {food} {dish} {verdict}.",
    "Overall, {verdict}.",
)
# One for each rating. A negated verdict borrows its word from the other end of the scale, so
# that single words mislead where pairs do not.
_VERDICTS = ("{very} {awful}", "{very} {poor}", "{very} {fair}", "{very} {superb}")
_NEGATED_VERDICTS = ("not {fair}", "not {superb}", "not {awful}", "not {poor}")


@public("fastig.datasets")
@dataclass(frozen=True, eq=False)
class Reviews(VersionedPickle):
    """Synthetic reviews, as returned by `make_reviews`.

    Attributes
    ----------
    texts : list of str
    ratings : ndarray of int
        From 1 to 4, one for each text.
    items : ndarray of int
        The recipe that each text reviews.
    description : str
        A one-line summary.

    See Also
    --------
    make_reviews : Creates it.

    Examples
    --------
    >>> from fastig.datasets import make_reviews
    >>> make_reviews(100).ratings.shape
    (100,)
    """

    texts: list[str]
    ratings: NDArray[np.int64]
    items: NDArray[np.int64]

    @property
    def description(self) -> str:
        """A one-line summary of the sizes and ratings."""
        sizes = " / ".join(f"{size:,}" for size in np.bincount(self.ratings, minlength=5)[1:])
        return (
            f"{len(self.texts):,} synthetic reviews of {len(np.unique(self.items)):,} recipes, "
            f"rated 1 to 4: {sizes}"
        )

    def __repr__(self) -> str:
        return f"<Reviews: {self.description}>"


@public("fastig.datasets")
def make_reviews(
    n_reviews: int = 5000,
    *,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
) -> Reviews:
    """Generate recipe reviews with skewed ratings.

    The texts are filled-in templates: good for trying the library, but no evidence about which
    method suits real reviews. Most ratings are 3 or 4, opinions often deviate from the rating,
    and negations such as "not good" reward word pairs.

    Parameters
    ----------
    n_reviews : int, default 5000
    random_state : int, Generator, RandomState or None, default 0

    Returns
    -------
    Reviews

    Raises
    ------
    ParameterError
        If ``n_reviews`` is not a positive integer.

    See Also
    --------
    fastig.io.read : Reads real data from a file.

    Examples
    --------
    >>> reviews = make_reviews(100)
    >>> len(reviews.texts)
    100
    """
    n_reviews = check_integer("n_reviews", n_reviews)
    rng = make_generator(random_state)

    n_items = -(-n_reviews // _REVIEWS_PER_ITEM)
    quality = rng.choice(len(_RATING_PROBABILITIES), n_items, p=_RATING_PROBABILITIES)
    popularity = rng.lognormal(sigma=0.7, size=n_items)
    items = rng.choice(n_items, n_reviews, p=popularity / popularity.sum())
    levels = _perturb_levels(quality[items], 0.15, rng)

    lengths = 2 + rng.poisson(3.5, n_reviews)
    sentences = _generate_sentences(_perturb_levels(np.repeat(levels, lengths), 0.45, rng), rng)
    ends = np.cumsum(lengths)
    texts = [
        " ".join(sentences[start:end]) for start, end in zip(ends - lengths, ends, strict=True)
    ]
    return Reviews(texts, levels + 1, items.astype(np.int64))


def _perturb_levels(
    levels: NDArray[np.int64], probability: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Move each level one step up or down the scale with the given ``probability``."""
    steps = rng.choice(
        [-1, 0, 1], len(levels), p=[probability / 2, 1 - probability, probability / 2]
    )
    return np.asarray(np.clip(levels + steps, 0, len(_RATING_PROBABILITIES) - 1), dtype=np.int64)


def _generate_sentences(levels: NDArray[np.int64], rng: np.random.Generator) -> list[str]:
    """One sentence for each level: an opinion at that level, or an uninformative remark."""
    sentence_count = len(levels)
    verdicts = np.where(
        rng.random(sentence_count) < _NEGATION_PROBABILITY,
        np.array(_NEGATED_VERDICTS, dtype=object)[levels],
        np.array(_VERDICTS, dtype=object)[levels],
    )
    templates = np.where(
        rng.random(sentence_count) < _OPINION_PROBABILITY,
        rng.choice(np.array(_OPINIONS, dtype=object), sentence_count),
        rng.choice(np.array(_REMARKS, dtype=object), sentence_count),
    )
    text = "\n".join(
        template.replace("{verdict}", verdict)
        for template, verdict in zip(templates, verdicts, strict=True)
    )
    for slot, words in _WORDS.items():
        text = _fill_slot(text, "{" + slot + "}", words.split(), rng)
    return text.split("\n")


def _fill_slot(text: str, slot: str, words: list[str], rng: np.random.Generator) -> str:
    """Replace each ``slot`` by a word drawn by Zipf's law."""
    first, *segments = text.split(slot)
    weights = 1 / np.arange(1, len(words) + 1)
    drawn = rng.choice(len(words), len(segments), p=weights / weights.sum()).tolist()
    return first + "".join(
        words[word] + segment for word, segment in zip(drawn, segments, strict=True)
    )
