//! Counts n-grams by class without a matrix, in chunks that merge exactly.
//!
//! A *run* is a byte string that lists n-grams sorted by name, each with its counts. [`count_runs`]
//! writes every n-gram of some texts, hash-partitioned into buckets by name. [`merge`] adds the
//! runs of one bucket, and applies the frequency limits to the totals. [`tabulate`] converts the
//! result to a table. The caller stores the runs: in memory, on disk or on other machines.

mod count;
mod format;
mod merge;
mod name;
mod table;

pub use count::{RowLabels, RunOptions, count_runs};
pub use merge::merge;
pub use table::{RunTable, tabulate};
