use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::agglomerate::{MAX_CLUSTERS, cluster_words};
use super::log_table::LogTable;
use crate::text::corpus::GAP;
use crate::{Error, Workers};

/// The mutual information in bits between adjacent clusters, computed non-incrementally.
fn compute_mutual_information(tokens: &[u32], clusters: &[Vec<u32>]) -> f64 {
    let find_cluster = |word: &u32| clusters.iter().position(|words| words.contains(word));
    let labels: Vec<_> = tokens.iter().map(find_cluster).collect();
    let n_tokens = tokens.iter().filter(|&&word| word != GAP).count() as f64;
    let n_bigrams = tokens.windows(2).filter(|pair| !pair.contains(&GAP));
    let n_bigrams = n_bigrams.count() as f64;
    let get_fraction =
        |c| labels.iter().filter(|&&label| label == Some(c)).count() as f64 / n_tokens;
    let fractions: Vec<_> = (0..clusters.len()).map(get_fraction).collect();
    let mut joint = BTreeMap::new();
    for bigram in labels.windows(2).filter_map(|pair| pair[0].zip(pair[1])) {
        *joint.entry(bigram).or_insert(0.0) += 1.0 / n_bigrams;
    }
    let term = |((c, d), p): ((usize, usize), f64)| p * (p / (fractions[c] * fractions[d])).log2();
    joint.into_iter().map(term).sum()
}

fn cluster_by_brute_force(
    tokens: &[u32],
    n_words: u32,
    k: usize,
    min_count: usize,
) -> Vec<Option<u32>> {
    let count = |word: &u32| tokens.iter().filter(|&token| token == word).count();
    let mut words: Vec<_> = (0..n_words).filter(|w| count(w) >= min_count).collect();
    words.sort_by_key(|word| Reverse(count(word)));
    let mut clusters: Vec<Vec<u32>> = Vec::new();
    for word in words {
        clusters.push(vec![word]);
        if clusters.len() > k {
            let mut best = (f64::NEG_INFINITY, Vec::new());
            for (a, b) in (0..k).flat_map(|a| (a + 1..=k).map(move |b| (a, b))) {
                let mut merged = clusters.clone();
                let moved = merged.remove(b);
                merged[a].extend(moved);
                let kept = compute_mutual_information(tokens, &merged);
                if kept > best.0 + 1e-11 {
                    best = (kept, merged);
                }
            }
            clusters = best.1;
        }
    }
    clusters.sort_by_key(|words| Reverse(words.iter().map(count).sum::<usize>()));
    let number = |word| clusters.iter().position(|words| words.contains(&word));
    (0..n_words).map(|w| number(w).map(|n| n as u32)).collect()
}

/// Skewed word frequencies, with each word depending on the one before.
fn generate_tokens(random: &mut fastrand::Rng, n_words: u32, len: usize) -> Vec<u32> {
    let mut word = 0;
    let next = |_| {
        word = match random.u32(..10) {
            0 => return GAP,
            1..5 => (word * 3 + random.u32(..3)) % n_words,
            _ => random.u32(..n_words).min(random.u32(..n_words)),
        };
        word
    };
    (0..len).map(next).collect()
}

#[test]
fn articles_nouns_and_verbs_are_found() {
    // the cat sat a dog ran the dog sat a cat ran
    let tokens = [0, 1, 2, 3, 4, 5, 0, 4, 2, 3, 1, 5];
    let numbers = cluster_words(&tokens, 6, 3, 1, &Workers::new(1)).unwrap();
    assert_eq!(numbers, [0, 1, 2, 0, 1, 2].map(Some));
    let singletons: Vec<_> = (0..6).map(|word| vec![word]).collect();
    assert!((compute_mutual_information(&tokens, &singletons) - 1.892312).abs() < 1e-6);
    let together = [vec![0, 3], vec![1, 4], vec![2, 5]];
    assert!((compute_mutual_information(&tokens, &together) - 1.597301).abs() < 1e-6);
}

#[test]
fn equals_a_brute_force_greedy_merge() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        // Short corpora have many ties.
        let len = random.usize(..[30, 300][seed as usize % 2]);
        let (n_words, k, min_count) = (random.u32(1..25), random.usize(1..8), random.usize(1..4));
        let tokens = generate_tokens(&mut random, n_words, len);
        let expected = Ok(cluster_by_brute_force(&tokens, n_words, k, min_count));
        for workers in [1, 3].map(Workers::new) {
            let actual = cluster_words(&tokens, n_words as usize, k, min_count as u64, &workers);
            assert_eq!(actual, expected, "seed {seed}");
        }
    }
}

#[test]
fn equals_brute_force_with_rows_longer_than_a_bit_mask() {
    let tokens = generate_tokens(&mut fastrand::Rng::with_seed(0), 42, 400);
    let actual = cluster_words(&tokens, 42, 34, 1, &Workers::new(1));
    assert_eq!(actual, Ok(cluster_by_brute_force(&tokens, 42, 34, 1)));
}

#[test]
fn unseen_words_are_rare_even_without_a_minimum() {
    let actual = cluster_words(&[2, GAP, 2, 0], 3, 10, 0, &Workers::new(1));
    assert_eq!(actual, Ok(vec![Some(1), None, Some(0)]));
}

#[test]
fn invalid_arguments_are_rejected() {
    for (word, k) in [(0, 0), (0, MAX_CLUSTERS + 1), (1, 2)] {
        let actual = cluster_words(&[word], 1, k, 1, &Workers::new(1));
        assert!(matches!(actual, Err(Error::Invalid(_))), "{word}, {k}");
    }
}

#[test]
fn an_interrupt_stops_clustering() {
    let workers = Workers::new(1).interruptible(|| true);
    let tokens = generate_tokens(&mut fastrand::Rng::with_seed(0), 20_000, 100_000);
    let actual = cluster_words(&tokens, 20_000, 1_000, 1, &workers);
    assert_eq!(actual, Err(Error::Interrupted));
}

#[test]
fn logarithms_are_accurate_within_and_beyond_the_table() {
    let log_table = LogTable::new(u32::MAX).unwrap();
    assert_eq!(log_table.ln(360), log_table.ln(8) + log_table.ln(45));
    for count in [1, 3, 1 << 20, (1 << 20) + 1, u32::MAX] {
        let bits = log_table.ln(count) as f64 / log_table.ln(2) as f64;
        assert!((bits - f64::from(count).log2()).abs() < 1e-5, "{count}");
    }
    assert!(log_table.x_ln_x(u32::MAX).checked_mul(12).is_some());
}
