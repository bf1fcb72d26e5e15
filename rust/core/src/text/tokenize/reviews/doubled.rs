//! Common English words with a double letter.
//!
//! A word is omitted where its form with a single letter is the likelier one to be stretched:
//! "loot" would turn "loooot" into itself, not into "lot". "very" and "crazy" are here
//! because the spelling rules would give them a double letter.

/// The words of each initial from a to z.
pub(super) const WORDS: [&str; 26] = [
    "access accommodate accommodating accommodation across actually add address afford \
     affordable afternoon agree agreed ahh all allow annoy appeal appetizer apple appreciate \
     arrive assist attention attitude attractive awfully aww",
    "baggy ball balloon baseball bass bathroom beautifully bedroom beef been beer bell belly \
     berry better between bigger biggest bill bitter bless bliss blood bloom blurry boo boohoo \
     book boom boost boot boss bottle bottom breeze breezy brilliant broccoli brr bubble buffet \
     bummer business butt butter button buzz",
    "call cancellation carrot carry cheer cheese cheesecake cheesy cherry chill choose class \
     classic cliff coffee cook cookie cool correct cotton crazy creep croissant cross cuddly",
    "daddy deep dessert different difficult dinner disappoint disappointment dizzy doll door \
     dress drool dull",
    "eek effect effort embarrass especially eww excellent express",
    "fall feed feel feet fell fill finally fitted fitting flatter flawless floor fluff food \
     fool foot football free freeze freezing full funny fuss fuzz",
    "geez getting glass gonna good goodbye goodie goodness gooey goof google gotta green greet \
     grill gross grr guess",
    "hall happen happier happiest happiness happy hawaii hell hello hill hmm holler hollywood \
     hoodie hook hooray horrible horribly horrid horror hottest hurry",
    "ill immediately impossible impress impressive indeed inn issue",
    "jazz jeez jelly",
    "keep kidding kill kiss knee",
    "less letter little look loose lotta luggage",
    "mall mass massage massive matter meet mellow mess message middle miss mommy mood moon \
     muffin mushroom",
    "need noodle noon",
    "occasion odd off offer office ooh oomph oops ooze",
    "pass pattern pepper pizza pool poor possible press prettier pretty proof puff pull puppy",
    "queen",
    "really recommend roll roof room rubbish",
    "school screen seafood see seem sell sheer sheet shh shoot shopping silly skinny sleep \
     sleeve small smell smooth soon sorry speed spoon staff steep still street stress stuff \
     stunning success suggest summer supposed sweet swimming swiss",
    "tall teeny tell terrible terribly terrific three till tomorrow too took tool tooth totally \
     tree tummy",
    "unflattering unhappy unless upper usually utter",
    "very villa",
    "waffle wall wanna wee weed week well wheel whoop will willing wonderfully woo wood woohoo \
     wool worry",
    "",
    "yahoo yell yellow yippee yummo yummy yuppie",
    "zipper zoo zoom",
];

/// The suffixes that may follow a listed word.
pub(super) const SUFFIXES: [&str; 10] =
    ["", "s", "es", "ed", "ing", "er", "est", "y", "ly", "ness"];
