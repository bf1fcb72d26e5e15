//! Prediction with a fitted text classifier.
//!
//! A [`LinearModel`] maps counts, or texts and a [`Vectorizer`](crate::text::Vectorizer), to
//! [`Margins`], which give probabilities and classes. With the default feature `model-file`,
//! `Model::load` reads both from a file that Python saved.

mod explain;
#[cfg(feature = "model-file")]
mod file;
mod linear_model;
mod margins;
#[cfg(feature = "model-file")]
mod model;
mod rows;

pub use explain::{Contribution, Explanation};
pub use linear_model::{LinearModel, Parameters};
pub use margins::Margins;
#[cfg(feature = "model-file")]
pub use model::Model;
