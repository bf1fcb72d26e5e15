//! The crate's error type.

/// The result of a fallible call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// The cause of a failed call. Messages name the invalid value and, where possible, the fix.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A matrix contains a negative value.
    #[error(
        "Negative values in data: X[{row}, {column}] is {value}. Pass counts or weights of at \
         least 0; a HashingVectorizer needs alternate_sign=False"
    )]
    Negative {
        /// The row of the value.
        row: usize,
        /// The column of the value.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A matrix contains NaN or infinity.
    #[error(
        "X[{row}, {column}] is {value}, and NaN or infinity cannot be counted. Replace it, with 0 \
         if the feature is absent"
    )]
    NotFinite {
        /// The row of the value.
        row: usize,
        /// The column of the value.
        column: usize,
        /// The value.
        value: f64,
    },
    /// Any other argument that is invalid or exceeds a documented limit.
    #[error("{0}")]
    Invalid(String),
    /// An allocation failed.
    #[error("could not allocate {bytes} bytes")]
    OutOfMemory {
        /// The requested allocation size.
        bytes: usize,
    },
    /// The operating system failed to spawn a thread.
    #[error("could not spawn worker threads ({0}); reduce the thread count")]
    Threads(String),
    /// The caller requested cancellation; see
    /// [`Workers::interruptible`](crate::Workers::interruptible).
    #[error("interrupted")]
    Interrupted,
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let is_satisfied: bool = $condition;
        if !is_satisfied {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
