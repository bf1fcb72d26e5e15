//! From margins to probabilities and classes.

use crate::{Result, memory};

/// The margin of each class for each document.
#[derive(Debug, Clone)]
pub struct Margins<'a> {
    pub(super) values: Vec<f64>,
    pub(super) class_count: usize,
    pub(super) gains: &'a [f64],
}

impl Margins<'_> {
    /// The margins, in row-major order of documents by classes.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// The softmax of each document's margins, in the same order.
    pub fn into_probabilities(mut self) -> Vec<f64> {
        for row in self.values.chunks_exact_mut(self.class_count) {
            let maximum = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            row.iter_mut().for_each(|value| *value = (*value - maximum).exp());
            let sum: f64 = row.iter().sum();
            row.iter_mut().for_each(|value| *value /= sum);
        }
        self.values
    }

    /// For each document, the index of the first class with the highest expected gain.
    pub fn into_class_indices(self) -> Result<Vec<usize>> {
        let (class_count, gains) = (self.class_count, self.gains);
        let mut expected_gains: Vec<f64> = memory::zeros(class_count)?;
        let choose_class = |probabilities: &[f64]| {
            expected_gains.fill(0.0);
            for (probability, gains) in probabilities.iter().zip(gains.chunks_exact(class_count)) {
                for (sum, gain) in expected_gains.iter_mut().zip(gains) {
                    *sum += probability * gain;
                }
            }
            (1..class_count).fold(0, |best, class| {
                if expected_gains[class] > expected_gains[best] { class } else { best }
            })
        };
        memory::collect(self.into_probabilities().chunks_exact(class_count).map(choose_class))
    }
}
