//! Brown clusters: learning them from a corpus, and replacing words with them.

mod agglomerate;
mod log_table;
#[cfg(test)]
mod tests;
mod window;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

pub use agglomerate::MAX_CLUSTERS;

use crate::error::ensure;
use crate::text::corpus::{Corpus, GAP, to_remapped_ids};
use crate::text::interner::StringInterner;
use crate::{Result, Workers, memory};

/// The cluster of unseen words, and of those seen fewer than [`MIN_WORD_COUNT`] times.
const RARE: &str = "RARE";
const MIN_WORD_COUNT: u64 = 4;

/// The words of a training corpus that are not rare, most frequent first, and their clusters.
pub struct Clusters {
    words: StringInterner,
    clusters: Vec<u32>,
    names: Vec<String>,
}

impl Clusters {
    /// Learns `n_clusters` clusters, or one per word if there are fewer words. Tags are ignored.
    pub fn fit(corpus: &Corpus, n_clusters: usize, workers: &Workers) -> Result<Self> {
        let mut tokens = Cow::from(&corpus.tokens);
        if corpus.tagged {
            let id = |(word, id)| if corpus.is_tag(word) { GAP } else { id as u32 };
            let ids = corpus.words.iter().zip(0..corpus.words.len()).map(id);
            tokens = to_remapped_ids(&corpus.tokens, &memory::collect(ids)?, workers)?.into();
        }
        let clusters = agglomerate::cluster_words(
            &tokens,
            corpus.words.len(),
            n_clusters,
            MIN_WORD_COUNT,
            workers,
        )?;
        let counts = agglomerate::count_words(&tokens, corpus.words.len(), workers)?;

        let mut members = memory::with_capacity(counts.len())?;
        members.extend(
            (0..counts.len())
                .filter_map(|word| Some((Reverse(counts[word]), word as u32, clusters[word]?))),
        );
        workers.sort(&mut members)?;
        Self::from_parts(
            StringInterner::from_distinct(
                members.iter().map(|member| corpus.words.resolve(member.1)),
            )?,
            memory::collect(members.iter().map(|member| member.2))?,
        )
    }

    /// The words, and the cluster of each.
    pub fn as_parts(&self) -> (&StringInterner, &[u32]) {
        (&self.words, &self.clusters)
    }

    /// The inverse of [`Self::as_parts`].
    pub fn from_parts(words: StringInterner, clusters: Vec<u32>) -> Result<Self> {
        let max_cluster = clusters.iter().copied().max().unwrap_or(0) as usize;
        ensure!(
            words.len() == clusters.len() && max_cluster < MAX_CLUSTERS,
            "the pickled Brown clusters are corrupt: each word needs one cluster id below {MAX_CLUSTERS}"
        );
        // Leading zeros make the names sort as the numbers do.
        let width = max_cluster.to_string().len();
        Ok(Self {
            words,
            clusters,
            names: (0..=max_cluster).map(|id| format!("C{id:0width$}")).collect(),
        })
    }

    /// The name of each word's cluster, and the word.
    pub fn iter_members(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.words.iter().zip(0..)).map(|(word, id)| (self.get_cluster_name(id), word))
    }

    /// Returns `corpus` with each word replaced by the name of its cluster.
    pub fn apply(&self, corpus: &Corpus, workers: &Workers) -> Result<Corpus> {
        let name = |word| match self.words.find(word) {
            _ if corpus.is_tag(word) => word,
            Some(id) => self.get_cluster_name(id),
            None => RARE,
        };
        let names = memory::collect(corpus.words.iter().map(name))?;
        let (words, ids) = StringInterner::from_unsorted(&names, workers)?;
        let tokens = to_remapped_ids(&corpus.tokens, &ids, workers)?;
        let starts = memory::collect(corpus.starts.iter().copied())?;
        Corpus::new(Arc::new(words), tokens, starts, corpus.tagged)
    }

    fn get_cluster_name(&self, word: u32) -> &str {
        &self.names[self.clusters[word as usize] as usize]
    }
}
