//! The n-grams that are columns, as a trie. Names are built on demand.

use std::sync::OnceLock;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::spec::NgramSpec;
use super::trie::{EdgeTable, Node, ROOT};
use crate::error::ensure;
use crate::memory::{convert_reserve_error, push};
use crate::text::interner::{MAX_IDS, StringInterner};
use crate::text::tokenize::Analyzer;
use crate::{Result, memory};

/// The columns of a matrix of n-grams.
pub struct Vocabulary {
    pub(super) ngrams: NgramSpec,
    pub(super) words: StringInterner,
    pub(super) nodes: Vec<Node>,
    /// The node of each column. Other nodes are only prefixes.
    pub(super) columns: Vec<u32>,
    /// Built by the first `transform`.
    pub(super) edges: OnceLock<EdgeTable>,
}

impl Vocabulary {
    fn new(words: StringInterner, nodes: Vec<Node>, columns: Vec<u32>, ngrams: NgramSpec) -> Self {
        Self { ngrams, words, nodes, columns, edges: OnceLock::new() }
    }

    /// Copies only those of `words` that `nodes` use.
    pub(super) fn with_used_words(
        words: &StringInterner,
        mut nodes: Vec<Node>,
        columns: Vec<u32>,
        ngrams: NgramSpec,
    ) -> Result<Self> {
        let mut used = StringInterner::default();
        let mut ids = memory::collect((0..words.len()).map(|_| None))?;
        for [_, word] in &mut nodes {
            *word = match &mut ids[*word as usize] {
                Some(id) => *id,
                vacant => *vacant.insert(used.intern(words.resolve(*word))?),
            };
        }
        Ok(Self::new(used, nodes, columns, ngrams))
    }

    /// The vocabulary whose columns have these names, in this order.
    pub fn from_terms(terms: &[impl AsRef<str>], ngrams: NgramSpec) -> Result<Self> {
        let (mut words, mut nodes) = (StringInterner::default(), Vec::new());
        let mut node_ids = HashMap::new();
        let mut extend = |parent, word: &str| -> Result<u32> {
            let node = [parent, words.intern(word)?];
            node_ids.try_reserve(1).map_err(convert_reserve_error)?;
            let id = *node_ids.entry(node).or_insert(nodes.len() as u32);
            if id as usize == nodes.len() {
                ensure!(
                    nodes.len() < MAX_IDS,
                    "the number of n-grams exceeds the limit of {MAX_IDS}"
                );
                push(&mut nodes, node)?;
            }
            Ok(id)
        };
        let mut columns = memory::with_capacity(terms.len())?;
        for (column, term) in terms.iter().map(AsRef::as_ref).enumerate() {
            ensure!(!term.is_empty(), "term {column} of the vocabulary is empty. Remove it");
            columns.push(match ngrams.analyzer {
                Analyzer::Word => term.split(' ').try_fold(ROOT, &mut extend)?,
                _ => term.split_inclusive(|_| true).try_fold(ROOT, &mut extend)?,
            });
        }
        Self::from_parts(words, nodes, columns, ngrams)
    }

    /// The words, each node's parent and word, each column's node, and the kind of n-grams.
    pub fn as_parts(&self) -> (&StringInterner, &[[u32; 2]], &[u32], NgramSpec) {
        (&self.words, &self.nodes, &self.columns, self.ngrams)
    }

    /// The inverse of [`Self::as_parts`].
    pub fn from_parts(
        words: StringInterner,
        nodes: Vec<[u32; 2]>,
        columns: Vec<u32>,
        ngrams: NgramSpec,
    ) -> Result<Self> {
        let is_valid = |(&[parent, word], node): (&Node, u32)| {
            (parent == ROOT || parent < node) && (word as usize) < words.len()
        };
        ensure!(
            nodes.len() <= MAX_IDS
                && nodes.iter().zip(0..).all(is_valid)
                && columns.iter().all(|&node| (node as usize) < nodes.len()),
            "the pickled vocabulary is corrupt: a node id or word id is out of range"
        );
        let vocabulary = Self::new(words, nodes, columns, ngrams);
        let mut seen = memory::zeros(vocabulary.nodes.len())?;
        for (column, &node) in vocabulary.columns.iter().enumerate() {
            ensure!(
                !std::mem::replace(&mut seen[node as usize], true),
                "{:?} is in the vocabulary twice. List each n-gram once",
                vocabulary.get_name(column)
            );
        }
        Ok(vocabulary)
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// Returns the name of `column`. Panics if it is out of range.
    pub fn get_name(&self, column: usize) -> String {
        let mut name = String::new();
        self.write_name(column, &mut name);
        name
    }

    /// Like [`Self::get_name`], but reuses the buffer `name`.
    pub fn write_name(&self, column: usize, name: &mut String) {
        name.clear();
        let words = (self.iter_ancestors(self.columns[column])).map(|node| self.nodes[node][1]);
        let words: SmallVec<u32, 8> = words.collect();
        for (index, &word) in words.iter().rev().enumerate() {
            name.push_str(if index > 0 { self.ngrams.get_separator() } else { "" });
            name.push_str(self.words.resolve(word));
        }
    }

    /// Returns the vocabulary of only `columns`, in that order. Panics if one is out of range.
    pub fn restrict(&self, columns: &[usize]) -> Result<Self> {
        let mut ids = memory::collect(self.nodes.iter().map(|_| None))?;
        for node in columns.iter().flat_map(|&column| self.iter_ancestors(self.columns[column])) {
            ids[node] = Some(0);
        }
        let mut nodes = Vec::new();
        for (node, &[parent, word]) in self.nodes.iter().enumerate() {
            if ids[node].is_some() {
                ids[node] = Some(nodes.len() as u32);
                let parent = ids.get(parent as usize).copied().flatten();
                push(&mut nodes, [parent.unwrap_or(ROOT), word])?;
            }
        }
        let get_node = |&column: &usize| {
            ids[self.columns[column] as usize].expect("every column's node is marked")
        };
        let columns = memory::collect(columns.iter().map(get_node))?;
        let kept = Self::with_used_words(&self.words, nodes, columns, self.ngrams)?;
        Self::from_parts(kept.words, kept.nodes, kept.columns, kept.ngrams)
    }

    /// A node and its prefixes, longest first.
    fn iter_ancestors(&self, node: u32) -> impl Iterator<Item = usize> {
        let parent =
            |&node: &u32| Some(self.nodes[node as usize][0]).filter(|&parent| parent != ROOT);
        std::iter::successors(Some(node), parent).map(|node| node as usize)
    }
}
