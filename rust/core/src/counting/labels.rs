//! Encoding of labels as integer class codes.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use crate::{Result, memory};

/// Class codes, assigned in order of first appearance.
#[derive(Debug, Default, PartialEq)]
pub struct EncodedLabels {
    /// The class of each row.
    pub codes: Vec<u32>,
    /// The first row of each class.
    pub first_rows: Vec<usize>,
}

/// Assigns a code to each distinct value of `labels`, without sorting.
pub fn encode_labels<L: Hash + Eq + Copy>(
    labels: impl ExactSizeIterator<Item = L>,
) -> Result<EncodedLabels> {
    let mut codes = memory::zeros(labels.len())?;
    let mut encoder = LabelEncoder { code_by_label: HashMap::new(), first_rows: Vec::new() };
    // There are few classes, so most labels hit this direct-mapped cache, which takes a third of
    // the instructions of a hash map lookup.
    let (mut cache, hasher) = ([None; 256], FixedState::default());
    for (row, (code, label)) in codes.iter_mut().zip(labels).enumerate() {
        *code = match &mut cache[(hasher.hash_one(label) >> 56) as usize] {
            Some((cached, code)) if *cached == label => *code,
            slot => slot.insert((label, encoder.get_or_insert(label, row))).1,
        };
    }
    let first_rows = encoder.first_rows;
    Ok(EncodedLabels { codes, first_rows })
}

struct LabelEncoder<L> {
    code_by_label: HashMap<L, u32>,
    first_rows: Vec<usize>,
}

impl<L: Hash + Eq> LabelEncoder<L> {
    #[cold]
    fn get_or_insert(&mut self, label: L, row: usize) -> u32 {
        *self.code_by_label.entry(label).or_insert_with(|| {
            self.first_rows.push(row);
            self.first_rows.len() as u32 - 1
        })
    }
}
