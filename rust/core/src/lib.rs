//! Parallel counting and scoring of sparse matrices for feature selection.
//!
//! Borrow the data as a [`Matrix`], [`count`] it once into [`Counts`], a feature-by-class table,
//! and use a [`Scorer`] to compute scores or the top k features. Results are independent of the
//! thread count in [`Workers`].
//!
//! ```
//! use fastig_core::{CountOptions, Matrix, Score, Scorer, ScorerOptions, Workers, count};
//!
//! // Four documents and three features. Only feature 2 separates the two classes.
//! let (indptr, indices) = ([0, 2, 4, 5, 7], [0, 2, 2, 1, 0, 1, 0]);
//! let matrix = Matrix::csr((4, 3), &indptr, &indices, &[1_u8; 7])?;
//! let workers = Workers::default();
//!
//! let counts = count(&matrix, &[0, 0, 1, 1], 2, &CountOptions::default(), &workers)?;
//! let scorer = Scorer::new(&counts, ScorerOptions::new(Score::from_name("mig")?))?;
//! let best = scorer.top_k(1, &workers)?;
//!
//! assert_eq!(best.columns, [2]);
//! assert!((best.scores[0] - 2_f64.ln()).abs() < 1e-15);
//! # Ok::<(), fastig_core::Error>(())
//! ```

#![deny(missing_docs)]

mod bits;
pub mod classifier;
mod counting;
mod counting_sort;
mod error;
mod formulas;
pub mod greedy;
pub mod linear;
mod matrix;
pub mod memory;
mod parallel;
mod scoring;
pub mod text;

pub use counting::{Basis, CountOptions, Counts, EncodedLabels, count, encode_labels};
pub use error::{Error, Result};
pub use formulas::{SCORES, Score};
pub use matrix::{Csr, Index, Matrix, Value, take_columns, to_canonical_csr};
pub use parallel::{Workers, count_available_cores, default_thread_count};
pub use scoring::{Aggregate, Ranked, Scorer, ScorerOptions, top_k};
