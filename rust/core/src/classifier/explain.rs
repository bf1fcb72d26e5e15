//! The terms of one margin, by feature.

use super::linear_model::LinearModel;
use super::rows::{MatrixRows, RowSource, sum_duplicates};
use crate::error::ensure;
use crate::linear::compute_log1p;
use crate::{Matrix, Result, Workers, memory};

/// One feature's term of a margin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Contribution {
    /// The feature.
    pub column: u32,
    /// Its count in the document.
    pub count: f64,
    /// The term.
    pub value: f64,
}

/// A margin, as the sum of an intercept and contributions.
#[derive(Debug, Clone, PartialEq)]
pub struct Explanation {
    /// The term that depends on no feature.
    pub intercept: f64,
    /// The features of the document, by descending absolute value and then by column.
    pub contributions: Vec<Contribution>,
}

impl LinearModel {
    /// Splits the margin of `class` for one document: one row, or a grouped model's row per text.
    pub fn explain(
        &self,
        document: &Matrix<'_>,
        class: usize,
        workers: &Workers,
    ) -> Result<Explanation> {
        let source = MatrixRows::new(document, workers)?;
        let (row_count, width) = (self.count_rows(&source)?, self.get_view_width());
        ensure!(self.grouped || row_count == 1, "document must have 1 row, not {row_count}");
        ensure!(class < self.class_count, "class {class} exceeds {}", self.class_count - 1);
        let (mut scratch, mut buffer) = (source.create_scratch(), Vec::new());
        let (mut entries, mut contributions, mut pending_work) = (Vec::new(), Vec::new(), 0);
        for row in 0..row_count {
            workers.check_interrupt_after(&mut pending_work, 50 * entries.len())?;
            entries.clear();
            source.read_row(row, &mut scratch, &mut entries, workers)?;
            let sums = self.sum_views(&entries, &mut buffer)?;
            memory::reserve(&mut contributions, entries.len())?;
            contributions.extend(entries.iter().map(|&(column, count)| {
                let views = self.get_feature(column).chunks_exact(width);
                let terms = views.zip(sums.iter().step_by(width)).map(|(view, inverse_norm)| {
                    let weight = self.combine(class, row_count, |output| view[1 + output].into());
                    f64::from(view[0]) * inverse_norm * weight
                });
                let value = compute_log1p(count) * terms.sum::<f64>() / row_count as f64;
                Contribution { column, count, value }
            }));
        }
        let add = |sum: &mut Contribution, term: &Contribution| {
            sum.count += term.count;
            sum.value += term.value;
        };
        sum_duplicates(&mut contributions, |term| term.column, add);
        contributions.sort_by(|left, right| right.value.abs().total_cmp(&left.value.abs()));
        let intercept = self.combine(class, row_count, |output| self.intercepts[output]);
        Ok(Explanation { intercept, contributions })
    }
}
