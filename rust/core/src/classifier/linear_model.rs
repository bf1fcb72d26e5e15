//! The parameters of a model, and the margins that they give.

use super::margins::Margins;
use super::rows::{Entry, MatrixRows, RowSource, TextRows};
use crate::bits::run_vectorized;
use crate::error::ensure;
use crate::linear::compute_log1p;
use crate::memory::{CACHE_LINE, prefetch};
use crate::text::{Text, Vectorizer};
use crate::{Matrix, Result, Workers, memory};

/// The work of one parallel task, in units of about one nanosecond.
const WORK_PER_TASK: usize = 200_000;
/// The number of outputs that are summed together, in vector registers.
const LANES: usize = 8;

/// The arrays of a model with B views, V features, C classes and M outputs, in row-major order.
///
/// M is C, or 2C for a grouped model.
#[derive(Debug, Clone, Copy)]
pub struct Parameters<'a> {
    /// B.
    pub view_count: usize,
    /// V.
    pub feature_count: usize,
    /// C.
    pub class_count: usize,
    /// Whether a document is a group of texts.
    pub grouped: bool,
    /// B by V non-negative factors of ln(1 + count).
    pub scales: &'a [f32],
    /// B by V by M.
    pub weights: &'a [f32],
    /// M.
    pub intercepts: &'a [f64],
    /// C by C: the gain of predicting the column's class when the row's class is true.
    pub gains: &'a [f64],
}

/// A model that is linear in several views of a text's counts.
///
/// A view is `scales * ln(1 + counts)` with unit L2 norm. A text's outputs are the intercepts plus
/// each view times its weights, and they are the margins of a plain model. A grouped model takes
/// the mean `m` of the outputs of a document's `n` texts, and its margins are
/// `m[..C] + m[C..] / sqrt(max(n, 1))`.
pub struct LinearModel {
    view_count: usize,
    feature_count: usize,
    pub(super) class_count: usize,
    pub(super) grouped: bool,
    /// V by B by 1 + M: a scale and its weights. A feature's values share their cache lines.
    /// [`LANES`] zeros follow, so that a vector can be loaded from any weight.
    table: Vec<f32>,
    pub(super) intercepts: Vec<f64>,
    gains: Vec<f64>,
}

impl LinearModel {
    /// Validates and copies `parameters`.
    pub fn new(parameters: Parameters<'_>) -> Result<Self> {
        let Parameters { view_count, feature_count, class_count, grouped, .. } = parameters;
        let Parameters { scales, weights, intercepts, gains, .. } = parameters;
        ensure!(
            view_count > 0 && feature_count > 0 && class_count > 0,
            "a model needs at least one view, feature and class, not {view_count}, \
             {feature_count} and {class_count}"
        );
        let output_count = class_count.saturating_mul(1 + usize::from(grouped));
        let scale_count = view_count.saturating_mul(feature_count);
        check_array("scales", scales, scale_count)?;
        check_array("weights", weights, scale_count.saturating_mul(output_count))?;
        check_array("intercepts", intercepts, output_count)?;
        check_array("gains", gains, class_count.saturating_mul(class_count))?;
        ensure!(scales.iter().all(|&scale| scale >= 0.0), "scales must not be negative");

        let mut table = memory::with_capacity(scales.len() + weights.len() + LANES)?;
        for feature in 0..feature_count {
            for index in (0..view_count).map(|view| view * feature_count + feature) {
                table.push(scales[index]);
                table.extend_from_slice(&weights[index * output_count..][..output_count]);
            }
        }
        table.extend([0.0; LANES]);
        let (intercepts, gains) = (intercepts.to_vec(), memory::collect(gains.iter().copied())?);
        Ok(Self { view_count, feature_count, class_count, grouped, table, intercepts, gains })
    }

    /// Copies [`Parameters::scales`].
    pub fn copy_scales(&self) -> Result<Vec<f32>> {
        self.copy_by_view(0..1)
    }

    /// Copies [`Parameters::weights`].
    pub fn copy_weights(&self) -> Result<Vec<f32>> {
        self.copy_by_view(1..self.get_view_width())
    }

    fn copy_by_view(&self, fields: std::ops::Range<usize>) -> Result<Vec<f32>> {
        let mut copy = memory::with_capacity(self.view_count * self.feature_count * fields.len())?;
        for view in 0..self.view_count {
            let views = self.table.chunks_exact(self.get_view_width());
            for values in views.skip(view).step_by(self.view_count).take(self.feature_count) {
                copy.extend_from_slice(&values[fields.clone()]);
            }
        }
        Ok(copy)
    }

    /// The margins of the rows of a count matrix.
    ///
    /// A grouped model needs `group_sizes`, the number of consecutive rows of each document.
    pub fn score_matrix(
        &self,
        matrix: &Matrix<'_>,
        group_sizes: Option<&[usize]>,
        workers: &Workers,
    ) -> Result<Margins<'_>> {
        self.score_rows(&MatrixRows::new(matrix, workers)?, group_sizes, workers)
    }

    /// Like [`Self::score_matrix`], for the counts of `texts`. It builds no matrix.
    pub fn score_texts(
        &self,
        vectorizer: &Vectorizer,
        texts: &[Text<'_>],
        group_sizes: Option<&[usize]>,
        workers: &Workers,
    ) -> Result<Margins<'_>> {
        self.score_rows(&TextRows { vectorizer, texts }, group_sizes, workers)
    }

    fn score_rows(
        &self,
        source: &impl RowSource,
        group_sizes: Option<&[usize]>,
        workers: &Workers,
    ) -> Result<Margins<'_>> {
        let (row_count, output_count) = (self.count_rows(source)?, self.intercepts.len());
        ensure!(
            group_sizes.is_some() == self.grouped,
            "group_sizes must be given for a grouped model, and only for one"
        );
        let mut outputs: Vec<f64> = memory::zeros(row_count.saturating_mul(output_count))?;
        let work = source.estimate_work();
        let task_rows = row_count.div_ceil(1 + work / WORK_PER_TASK).max(1);
        let tasks = outputs.chunks_mut(task_rows * output_count).enumerate();
        let create_state = || Ok((source.create_scratch(), Vec::new(), Vec::new()));
        let (_, states) = workers.map_with(
            work,
            tasks,
            create_state,
            |(scratch, entries, sums), (task, block)| {
                for (row, outputs) in (task * task_rows..).zip(block.chunks_exact_mut(output_count))
                {
                    entries.clear();
                    source.read_row(row, scratch, entries, workers)?;
                    for view in self.sum_views(entries, sums)?.chunks_exact(self.get_view_width()) {
                        for (output, sum) in outputs.iter_mut().zip(&view[1..]) {
                            *output += sum * view[0];
                        }
                    }
                }
                Ok(())
            },
        )?;
        states.into_iter().for_each(|(scratch, ..)| source.release_scratch(scratch));
        if let Some(sizes) = group_sizes {
            return Ok(self.wrap_margins(self.pool_groups(&outputs, sizes)?));
        }
        for (output, intercept) in outputs.iter_mut().zip(self.intercepts.iter().cycle()) {
            *output += intercept;
        }
        Ok(self.wrap_margins(outputs))
    }

    fn wrap_margins(&self, values: Vec<f64>) -> Margins<'_> {
        Margins { values, class_count: self.class_count, gains: &self.gains }
    }

    /// Returns the number of rows of `source`, which must have one column per feature.
    pub(super) fn count_rows(&self, source: &impl RowSource) -> Result<usize> {
        let (row_count, column_count) = source.get_shape();
        ensure!(
            column_count == self.feature_count,
            "X has {column_count} features, but the model is expecting {} features as input",
            self.feature_count
        );
        Ok(row_count)
    }

    /// Returns, for each view, the reciprocal of its norm (or 0) and its M unnormalized outputs.
    pub(super) fn sum_views<'b>(
        &self,
        entries: &[Entry],
        buffer: &'b mut Vec<f64>,
    ) -> Result<&'b [f64]> {
        let width = self.get_view_width();
        let feature_width = self.view_count * width;
        buffer.clear();
        memory::reserve(buffer, entries.len() + feature_width)?;
        buffer.resize(feature_width, 0.0);
        buffer.extend(entries.iter().map(|&(column, count)| {
            let address = self.table.as_ptr().wrapping_add(column as usize * feature_width);
            prefetch(address);
            prefetch(address.wrapping_byte_add(CACHE_LINE));
            compute_log1p(count)
        }));
        let (sums, logarithms) = buffer.split_at_mut(feature_width);
        for (view, sums) in sums.chunks_exact_mut(width).enumerate() {
            for first in (1..width).step_by(LANES) {
                let table = &self.table[view * width..];
                let (squared_norm, lanes) = run_vectorized(
                    #[inline(always)]
                    || {
                        let (mut squared_norm, mut lanes) = (0.0, [0.0; LANES]);
                        for (&(column, _), logarithm) in entries.iter().zip(&*logarithms) {
                            let values = &table[column as usize * feature_width..][..first + LANES];
                            let value = f64::from(values[0]) * logarithm;
                            squared_norm += value * value;
                            for lane in 0..LANES {
                                lanes[lane] += value * f64::from(values[first + lane]);
                            }
                        }
                        (squared_norm, lanes)
                    },
                );
                sums[0] = if squared_norm > 0.0 { f64::sqrt(squared_norm).recip() } else { 0.0 };
                sums[first..].iter_mut().zip(lanes).for_each(|(sum, lane)| *sum = lane);
            }
        }
        Ok(sums)
    }

    /// The margins of documents, from their texts' `outputs` without the intercepts.
    fn pool_groups(&self, mut outputs: &[f64], sizes: &[usize]) -> Result<Vec<f64>> {
        let output_count = self.intercepts.len();
        let row_count = outputs.len() / output_count;
        ensure!(
            sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)) == Some(row_count),
            "group_sizes must sum to the number of rows, which is {row_count}"
        );
        let mut margins = memory::with_capacity(sizes.len().saturating_mul(self.class_count))?;
        for &size in sizes {
            let texts = outputs.split_off(..size * output_count).expect("the sizes were checked");
            let get_mean = |output: usize| {
                let sum: f64 = texts.iter().skip(output).step_by(output_count).sum();
                self.intercepts[output] + sum / size.max(1) as f64
            };
            margins.extend((0..self.class_count).map(|class| self.combine(class, size, get_mean)));
        }
        Ok(margins)
    }

    /// The margin of `class` in a document of `text_count` texts, given each of its outputs.
    pub(super) fn combine(
        &self,
        class: usize,
        text_count: usize,
        get_output: impl Fn(usize) -> f64,
    ) -> f64 {
        match self.grouped {
            true => {
                get_output(class)
                    + get_output(self.class_count + class) / (text_count.max(1) as f64).sqrt()
            }
            false => get_output(class),
        }
    }

    /// The number of values of one feature in one view: its scale and M weights.
    pub(super) fn get_view_width(&self) -> usize {
        1 + self.intercepts.len()
    }

    #[inline(always)]
    pub(super) fn get_feature(&self, column: u32) -> &[f32] {
        let len = self.view_count * self.get_view_width();
        &self.table[column as usize * len..][..len]
    }
}

fn check_array<T: num_traits::Float>(name: &str, values: &[T], expected: usize) -> Result<()> {
    ensure!(values.len() == expected, "{name} has {} values, not {expected}", values.len());
    let is_finite = values.iter().fold(true, |is_finite, value| is_finite & value.is_finite());
    ensure!(is_finite, "{name} contains NaN or infinity");
    Ok(())
}
