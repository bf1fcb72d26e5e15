//! Options that are read from the attributes of Python records.

use fastig_core::text::{Analyzer, FrequencyLimits, NgramSpec};
use pyo3::prelude::*;

use crate::call::convert_error;

/// The fields of `fastig.text.options.NgramSpec`.
#[derive(FromPyObject)]
pub struct NgramOptions {
    pub analyzer: String,
    pub min_length: usize,
    pub max_length: usize,
}

impl NgramOptions {
    pub fn into_core(self) -> PyResult<NgramSpec> {
        let analyzer = Analyzer::from_name(&self.analyzer).map_err(convert_error)?;
        NgramSpec::new(analyzer, self.min_length..=self.max_length).map_err(convert_error)
    }
}

/// The fields of `fastig.text.options.FrequencyLimits`.
#[derive(FromPyObject)]
pub struct LimitOptions {
    min_count: usize,
    min_df: usize,
    max_df: usize,
    max_features: Option<usize>,
    binary: bool,
}

impl LimitOptions {
    pub fn into_core(self) -> FrequencyLimits {
        let Self { min_count, min_df, max_df, max_features, binary } = self;
        FrequencyLimits { min_count, min_df, max_df, max_features, binary }
    }
}
