//! Counting a matrix into a table of feature by class.

mod accumulator;
mod by_columns;
mod by_rows;
mod counters;
mod labels;
mod schedule;
mod small_matrix;
mod sparse;
mod sum;
mod table;
mod vector;

use std::ops::Range;

use accumulator::{Accumulator, DocumentCount, TokenCount, WeightedDocumentCount};
pub(crate) use accumulator::{choose_unit, to_fixed_point};
pub use labels::{EncodedLabels, encode_labels};
pub(crate) use sparse::{Count, SparseVector};
pub use table::Counts;
pub(crate) use table::{ClassCounts, Storage};
pub(crate) use vector::CountVector;

use crate::error::ensure;
use crate::matrix::{PresenceCheck, Reader};
use crate::{Error, Matrix, Result, Workers, memory};

/// The unit of counting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Basis {
    /// Documents that contain the feature. A class's size is its document count.
    #[default]
    Documents,
    /// The sum of a feature's present values. A class's size is the sum over all features.
    Tokens,
}

/// The options of [`count`].
#[derive(Debug, Clone, Copy, Default)]
pub struct CountOptions<'a> {
    /// The unit of counting.
    pub basis: Basis,
    /// A feature is present in a row if its value exceeds this non-negative threshold.
    pub present_above: f64,
    /// One non-negative weight per row. An integer weight is equivalent to repeating the row.
    pub weights: Option<&'a [f64]>,
}

/// Counts the features of `matrix` by class. `codes` holds each row's class, in `0..n_classes`.
///
/// Time and memory are O(nnz + columns). If several values are invalid, the error reports the
/// first.
pub fn count(
    matrix: &Matrix<'_>,
    codes: &[u32],
    n_classes: usize,
    options: &CountOptions<'_>,
    workers: &Workers,
) -> Result<Counts> {
    let task = CountTask::new(matrix, codes, n_classes, options, workers)?;
    let classes = match (options.basis, options.weights) {
        (Basis::Documents, None) => task.count_documents(),
        (Basis::Documents, Some(weights)) => task.count_weighted_documents(weights),
        (Basis::Tokens, weights) => task.count_tokens(weights),
    };
    if let Err(Error::Negative { .. } | Error::NotFinite { .. } | Error::Invalid(_)) = classes {
        matrix.validate(workers)?;
    }
    Ok(Counts::new(matrix.shape().1, classes?))
}

/// Checks that `weights`, if given, has one finite, non-negative value per row.
pub(crate) fn check_weights(weights: Option<&[f64]>, n_rows: usize) -> Result<()> {
    let Some(weights) = weights else {
        return Ok(());
    };
    ensure!(weights.len() == n_rows, "len(weights) is {} but X has {n_rows} rows", weights.len());
    for (row, weight) in weights.iter().enumerate() {
        ensure!(
            (0.0..f64::INFINITY).contains(weight),
            "weights[{row}] is {weight}, but weights must be finite and non-negative"
        );
    }
    Ok(())
}

struct CountTask<'a> {
    matrix: &'a Matrix<'a>,
    codes: &'a [u32],
    class_row_counts: Vec<u32>,
    present_above: f64,
    workers: &'a Workers,
}

impl<'a> CountTask<'a> {
    fn new(
        matrix: &'a Matrix<'a>,
        codes: &'a [u32],
        n_classes: usize,
        options: &CountOptions<'_>,
        workers: &'a Workers,
    ) -> Result<Self> {
        let (n_rows, present_above) = (matrix.shape().0, options.present_above);
        ensure!(codes.len() == n_rows, "len(codes) is {} but X has {n_rows} rows", codes.len());
        ensure!(present_above >= 0.0, "present_above must be at least 0, not {present_above}");
        check_weights(options.weights, n_rows)?;
        // Four striped counters per class break the dependency chain between consecutive rows.
        let mut stripes = memory::zeros::<[u32; 4]>(n_classes)?;
        for (row, &class) in codes.iter().enumerate() {
            ensure!(
                (class as usize) < n_classes,
                "codes[{row}] is {class}, out of range for {n_classes} classes"
            );
            stripes[class as usize][row % 4] += 1;
        }
        let class_row_counts = memory::collect(stripes.iter().map(|stripe| stripe.iter().sum()))?;
        Ok(Self { matrix, codes, class_row_counts, present_above, workers })
    }

    fn count_documents(&self) -> Result<Vec<ClassCounts>> {
        let vectors = self.accumulate(&DocumentCount)?.into_iter().zip(&self.class_row_counts);
        memory::collect(
            vectors.map(|(vector, &rows)| ClassCounts::new(Storage::Integer(vector), rows.into())),
        )
    }

    fn count_weighted_documents(&self, weights: &[f64]) -> Result<Vec<ClassCounts>> {
        let totals = self.sum_by_class(weights)?;
        let units = memory::collect(totals.into_iter().map(choose_unit))?;
        let weights = memory::collect(self.convert_to_units(weights, &units).map(to_fixed_point))?;
        let sizes = self.sum_by_class(&weights)?;
        self.convert_to_floats(self.accumulate(&WeightedDocumentCount(weights))?, &sizes, &units)
    }

    fn count_tokens(&self, weights: Option<&[f64]>) -> Result<Vec<ClassCounts>> {
        let ones = memory::collect(self.codes.iter().map(|_| 1.0))?;
        let weights = weights.unwrap_or(&ones);
        let totals = self.sum_values_by_class(weights)?;
        ensure!(
            totals.iter().all(|&total| total < 1e300),
            "the values of X are too large: their sum in a class reaches 1e300. Scale them down"
        );
        let units = memory::collect(totals.into_iter().map(choose_unit))?;
        let vectors =
            self.accumulate(&TokenCount(memory::collect(self.convert_to_units(weights, &units))?))?;
        let sizes = memory::collect(vectors.iter().map(|vector| vector.values().iter().sum()))?;
        self.convert_to_floats(vectors, &sizes, &units)
    }

    fn accumulate<M: Accumulator>(&self, accumulator: &M) -> Result<Vec<CountVector<M::Count>>> {
        let (matrix, codes, n_classes) = (self.matrix, self.codes, self.class_row_counts.len());
        let workers = self.workers;
        let presence_check = PresenceCheck::new(matrix, self.present_above, M::USES_VALUES);
        if !matrix.is_row_major() {
            let reader = presence_check.complete(workers)?;
            return by_columns::count(matrix, codes, n_classes, &reader, accumulator, workers);
        }
        if small_matrix::is_applicable(matrix, n_classes, workers)
            && let Some(columns) = matrix.get_valid_indices(&presence_check.complete(workers)?)
        {
            return small_matrix::count(matrix, columns, codes, n_classes, accumulator);
        }
        by_rows::count(matrix, codes, n_classes, &presence_check, accumulator, workers)
    }

    fn sum_by_class<T: Count>(&self, row_values: &[T]) -> Result<Vec<T>> {
        let mut class_sums = memory::zeros(self.class_row_counts.len())?;
        for (&class, &value) in self.codes.iter().zip(row_values) {
            class_sums[class as usize] += value;
        }
        Ok(class_sums)
    }

    fn convert_to_units(
        &self,
        weights: &[f64],
        units: &[f64],
    ) -> impl ExactSizeIterator<Item = f64> {
        (self.codes.iter().zip(weights)).map(|(&class, weight)| weight / units[class as usize])
    }

    fn convert_to_floats(
        &self,
        vectors: Vec<CountVector<u64>>,
        sizes: &[u64],
        units: &[f64],
    ) -> Result<Vec<ClassCounts>> {
        let work = vectors.iter().map(|vector| vector.nnz()).sum();
        let classes = vectors.into_iter().zip(sizes).zip(units);
        self.workers.map(work, classes, |((vector, &size), unit)| {
            let storage = Storage::from_floats(vector.map(|value| value as f64 * unit))?;
            Ok(ClassCounts::new(storage, size as f64 * unit))
        })
    }

    /// Returns each class's weighted sum of present values, which determines its fixed-point unit.
    fn sum_values_by_class(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let matrix = self.matrix;
        let new_reader = || Ok(Reader::new(self.present_above).with_values(true));
        let sum_batch = |reader: &mut Reader, lines: Range<usize>| {
            let mut totals = memory::zeros::<f64>(self.class_row_counts.len())?;
            for major in lines {
                let slice = matrix.read_slice(major, reader)?;
                let mut add = |row: usize, value: f64| {
                    let class = self.codes.get(row).ok_or_else(|| matrix.index_error(major))?;
                    totals[*class as usize] += value * weights[row];
                    Ok(())
                };
                match matrix.is_row_major() {
                    true => add(major, slice.values.iter().sum())?,
                    false => (slice.indices.iter().zip(slice.values))
                        .try_for_each(|(&row, &value)| add(row as usize, value))?,
                }
            }
            Ok(totals)
        };
        let (batches, _) =
            (self.workers).map_with(matrix.nnz(), matrix.iter_batches(), new_reader, sum_batch)?;
        let sum_class = |class| batches.iter().map(|totals| totals[class]).sum();
        memory::collect((0..self.class_row_counts.len()).map(sum_class))
    }
}
