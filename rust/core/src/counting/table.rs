//! The feature-by-class count table, and transformations that need no recount.

use std::ops::Range;
use std::sync::Arc;

use super::sparse::SparseVector;
use super::sum::sum_groups;
use super::vector::CountVector;
use crate::error::ensure;
use crate::{Csr, Result, Value, Workers, memory};

/// The count of each feature in each class, and the size of each class.
///
/// Memory is proportional to the number of nonzero cells. Derived tables share storage.
///
/// A row of the table can be any group of documents. For strata, count each (class, stratum) pair
/// as a class and call [`Self::regroup`]. For multi-label targets, count each label combination as
/// a class, regroup into one row per label plus a final row of all documents, and call
/// [`Self::into_multilabel`].
#[derive(Debug, Clone)]
pub struct Counts {
    n_features: usize,
    pub(crate) classes: Vec<ClassCounts>,
    pub(crate) is_multilabel: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct ClassCounts {
    pub storage: Arc<Storage>,
    /// The factor applied to stored counts on reading. Class weighting changes only this field.
    pub scale: f64,
    unscaled_size: f64,
}

#[derive(Debug)]
pub(crate) enum Storage {
    Integer(CountVector<u32>),
    Float(CountVector<f64>),
}

impl Storage {
    /// Uses integer storage if it is lossless: it is smaller, and allows scores to be memoized.
    pub(super) fn from_floats(vector: CountVector<f64>) -> Result<Self> {
        match vector.values().iter().all(|&a| f64::from(a as u32) == a) {
            true => vector.map_to_new(|value| value as u32).map(Self::Integer),
            false => Ok(Self::Float(vector)),
        }
    }
}

/// Evaluates `$body` with the class's vector, of either type.
macro_rules! with_vector {
    ($class:expr, |$vector:ident| $body:expr) => {
        match &*$class.storage {
            Storage::Integer($vector) => $body,
            Storage::Float($vector) => $body,
        }
    };
}

impl ClassCounts {
    pub(super) fn new(storage: Storage, size: f64) -> Self {
        Self { storage: Arc::new(storage), scale: 1.0, unscaled_size: size }
    }

    pub fn size(&self) -> f64 {
        self.unscaled_size * self.scale
    }

    /// The number of nonzero columns.
    pub fn nnz(&self) -> usize {
        with_vector!(self, |vector| vector.nnz())
    }

    pub fn is_dense(&self) -> bool {
        with_vector!(self, |vector| matches!(vector, CountVector::Dense { .. }))
    }

    fn nonzero_columns(&self) -> Result<Vec<u32>> {
        let mut columns = memory::with_capacity(self.nnz())?;
        self.for_each_nonzero(|column, _| columns.push(column as u32));
        Ok(columns)
    }

    /// Returns the vector if its storage is integer and its scale is 1.
    pub fn as_integer(&self) -> Option<&CountVector<u32>> {
        match &*self.storage {
            Storage::Integer(vector) if self.scale == 1.0 => Some(vector),
            _ => None,
        }
    }

    /// Calls `visit` with the index and the count of each nonzero column.
    #[inline(always)]
    pub fn for_each_nonzero(&self, visit: impl FnMut(usize, f64)) {
        self.for_each_in_range(&(0..usize::MAX), visit);
    }

    /// [`Self::for_each_nonzero`] for the columns in `span`.
    #[inline(always)]
    pub fn for_each_in_range(&self, span: &Range<usize>, mut visit: impl FnMut(usize, f64)) {
        with_vector!(self, |vector| vector
            .for_each_in_range(span, |column, a| visit(column, self.apply_scale(a))));
    }

    /// Adds the counts to `sums`, whose index 0 corresponds to column `first`.
    pub fn add_to(&self, sums: &mut [f64], first: usize) {
        self.add_terms_to(sums, first, |count| count);
    }

    /// Like [`Self::add_to`], but adds `term(count)`. `term` must map 0 to 0.
    pub fn add_terms_to(&self, sums: &mut [f64], first: usize, term: impl Fn(f64) -> f64) {
        let scale = self.scale;
        with_vector!(self, |v| v.add_terms_to(sums, first, move |a| term(a.to_f64() * scale)));
    }

    #[inline(always)]
    fn apply_scale(&self, value: impl Value) -> f64 {
        value.to_f64() * self.scale
    }

    fn to_floats(&self) -> Result<CountVector<f64>> {
        with_vector!(self, |vector| vector.map_to_new(|value| self.apply_scale(value)))
    }
}

impl Counts {
    pub(super) fn new(n_features: usize, classes: Vec<ClassCounts>) -> Self {
        Self { n_features, classes, is_multilabel: false }
    }

    /// Builds a table from each class's sparse counts and size.
    pub(crate) fn from_sparse_vectors(
        n_features: usize,
        classes: Vec<(SparseVector<f64>, f64)>,
    ) -> Result<Self> {
        let class = |(vector, size)| {
            Ok(ClassCounts::new(Storage::from_floats(CountVector::Sparse(vector))?, size))
        };
        let classes = classes.into_iter().map(class).collect::<Result<_>>()?;
        Ok(Self::new(n_features, classes))
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The size of each class.
    pub fn sizes(&self) -> Vec<f64> {
        self.classes.iter().map(ClassCounts::size).collect()
    }

    /// The number of nonzero cells.
    pub fn n_cells(&self) -> usize {
        self.classes.iter().map(ClassCounts::nnz).sum()
    }

    /// Returns the sorted indices of the nonzero columns of `class`.
    pub fn nonzero_columns(&self, class: usize) -> Result<Vec<u32>> {
        ensure!(
            class < self.classes.len(),
            "class index {class} is out of range for {} classes",
            self.classes.len()
        );
        self.classes[class].nonzero_columns()
    }

    /// Whether any feature is in some documents but not in all.
    pub fn has_varying_feature(&self) -> bool {
        let mut observed = self.classes.iter().filter(|class| class.size() > 0.0);
        let has_partial_count = |class: &ClassCounts| {
            let is_partial = |value: f64| 0.0 < value && value < class.unscaled_size;
            with_vector!(class, |v| v.values().iter().any(|a| is_partial(a.to_f64())))
        };
        observed.clone().any(has_partial_count) || {
            let first = observed.next().map(ClassCounts::nonzero_columns);
            observed.any(|class| Some(class.nonzero_columns()) != first)
        }
    }

    /// Marks the classes as overlapping. The last row must count all documents.
    pub fn into_multilabel(mut self) -> Self {
        self.is_multilabel = true;
        self
    }

    /// Concatenates the classes of `self` and `other`. Follow with [`Self::regroup`] to add tables.
    pub fn stack(&self, other: &Self) -> Result<Self> {
        ensure!(
            self.n_features == other.n_features,
            "cannot stack tables with different n_features: {} and {}",
            self.n_features,
            other.n_features
        );
        let classes = [&self.classes[..], &other.classes].concat();
        Ok(Self::new(self.n_features, classes))
    }

    /// Returns a table whose class i is the sum of the classes in `groups[i]`.
    pub fn regroup(&self, groups: &[Vec<usize>], workers: &Workers) -> Result<Self> {
        let n_classes = self.classes.len();
        ensure!(
            groups.iter().flatten().all(|&class| class < n_classes),
            "groups contains a class index that is out of range for {n_classes} classes"
        );
        let size = |group: &[usize]| group.iter().fold(0.0, |s, &c| s + self.classes[c].size());
        let to_sum = || groups.iter().filter(|group| group.len() != 1);
        let get_integers = |group: &Vec<usize>| {
            let vectors = group.iter().map(|&class| self.classes[class].as_integer());
            let fits = size(group) <= u32::MAX.into();
            vectors.collect::<Option<Vec<_>>>().filter(|_| fits)
        };
        let summed: Vec<_> = match to_sum().map(get_integers).collect::<Option<Vec<_>>>() {
            Some(integers) => (sum_groups(&integers, self.n_features, workers)?.into_iter())
                .map(Storage::Integer)
                .collect(),
            None => {
                let floats = workers.map(self.n_cells(), &self.classes, ClassCounts::to_floats)?;
                let members = |group: &Vec<usize>| group.iter().map(|&c| &floats[c]).collect();
                let floats: Vec<_> = to_sum().map(members).collect();
                (sum_groups(&floats, self.n_features, workers)?.into_iter())
                    .map(Storage::Float)
                    .collect()
            }
        };
        let mut summed = summed.into_iter();
        let classes = groups.iter().map(|group| match group[..] {
            [class] => self.classes[class].clone(),
            _ => ClassCounts::new(summed.next().expect("there is one sum per group"), size(group)),
        });
        Ok(Self::new(self.n_features, memory::collect(classes)?))
    }

    /// Multiplies each class's counts and size by its positive factor.
    pub fn scale_classes(&self, factors: &[f64]) -> Result<Self> {
        ensure!(
            factors.len() == self.classes.len() && factors.iter().all(|&f| f > 0.0 && f < f64::MAX),
            "factors must contain one finite, positive value for each of {} classes",
            self.classes.len()
        );
        let mut scaled = self.clone();
        for (class, factor) in scaled.classes.iter_mut().zip(factors) {
            class.scale *= factor;
        }
        Ok(scaled)
    }

    /// Selects `columns`, which must be strictly increasing.
    pub fn take(&self, columns: &[u32], workers: &Workers) -> Result<Self> {
        ensure!(
            are_valid_columns(columns, self.n_features),
            "columns must be strictly increasing and less than {}",
            self.n_features
        );
        let work = 20 * self.n_cells().min(columns.len() * self.classes.len());
        let classes = workers.map(work, &self.classes, |class| {
            let storage = Arc::new(match &*class.storage {
                Storage::Integer(vector) => Storage::Integer(vector.take(columns)?),
                Storage::Float(vector) => Storage::Float(vector.take(columns)?),
            });
            Ok(ClassCounts { storage, ..*class })
        })?;
        Ok(Self { n_features: columns.len(), classes, is_multilabel: self.is_multilabel })
    }

    /// Returns each column's maximum count over all classes.
    pub fn compute_column_maxima(&self) -> Result<Vec<f64>> {
        let mut maxima = memory::zeros::<f64>(self.n_features)?;
        for class in self.labeled_classes() {
            class.for_each_nonzero(|column, value| maxima[column] = maxima[column].max(value));
        }
        Ok(maxima)
    }

    /// The classes, excluding the all-documents row of a multi-label table.
    pub(crate) fn labeled_classes(&self) -> &[ClassCounts] {
        &self.classes[..self.classes.len().saturating_sub(self.is_multilabel.into())]
    }

    /// Converts the table to a class-by-feature CSR matrix with sorted indices.
    pub fn to_csr(&self) -> Result<Csr<f64>> {
        let mut csr = Csr {
            indptr: vec![0],
            indices: memory::with_capacity(self.n_cells())?,
            values: memory::with_capacity(self.n_cells())?,
        };
        for class in &self.classes {
            class.for_each_nonzero(|column, value| {
                csr.indices.push(column as i32);
                csr.values.push(value);
            });
            csr.indptr.push(csr.values.len() as i64);
        }
        Ok(csr)
    }

    /// The inverse of [`Self::to_csr`] and [`Self::sizes`].
    pub fn from_csr(cells: &Csr<f64>, sizes: &[f64], n_features: usize) -> Result<Self> {
        let shape = (sizes.len(), n_features);
        let indices = memory::collect(cells.indices.iter().map(|&index| i64::from(index)))?;
        crate::Matrix::csr(shape, &cells.indptr, &indices, &cells.values)?;
        let mut classes = memory::with_capacity(sizes.len())?;
        for (class, (span, &size)) in cells.indptr.windows(2).zip(sizes).enumerate() {
            let span = span[0] as usize..span[1] as usize;
            let vector = SparseVector {
                columns: memory::collect(cells.indices[span.clone()].iter().map(|&c| c as u32))?,
                values: memory::collect(cells.values[span].iter().copied())?,
            };
            ensure!(
                are_valid_columns(&vector.columns, n_features)
                    && (0.0..f64::INFINITY).contains(&size)
                    && vector.values.iter().all(|&a| a > 0.0 && a <= size),
                "class {class} must have strictly increasing columns, and positive counts of at most its size ({size})"
            );
            classes
                .push(ClassCounts::new(Storage::from_floats(CountVector::Sparse(vector))?, size));
        }
        Ok(Self::new(n_features, classes))
    }
}

fn are_valid_columns(columns: &[u32], n_features: usize) -> bool {
    columns.is_sorted_by(|a, b| a < b) && columns.last().is_none_or(|&c| (c as usize) < n_features)
}
