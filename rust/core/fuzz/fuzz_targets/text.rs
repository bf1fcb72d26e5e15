//! Every tokeniser and the vectoriser, on any text. The first bytes choose the options.

#![no_main]

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use fastig_core::text::{
    Analyzer, Clusters, Corpus, CorpusBuilder, FrequencyLimits, NgramSpec, Normalizer, Text,
    TokenRule, Tokenizer, Vocabulary, fit_transform, list_stemmers, split_sentences,
};
use fastig_core::{Csr, Result, Workers};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((&options, text)) = data.split_first_chunk() {
        check_input(options, &String::from_utf8_lossy(text)).expect("all of this input is valid");
    }
});

/// Built once, since compiling patterns and character sets would take most of the time.
static NORMALIZERS: LazyLock<Vec<Arc<Normalizer>>> = LazyLock::new(|| {
    let rules: [fn() -> TokenRule; 6] = [
        || TokenRule::Words,
        || TokenRule::Reviews,
        || TokenRule::from_sklearn("14.0"),
        || TokenRule::from_pattern(r"[^.,]*").expect("the pattern is valid"),
        || TokenRule::from_pattern(r"#(\w+)?").expect("the pattern is valid"),
        || TokenRule::Pretokenized,
    ];
    let mut normalizers = Vec::new();
    let mut add = |rule, analyzer, lowercase, stemmer| {
        let tokenizer = Tokenizer { rule, analyzer, lowercase };
        let normalizer = Normalizer::new(tokenizer, &["a", "the"], stemmer);
        normalizers.push(Arc::new(normalizer.expect("the stemmer exists")));
    };
    for lowercase in [false, true] {
        for rule in rules {
            add(rule(), Analyzer::Word, lowercase, None);
            add(rule(), Analyzer::Word, lowercase, Some("porter"));
        }
        add(TokenRule::Words, Analyzer::Char, lowercase, None);
        add(TokenRule::Words, Analyzer::CharWithinWord, lowercase, None);
    }
    list_stemmers().for_each(|stemmer| add(TokenRule::Words, Analyzer::Word, true, Some(stemmer)));
    normalizers
});

fn check_input([normalizer, sizes, flags]: [u8; 3], text: &str) -> Result<()> {
    let workers = Workers::new(1);
    let normalizer = &NORMALIZERS[usize::from(normalizer) % NORMALIZERS.len()];
    let tokenizer = &normalizer.tokenizer;
    let size = |field: u8| usize::from(sizes >> (2 * field) & 3);
    let is_set = |bit: u8| flags >> bit & 1 == 1;
    let is_word_analyzer = tokenizer.analyzer == Analyzer::Word;

    assert_eq!(split_sentences(text).collect::<String>(), text);
    let texts = text.split('\0').map(|text| match tokenizer.rule {
        TokenRule::Pretokenized => Text::Tokens(text.split('|').map(Into::into).collect()),
        _ => Text::Raw(text.into()),
    });
    let texts: Vec<_> = texts.collect();
    let tags = |text| tokenizer.split_for_tagger(text).concat();
    let tags = (is_word_analyzer && is_set(0)).then(|| texts.iter().map(tags).collect::<Vec<_>>());
    let mut builder = CorpusBuilder::new(normalizer.clone(), is_set(5));
    builder.add_texts(&texts, tags.as_deref(), &workers)?;
    let mut corpus = builder.build(&workers)?;
    if is_word_analyzer && is_set(1) {
        corpus = Clusters::fit(&corpus, 2, &workers)?.apply(&corpus, &workers)?;
    }

    let (min_length, max_length) = (1 + size(0), 1 + size(0) + size(1));
    let ngrams = NgramSpec::new(tokenizer.analyzer, min_length..=max_length)?;
    let limits = FrequencyLimits {
        min_count: size(2),
        min_df: size(3),
        max_df: if is_set(2) { 2 } else { usize::MAX },
        max_features: is_set(3).then_some(5),
        binary: is_set(4),
    };
    let (vocabulary, counts) = fit_transform::<i64>(&corpus, ngrams, &limits, &workers)?;
    let names: Vec<_> =
        (0..vocabulary.n_columns()).map(|column| vocabulary.get_name(column)).collect();
    assert!(names.is_sorted_by(|left, right| left < right));
    for vocabulary in [vocabulary, Vocabulary::from_terms(&names, ngrams)?] {
        assert_eq!(counts, vocabulary.transform(&corpus, limits.binary, &workers)?);
    }
    if is_word_analyzer && tags.is_none() && !limits.binary {
        check_counts(&corpus, &names, &counts.matrix, min_length..=max_length);
    }
    Ok(())
}

/// Counts each row's n-grams by their names.
fn check_counts(
    corpus: &Corpus,
    names: &[String],
    matrix: &Csr<i64>,
    lengths: std::ops::RangeInclusive<usize>,
) {
    for row in 0..corpus.n_rows() {
        let segments: Vec<_> = corpus.get_segments(row).collect();
        let get_ngrams = |length| segments.iter().flat_map(move |words| words.windows(length));
        let mut expected = BTreeMap::new();
        for run in lengths.clone().flat_map(get_ngrams) {
            if let Ok(column) = names.binary_search(&run.join(" ")) {
                *expected.entry(column as i32).or_insert(0) += 1;
            }
        }
        let entries = matrix.indptr[row] as usize..matrix.indptr[row + 1] as usize;
        let actual = entries.map(|entry| (matrix.indices[entry], matrix.values[entry]));
        assert!(actual.eq(expected));
    }
}
