//! A complete classifier, as a model file holds it.

use super::linear_model::LinearModel;
use super::margins::Margins;
use crate::text::{Text, Vectorizer};
use crate::{Error, Result, Workers, memory};

/// The labels, the vectorizer and the weights that Python's `TextModel.save` wrote.
///
/// ```no_run
/// use fastig_core::{Workers, classifier::Model};
///
/// let model = Model::load("ratings.fastig")?;
/// let labels = model.predict(&["Great soup!", "Too salty."], &Workers::default())?;
/// # Ok::<(), fastig_core::Error>(())
/// ```
pub struct Model {
    /// Each class's label, formatted as a string.
    pub classes: Vec<String>,
    /// `None` for a model of count matrices.
    pub vectorizer: Option<Vectorizer>,
    /// The weights, which also score count matrices and explain margins.
    pub linear: LinearModel,
}

impl Model {
    /// The label of each text, for a model that is not grouped.
    pub fn predict(&self, texts: &[impl AsRef<str>], workers: &Workers) -> Result<Vec<&str>> {
        let texts = memory::collect(texts.iter().map(|text| Text::Raw(text.as_ref().into())))?;
        let indices = self.score_texts(&texts, None, workers)?.into_class_indices()?;
        memory::collect(indices.into_iter().map(|index| self.classes[index].as_str()))
    }

    /// [`LinearModel::score_texts`] with this model's vectorizer.
    pub fn score_texts(
        &self,
        texts: &[Text<'_>],
        group_sizes: Option<&[usize]>,
        workers: &Workers,
    ) -> Result<Margins<'_>> {
        let vectorizer = self.vectorizer.as_ref().ok_or_else(|| {
            Error::Invalid("this model has no vectorizer; use linear.score_matrix".into())
        })?;
        self.linear.score_texts(vectorizer, texts, group_sizes, workers)
    }
}
