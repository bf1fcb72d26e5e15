//! The K + 1 active clusters, and the information that merging each pair would lose.
//!
//! With `L(x) = x·ln x`, bigram counts `n`, and for each cluster its tokens `size` and the bigram
//! `ends` that lie in it, the information times the number of bigrams is
//! `Σ L(n[c][d]) - Σ ends[c]·ln size[c]`, plus a term that no merger changes. A pair's loss is thus
//!
//! - for each third cluster, on each side, `L(a) + L(b) - L(a + b)` of the pair's two counts with
//!   it, which is zero unless both have some, and
//! - the pair term: its bigrams with itself, and its sizes.
//!
//! A change to one count therefore corrects at most 2·K losses.

use super::log_table::LogTable;
use crate::bits::run_vectorized;
use crate::{Result, memory};

/// The sides of a word on which a neighbor can occur.
pub(super) const AFTER: usize = 0;
pub(super) const BEFORE: usize = 1;

/// Clusters in numbered slots. A free slot has no counts and no losses.
pub(super) struct Window {
    slots: usize,
    /// Slots from this index on have never contained a cluster.
    used_slots: usize,
    sizes: Vec<u32>,
    ends: Vec<i64>,
    /// `counts[side][c·slots + d]` is how often `d` occurs on that side of `c`. Each side is the
    /// transpose of the other, so that both are read by row.
    counts: [Vec<u32>; 2],
    /// The lower triangle, row by row.
    losses: Vec<i64>,
    log_table: LogTable,
}

fn get_row_offset(slot: usize) -> usize {
    slot * slot.saturating_sub(1) / 2
}

fn get_pair_index(a: usize, b: usize) -> usize {
    get_row_offset(a.max(b)) + a.min(b)
}

impl Window {
    /// Allocates free slots for clusters with `n_tokens` tokens in total.
    pub fn new(slots: usize, n_tokens: u32) -> Result<Self> {
        Ok(Self {
            slots,
            used_slots: 0,
            sizes: memory::zeros(slots)?,
            ends: memory::zeros(slots)?,
            counts: [memory::zeros(slots * slots)?, memory::zeros(slots * slots)?],
            losses: memory::zeros(get_row_offset(slots))?,
            log_table: LogTable::new(n_tokens)?,
        })
    }

    /// Fills a free slot with a word of `size` tokens, which has cluster `c` on a side
    /// `neighbor_counts[c][side]` times. Its bigrams with itself are given once, as [`AFTER`].
    pub fn insert(&mut self, slot: usize, size: u32, neighbor_counts: &[[u32; 2]]) {
        self.used_slots = self.used_slots.max(slot + 1);
        for (other, sides) in neighbor_counts.iter().enumerate() {
            let bigrams = i64::from(sides[AFTER] + sides[BEFORE]);
            if bigrams > 0 {
                self.add_to_count(slot, other, sides[AFTER]);
                self.add_to_count(other, slot, sides[BEFORE]);
                self.add_ends(other, bigrams);
                self.ends[slot] += bigrams;
            }
        }
        self.sizes[slot] = size;
        self.add_pair_terms(slot, 1);
    }

    /// Returns the slots of the pair with the minimum loss, ordered by root.
    pub fn find_cheapest_pair(&self, roots: &[usize]) -> (usize, usize) {
        let mut best = (i64::MAX, [(0, 0); 2]);
        for a in 1..self.slots {
            let row = &self.losses[get_row_offset(a)..][..a];
            let min_loss = run_vectorized(
                #[inline(always)]
                || row.iter().fold(i64::MAX, |min, &loss| min.min(loss)),
            );
            if min_loss <= best.0 {
                for b in (0..a).filter(|&b| row[b] == min_loss) {
                    let (a, b) = ((roots[a], a), (roots[b], b));
                    best = best.min((min_loss, [a.min(b), a.max(b)]));
                }
            }
        }
        let (_, [(_, first), (_, second)]) = best;
        (first, second)
    }

    /// Merges two clusters, and returns the slot that holds them and the slot that is now free.
    pub fn merge(&mut self, a: usize, b: usize) -> (usize, usize) {
        // The cluster with fewer bigrams tends to have fewer counts to move.
        let (kept, freed) = match self.ends[a] >= self.ends[b] {
            true => (a, b),
            false => (b, a),
        };
        self.add_pair_terms(kept, -1);
        for other in 0..self.slots {
            let target = if other == freed { kept } else { other };
            let after = self.take_count(freed, other);
            self.add_to_count(kept, target, after);
            let before = self.take_count(other, freed);
            self.add_to_count(target, kept, before);
        }
        self.sizes[kept] += std::mem::take(&mut self.sizes[freed]);
        self.ends[kept] += std::mem::take(&mut self.ends[freed]);
        self.add_pair_terms(kept, 1);
        for other in (0..self.slots).filter(|&other| other != freed) {
            self.losses[get_pair_index(freed, other)] = 0;
        }
        (kept, freed)
    }

    fn get_count(&self, side: usize, slot: usize, neighbor: usize) -> u32 {
        self.counts[side][slot * self.slots + neighbor]
    }

    fn take_count(&mut self, left: usize, right: usize) -> u32 {
        let count = self.get_count(AFTER, left, right);
        if count > 0 {
            self.set_count(left, right, 0);
        }
        count
    }

    fn add_to_count(&mut self, left: usize, right: usize, increment: u32) {
        if increment > 0 {
            self.set_count(left, right, self.get_count(AFTER, left, right) + increment);
        }
    }

    /// Sets how often `right` follows `left`, and updates the losses for which either is the third
    /// cluster.
    fn set_count(&mut self, left: usize, right: usize, new: u32) {
        let old = self.get_count(AFTER, left, right);
        let log_table = &self.log_table;
        let change = log_table.x_ln_x(new) - log_table.x_ln_x(old);
        for (side, third, member) in [(AFTER, left, right), (BEFORE, right, left)] {
            let row = &mut self.counts[side][third * self.slots..][..self.used_slots];
            row[member] = new;
            if left == right {
                continue;
            }
            // Most counts are zero, and a bit mask skips them without a branch per count.
            for (start, chunk) in (0..).step_by(32).zip(row.chunks(32)) {
                let bits = chunk.iter().enumerate();
                let mut present = bits.fold(0, |mask, (bit, &n)| mask | u32::from(n > 0) << bit);
                while present != 0 {
                    let other = start + present.trailing_zeros() as usize;
                    present &= present - 1;
                    if other != left && other != right {
                        self.losses[get_pair_index(member, other)] += change
                            + log_table.x_ln_x(old + row[other])
                            - log_table.x_ln_x(new + row[other]);
                    }
                }
            }
        }
    }

    /// The loss per bigram end in `slot` when it is merged with `other`.
    fn compute_size_loss(&self, slot: usize, other: usize) -> i64 {
        let size = self.sizes[slot];
        self.log_table.ln(size + self.sizes[other]) - self.log_table.ln(size)
    }

    fn add_ends(&mut self, slot: usize, increment: i64) {
        self.ends[slot] += increment;
        if self.sizes[slot] > 0 {
            for other in (0..self.used_slots).filter(|&other| other != slot) {
                self.losses[get_pair_index(slot, other)] +=
                    increment * self.compute_size_loss(slot, other);
            }
        }
    }

    /// Adds `sign` times the pair term to the loss of every pair that contains `slot`.
    fn add_pair_terms(&mut self, slot: usize, sign: i64) {
        for other in (0..self.used_slots).filter(|&other| other != slot) {
            let within = [
                self.get_count(AFTER, slot, slot),
                self.get_count(AFTER, slot, other),
                self.get_count(BEFORE, slot, other),
                self.get_count(AFTER, other, other),
            ];
            let separate_terms: i64 = within.iter().map(|&n| self.log_table.x_ln_x(n)).sum();
            let pair_term = separate_terms - self.log_table.x_ln_x(within.iter().sum())
                + self.ends[slot] * self.compute_size_loss(slot, other)
                + self.ends[other] * self.compute_size_loss(other, slot);
            self.losses[get_pair_index(slot, other)] += sign * pair_term;
        }
    }
}
