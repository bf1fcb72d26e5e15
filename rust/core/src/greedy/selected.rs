//! The selected features, and a candidate's conditional entropy given each of them.

use std::ops::Range;

use super::information::{Entropy, compute_fixed_entropy_term};
use super::layout::RowLayout;
use super::presence::{Presence, Word};
use crate::bits::{WORD, run_vectorized};
use crate::{Result, memory};

/// The number of selected features evaluated per pass: one cache line per word.
pub(super) const LANES: usize = 8;

type Lanes<T> = [T; LANES];

/// Up to [`LANES`] selected features, interleaved for SIMD.
struct Block {
    words: Vec<Lanes<u64>>,
    /// The weighted count of each feature, by group and by stratum.
    in_groups: Vec<Lanes<u64>>,
    in_strata: Vec<Lanes<u64>>,
}

/// H(X | stratum, Z) and H(X | group, Z), for a candidate X and each feature Z of a block.
#[derive(Default)]
pub(super) struct ConditionalEntropies {
    pub given_stratum: Lanes<Entropy>,
    pub given_group: Lanes<Entropy>,
}

pub(super) struct SelectedFeatures<'a> {
    layout: &'a RowLayout<'a>,
    blocks: Vec<Block>,
    len: usize,
    stratum_sizes: Vec<u64>,
    total: f64,
    /// A lookup table of the entropy term of every count. It is empty if rows are weighted.
    terms: Vec<Entropy>,
}

impl<'a> SelectedFeatures<'a> {
    pub fn new(layout: &'a RowLayout<'a>) -> Result<Self> {
        let n_strata = layout.strata.last().map_or(0, |&last| last as usize + 1);
        let mut stratum_sizes = memory::zeros(n_strata)?;
        for (&stratum, size) in layout.strata.iter().zip(&layout.sizes) {
            stratum_sizes[stratum as usize] += size;
        }
        let total: u64 = layout.sizes.iter().sum();
        let n_terms = match total <= layout.rows.len() as u64 {
            true => total as usize + 1,
            false => 0,
        };
        let total = total as f64;
        Ok(Self {
            layout,
            blocks: Vec::new(),
            len: 0,
            stratum_sizes,
            total,
            terms: memory::collect(
                (0..n_terms).map(|count| compute_fixed_entropy_term(count as f64 / total)),
            )?,
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, feature: &Presence) -> Result<()> {
        let (layout, lane) = (self.layout, self.len % LANES);
        if lane == 0 {
            self.blocks.push(Block {
                words: memory::zeros(layout.n_words())?,
                in_groups: memory::zeros(layout.sizes.len())?,
                in_strata: memory::zeros(self.stratum_sizes.len())?,
            });
        }
        let block = &mut self.blocks[self.len / LANES];
        for word in &feature.0 {
            block.words[word.word_index as usize][lane] = word.bits;
        }
        for (group, weight) in feature.iter_group_weights(layout) {
            block.in_groups[group][lane] = weight;
            block.in_strata[layout.strata[group] as usize][lane] += weight;
        }
        self.len += 1;
        Ok(())
    }

    /// Evaluates `candidate` against the selected features from index `first` to the end of that
    /// block. Returns their lanes and the entropies; `given_group` is 0 unless `BY_GROUP`.
    pub fn compute_conditional_entropies<const BY_GROUP: bool>(
        &self,
        candidate: &Presence,
        first: usize,
    ) -> (Range<usize>, ConditionalEntropies) {
        let (layout, block) = (self.layout, &self.blocks[first / LANES]);
        let lanes = first % LANES..LANES.min(self.len - first / LANES * LANES);
        let mut entropies = ConditionalEntropies::default();
        run_vectorized(
            #[inline(always)]
            || {
                let mut groups = candidate.iter_groups(layout).peekable();
                let mut in_stratum = Overlap::default();
                while let Some((group, words)) = groups.next() {
                    let overlap = self.compute_overlap(words, block, lanes.clone());
                    if BY_GROUP {
                        let (selected, size) = (&block.in_groups[group], layout.sizes[group]);
                        for lane in lanes.clone() {
                            entropies.given_group[lane] +=
                                self.compute_conditional_entropy(&overlap, selected, size, lane);
                        }
                    }
                    in_stratum.add(&overlap);
                    let stratum = layout.strata[group];
                    if groups.peek().is_none_or(|&(next, _)| layout.strata[next] != stratum) {
                        let (overlap, stratum) =
                            (std::mem::take(&mut in_stratum), stratum as usize);
                        let (selected, size) =
                            (&block.in_strata[stratum], self.stratum_sizes[stratum]);
                        for lane in lanes.clone() {
                            entropies.given_stratum[lane] +=
                                self.compute_conditional_entropy(&overlap, selected, size, lane);
                        }
                    }
                }
            },
        );
        (lanes, entropies)
    }

    /// Computes the overlap on `words`, which must belong to one group.
    #[inline(always)]
    fn compute_overlap(&self, words: &[Word], block: &Block, lanes: Range<usize>) -> Overlap {
        let (layout, mut overlap) = (self.layout, Overlap::default());
        if !layout.has_uniform_weights {
            for &Word { word_index, bits } in words {
                overlap.candidate += layout.sum_weights(word_index as usize, bits);
                for lane in lanes.clone() {
                    let both = bits & block.words[word_index as usize][lane];
                    overlap.both[lane] += layout.sum_weights(word_index as usize, both);
                }
            }
            return overlap;
        }
        for &Word { word_index, bits } in words {
            overlap.candidate += u64::from(bits.count_ones());
            for (both, selected) in overlap.both.iter_mut().zip(&block.words[word_index as usize]) {
                *both += u64::from((bits & selected).count_ones());
            }
        }
        let weight = layout.weights[words[0].word_index as usize * WORD];
        Overlap {
            candidate: overlap.candidate * weight,
            both: overlap.both.map(|rows| rows * weight),
        }
    }

    /// The contribution of rows with total weight `size` to the candidate's entropy, conditional on
    /// the feature in `lane`.
    #[inline(always)]
    fn compute_conditional_entropy(
        &self,
        overlap: &Overlap,
        selected: &Lanes<u64>,
        size: u64,
        lane: usize,
    ) -> Entropy {
        let (both, selected) = (overlap.both[lane], selected[lane]);
        self.split_entropy(both, selected)
            + self.split_entropy(overlap.candidate - both, size - selected)
    }

    #[inline(always)]
    fn split_entropy(&self, part: u64, total: u64) -> Entropy {
        if let Some(total_term) = self.terms.get(total as usize) {
            return self.terms[part as usize] + self.terms[(total - part) as usize] - total_term;
        }
        let compute_term = |weight: u64| compute_fixed_entropy_term(weight as f64 / self.total);
        match part {
            0 => 0,
            _ => compute_term(part) + compute_term(total - part) - compute_term(total),
        }
    }
}

/// Weighted counts over a set of rows: of the candidate, and of its co-occurrence with each
/// selected feature.
#[derive(Default)]
struct Overlap {
    candidate: u64,
    both: Lanes<u64>,
}

impl Overlap {
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.candidate += other.candidate;
        (self.both.iter_mut().zip(other.both)).for_each(|(sum, both)| *sum += both);
    }
}
