//! Fixed-point logarithms of counts, so that incremental loss updates accumulate no error.

use crate::{Result, memory};

const MAX_ENTRIES: usize = 1 << 20;

/// Fixed-point natural logarithms, with ln 0 = 0.
///
/// Within the table, ln(a·b) is exactly ln a + ln b. Mathematically equal losses are therefore
/// equal here, and the tie-breaking rule decides between them instead of rounding error.
pub(super) struct LogTable {
    table: Vec<i64>,
    scale: f64,
}

impl LogTable {
    /// Uses the highest precision at which `12·total·ln total` fits an `i64`.
    pub fn new(total: u32) -> Result<Self> {
        let len = (total as usize).min(MAX_ENTRIES) + 1;
        let mut log_table = Self {
            table: memory::zeros(len)?,
            scale: (1_u64 << (22 + total.leading_zeros())) as f64,
        };
        for number in 2..len {
            // An entry that no smaller factor has written is a prime.
            if log_table.table[number] == 0 {
                log_table.table[number] = log_table.compute_ln(number as u32);
            }
            for factor in 2..=number.min((len - 1) / number) {
                log_table.table[number * factor] =
                    log_table.table[number] + log_table.table[factor];
            }
        }
        Ok(log_table)
    }

    #[cold]
    fn compute_ln(&self, count: u32) -> i64 {
        (f64::from(count).ln() * self.scale).round() as i64
    }

    #[inline]
    pub fn ln(&self, count: u32) -> i64 {
        match self.table.get(count as usize) {
            Some(&logarithm) => logarithm,
            None => self.compute_ln(count),
        }
    }

    #[inline]
    pub fn x_ln_x(&self, count: u32) -> i64 {
        i64::from(count) * self.ln(count)
    }
}
