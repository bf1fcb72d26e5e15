//! The supported element and index types of a matrix.

use bytemuck::Pod;

/// A type of stored value: any primitive integer up to 64 bits, `f32` or `f64`.
pub trait Value: Pod + PartialOrd + Send + Sync {
    /// Converts the presence `threshold` to this type.
    ///
    /// Float types round it, so that `0.1_f32` does not exceed a threshold of 0.1.
    fn convert_threshold(threshold: f64) -> Self;
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
    /// False for NaN and infinity.
    fn is_finite(self) -> bool;
    /// [`Self::convert_threshold`] for a sum of values, which may exceed this type's range.
    fn convert_sum_threshold(threshold: f64) -> f64;
}

macro_rules! impl_value {
    ($($type:ty),+: finite $is_finite:expr, convert_sum_threshold $convert_sum_threshold:expr) => {$(
        impl Value for $type {
            #[inline(always)]
            fn convert_threshold(threshold: f64) -> Self {
                threshold as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn is_finite(self) -> bool {
                $is_finite(self)
            }
            #[inline(always)]
            fn convert_sum_threshold(threshold: f64) -> f64 {
                $convert_sum_threshold(threshold)
            }
        }
    )+};
}

impl_value!(u8, u16, u32, u64, i8, i16, i32, i64: finite |_| true, convert_sum_threshold |threshold| threshold);
impl_value!(f32, f64: finite Self::is_finite, convert_sum_threshold |threshold| Self::convert_threshold(threshold).to_f64());

/// A type of index in a compressed matrix: `i32`, `i64`, `u32`, `u64` or `usize`.
pub trait Index: Pod + PartialOrd + Send + Sync + std::fmt::Display + TryInto<usize> {
    /// Converts the index to `usize`. A negative index becomes `usize::MAX`, which is out of range.
    #[inline(always)]
    fn position(self) -> usize {
        self.try_into().unwrap_or(usize::MAX)
    }
}

impl Index for i32 {}
impl Index for i64 {}
impl Index for u32 {}
impl Index for u64 {}
impl Index for usize {}
