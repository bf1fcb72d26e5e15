use unicode_normalization::UnicodeNormalization;

use super::*;

/// Joins the tokens with spaces, and marks each sentence end with `|`.
fn format_tokens(text: &str) -> String {
    let mut fragments = Vec::new();
    tokenize(text, &mut |token| {
        fragments.push(match token {
            Token::Text(text) | Token::Placeholder(text) => text.to_owned(),
            Token::SentenceEnd => "|".to_owned(),
            Token::Boundary => return,
        });
    });
    fragments.join(" ")
}

/// Each case is a name, a text, and its tokens without the last end of a sentence.
macro_rules! cases {
    ($($name:ident: $text:expr => $expected:expr;)+) => {$(
        #[test]
        fn $name() {
            assert_eq!(format_tokens($text), format!("{} |", $expected));
        }
    )+};
}

cases! {
    addresses: "see https://a.example/b?c=1&d, (WWW.example.de/x)." => "see URL , ( URL ) .";
    bare_hosts: "at my-shop.example.com/a or example.co.uk. Ok" => "at URL or URL . | Ok";
    mail: "to a.b@example.de, now" => "to URL , now";
    no_hosts: "good.it fits.Net.come" => "good . | it fits . | Net . | come";
    address_before_ideographs: "http://example.com很好" => "URL 很 好";
    emoticons: ":) ;-) :D :-((( =] :'( <333 ^_^ xD (: :/ good:)ok" => "EMO ".repeat(11) + "good EMO ok";
    no_emoticons: "note:Price a:(b) <30" => "note : Price a : ( b ) < KNUMK";
    emoji: "a😍😍😍b 👍🏽 👩‍👩‍👧 🇩🇪🇫🇷 ❤️ 1️⃣ ®" => "a EMO b EMO EMO EMO EMO EMO EMO ®";
    numbers: "7 1,200.50 x 3/4 x .5 1 1/2 10-15 9:30 - 10 ½ ٣٤ 2nd 8x10 5'4"
        => "KNUMK KNUMK x KNUMK x KNUMK KNUMK KNUMK KNUMK KNUMK KNUMK KNUMK KNUMK";
    units: "$20 5lbs 10am 50% mp3 1990's" => "$ KNUMK KNUMK lbs KNUMK am KNUMK % mp3 KNUMK 's";
    stretched_to_single: "sooooo loooove yesss looot hooot" => "so love yes lot hot";
    stretched_to_double: "yuuummmy yuuummmmy goooood tooo reeeallly cooolest"
        => "yummy yummy good too really coolest";
    stretched_by_spelling: "basicallllly uselessss runnner loveeed appproach niiiccceee waaayy"
        => "basically useless runner loved approach nice way";
    stretched_keeps_case: "SOOOO Goood Ooooh Mmmmm" => "SO Good Ooh Mmm";
    stretched_abroad: "schöööön дааааа" => "schön да";
    not_stretched: "good www III viii XXXL Schifffahrt A1000 ははは"
        => "good www III viii XXXL Schifffahrt A1000 ははは";
    stretched_marks: "wow!!!! what?!?! so.... ok… a---b" => "wow ! | what ? ! | so ... ok ... a - b";
    run_on: "cake,however good.The well-made" => "cake , however good . | The well - made";
    closing_marks: "(“Nice.”) Yes" => "( \" Nice . \" ) | Yes";
    abbreviations: "Mr. Li, e.g. in the U.S. had 2 oz. of it etc. Then 1st. No"
        => "Mr . Li , e.g. in the U.S. had KNUMK oz . of it etc . | Then KNUMK . | No";
    blank_line: "a\nb\r\n\r\nc" => "a b | c";
    contractions: "don't I've friend's CAN'T won't cannot shouldn't've"
        => "do n't I 've friend 's CA N'T wo n't can not should n't 've";
    curly_contractions: "don’t I´m it`s" => "do n't I 'm it 's";
    other_apostrophes: "o’clock 'nice' kids'" => "o'clock ' nice ' kids '";
    combining_marks: "हिन्दी cafe\u{301} İzmir می\u{200c}خواهم" => "हिन्दी café İzmir می\u{200c}خواهم";
    ideographs: "很好ok。不错！" => "很 好 ok 。 | 不 错 ！";
}

#[test]
fn blank_text_has_no_tokens() {
    assert_eq!(format_tokens(""), "");
    assert_eq!(format_tokens(" \n\n\0\u{feff}\u{301}"), "");
}

#[test]
fn listed_words_survive_stretching_of_any_letter() {
    for word in doubled::WORDS.iter().flat_map(|line| line.split_whitespace()) {
        for offset in 0..word.len() {
            let stretched =
                [&word[..offset], &word[offset..=offset].repeat(3), &word[offset..]].concat();
            assert_eq!(format_tokens(&stretched), format!("{word} |"), "{stretched}");
        }
    }
}

const FRAGMENTS: &str = "a|o|ooo|D|x|s|n't|cannot|Mr|www|http://|.com|é|e\u{301}|ß|İ|好|ह|ि|1|½|٣| | |\n|\
    .|.|,|!|?|:|;|-|_|/|@|(|)|<|3|^|'|’|ʼ|\"|…|。|😍|🇩|🏽|\u{200d}|\u{fe0f}|\u{20e3}|\u{ad}|\0";

fn generate_random_texts() -> impl Iterator<Item = String> {
    let fragments: Vec<_> = FRAGMENTS.split('|').collect();
    let mut random = fastrand::Rng::with_seed(0);
    (0..30_000).map(move |_| {
        let mut text = String::new();
        for _ in 0..random.usize(1..12) {
            match random.u8(..20) {
                0 => text.push(random.char('\u{80}'..'\u{20000}')),
                _ => text.push_str(fragments[random.usize(..fragments.len())]),
            }
        }
        text
    })
}

#[test]
fn tokens_and_sentences_are_never_empty() {
    for text in generate_random_texts() {
        let mut open = false;
        tokenize(&text, &mut |token| {
            match token {
                Token::Text(t) => assert!(!t.is_empty() && !t.contains([' ', '\n']), "{text:?}"),
                Token::SentenceEnd => assert!(open, "{text:?}"),
                Token::Placeholder(_) => {}
                Token::Boundary => return,
            }
            open = token != Token::SentenceEnd;
        });
        assert!(!open, "{text:?}");
    }
}

#[test]
fn paragraphs_do_not_affect_one_another() {
    for text in generate_random_texts() {
        let alone = format_tokens(&text);
        let twice = format_tokens(&format!("{text}\n\n{text}"));
        assert_eq!(twice, format!("{alone} {alone}").trim(), "{text:?}");
    }
}

#[test]
fn fast_path_matches_slow_path() {
    // A tab after a word forces the slow path.
    for text in generate_random_texts().filter(|text| !text.contains(char::is_numeric)) {
        assert_eq!(format_tokens(&text), format_tokens(&text.replace(' ', "\t")), "{text:?}");
    }
}

#[test]
fn nfc_and_nfd_give_equal_tokens() {
    for text in ["créée", "ééééh", "seeé", ":Dé", "a.é", "café's", "2sé", "한국어", "a.coḿ"]
    {
        assert_eq!(format_tokens(&text.nfd().collect::<String>()), format_tokens(text));
    }
}

/// A rule that read a run again from each of its characters would take hours here.
#[test]
fn long_runs_take_linear_time() {
    let units = [
        "a",
        "a.",
        "ab-",
        "a@",
        "a'",
        "aaab",
        ":",
        ":(a",
        "1.",
        "!?",
        ".)",
        "\u{301}",
        "😍\u{200d}",
    ];
    for unit in units {
        let format_tokens = format_tokens(&format!("{} end", unit.repeat(100_000)));
        assert!(format_tokens.ends_with("end |"), "{unit}");
    }
}
