//! Brown clustering: greedy agglomeration that preserves the mutual information of adjacent tokens.
//!
//! The K most frequent words each start a cluster. Each further word, by descending frequency, is
//! added as cluster K + 1, and the pair of clusters with the minimum loss is merged. The
//! information is `Σ p(c, d)·ln(p(c, d) / (p(c)·p(d)))` over the current clusters, where `p(c)` is
//! a fraction of all tokens and `p(c, d)` a fraction of all bigrams. Rare words are ignored.
//!
//! Frequency ties are broken by word id. A cluster's root is its first word in that order, and loss
//! ties are broken in favor of the pair with the earlier roots.

use std::cmp::Reverse;

use super::window::{AFTER, BEFORE, Window};
use crate::error::ensure;
use crate::text::corpus::GAP;
use crate::{Result, Workers, memory};

/// The maximum number of clusters. K clusters take 12·K² bytes, and K²/2 steps per word.
pub const MAX_CLUSTERS: usize = 5_000;

const TOKENS_PER_CHECK: usize = 1 << 18;

/// The cluster of each word, or `None` for one seen fewer than `min_count` times, or never.
///
/// `tokens` contains ids below `n_words`, with [`GAP`] between texts. Cluster ids are assigned by
/// descending frequency, then by root. There are `n_clusters` of them, unless fewer words qualify.
pub fn cluster_words(
    tokens: &[u32],
    n_words: usize,
    n_clusters: usize,
    min_count: u64,
    workers: &Workers,
) -> Result<Vec<Option<u32>>> {
    ensure!(
        (1..=MAX_CLUSTERS).contains(&n_clusters),
        "brown_clusters must be from 1 to {MAX_CLUSTERS}, not {n_clusters}"
    );
    ensure!(
        tokens.len().max(n_words) <= u32::MAX as usize,
        "Brown clustering takes at most {} tokens and words, got {} and {n_words}; train on a sample",
        u32::MAX,
        tokens.len()
    );
    let counts = count_words(tokens, n_words, workers)?;
    let mut words = memory::collect(0..n_words as u32)?;
    words.retain(|&word| u64::from(counts[word as usize]) >= min_count.max(1));
    words.sort_unstable_by_key(|&word| (Reverse(counts[word as usize]), word));

    // Below, a word is identified by its rank, which is its index in `words`.
    let mut ranks = memory::collect((0..n_words).map(|_| None))?;
    for (rank, &word) in words.iter().enumerate() {
        ranks[word as usize] = Some(rank as u32);
    }
    let mut sizes = memory::collect(words.iter().map(|&word| counts[word as usize]))?;
    let mut union_find = UnionFind(memory::collect(0..words.len() as u32)?);
    if words.len() > n_clusters {
        let bigrams = BigramIndex::new(tokens, &ranks, words.len(), workers)?;
        merge_greedily(&bigrams, &sizes, n_clusters, &mut union_find, workers)?;
    }

    let mut clusters = Vec::new();
    for rank in 0..words.len() {
        match union_find.find(rank) {
            root if root == rank => clusters.push(root),
            root => sizes[root] += sizes[rank],
        }
    }
    clusters.sort_by_key(|&root| Reverse(sizes[root]));
    let mut cluster_ids = memory::zeros(words.len())?;
    for (cluster_id, root) in (0..).zip(clusters) {
        cluster_ids[root] = cluster_id;
    }
    for rank in ranks.iter_mut().flatten() {
        *rank = cluster_ids[union_find.find(*rank as usize)];
    }
    Ok(ranks)
}

pub(super) fn count_words(tokens: &[u32], n_words: usize, workers: &Workers) -> Result<Vec<u32>> {
    let mut counts = memory::zeros(n_words)?;
    for chunk in tokens.chunks(TOKENS_PER_CHECK) {
        workers.check_interrupt()?;
        for &word in chunk.iter().filter(|&&word| word != GAP) {
            ensure!(
                (word as usize) < n_words,
                "word id {word} must be less than n_words = {n_words}"
            );
            counts[word as usize] += 1;
        }
    }
    Ok(counts)
}

/// Single-threaded, since each step depends on the previous one and is too short to parallelize.
fn merge_greedily(
    bigrams: &BigramIndex,
    sizes: &[u32],
    n_clusters: usize,
    union_find: &mut UnionFind,
    workers: &Workers,
) -> Result<()> {
    let mut window = Window::new(n_clusters + 1, sizes.iter().sum())?;
    let mut slot_of_root = memory::zeros(sizes.len())?;
    let mut root_of_slot = memory::zeros(n_clusters + 1)?;
    let mut neighbor_counts = memory::zeros::<[u32; 2]>(n_clusters + 1)?;
    let mut free_slot = 0;
    for (word, &size) in sizes.iter().enumerate() {
        workers.check_interrupt()?;
        slot_of_root[word] = free_slot;
        root_of_slot[free_slot] = word;
        neighbor_counts.fill([0; 2]);
        for side in [AFTER, BEFORE] {
            for &other in bigrams.get_neighbors(word, side) {
                neighbor_counts[slot_of_root[union_find.find(other as usize)]][side] += 1;
            }
        }
        window.insert(free_slot, size, &neighbor_counts);
        if word < n_clusters {
            free_slot += 1;
            continue;
        }
        let (first, second) = window.find_cheapest_pair(&root_of_slot);
        let kept;
        (kept, free_slot) = window.merge(first, second);
        let (root, child) = (root_of_slot[first], root_of_slot[second]);
        union_find.0[child] = root as u32;
        slot_of_root[root] = kept;
        root_of_slot[kept] = root;
    }
    Ok(())
}

/// The parent of each word: an earlier word of its cluster, or itself if it is the root.
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn find(&mut self, mut word: usize) -> usize {
        while self.0[word] as usize != word {
            self.0[word] = self.0[self.0[word] as usize];
            word = self.0[word] as usize;
        }
        word
    }
}

/// Every bigram, indexed by whichever of its two words is added last.
struct BigramIndex {
    /// The offset in `neighbors` of the list `2·word + side`.
    starts: Vec<u32>,
    neighbors: Vec<u32>,
}

impl BigramIndex {
    fn new(
        tokens: &[u32],
        ranks: &[Option<u32>],
        n_ranks: usize,
        workers: &Workers,
    ) -> Result<Self> {
        let mut starts = memory::zeros::<u32>(2 * n_ranks + 1)?;
        Self::for_each_bigram(tokens, ranks, workers, |list, _| starts[list] += 1)?;
        for list in 1..starts.len() {
            starts[list] += starts[list - 1];
        }
        let mut neighbors = memory::zeros(starts[2 * n_ranks] as usize)?;
        Self::for_each_bigram(tokens, ranks, workers, |list, neighbor| {
            starts[list] -= 1;
            neighbors[starts[list] as usize] = neighbor;
        })?;
        Ok(Self { starts, neighbors })
    }

    fn for_each_bigram(
        tokens: &[u32],
        ranks: &[Option<u32>],
        workers: &Workers,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<()> {
        let mut previous = None;
        for chunk in tokens.chunks(TOKENS_PER_CHECK) {
            workers.check_interrupt()?;
            for &word in chunk {
                let rank = ranks.get(word as usize).copied().flatten();
                match previous.zip(rank) {
                    Some((left, right)) if left >= right => visit(2 * left as usize + AFTER, right),
                    Some((left, right)) => visit(2 * right as usize + BEFORE, left),
                    None => {}
                }
                previous = rank;
            }
        }
        Ok(())
    }

    fn get_neighbors(&self, word: usize, side: usize) -> &[u32] {
        let list = 2 * word + side;
        &self.neighbors[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
