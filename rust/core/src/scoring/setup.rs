//! Creation of a scorer for each class that is neither empty nor the whole dataset.

use super::{Aggregate, ClassScorer, Role, ScorerOptions};
use crate::error::ensure;
use crate::formulas::{ClassTotals, Inputs, compute_entropy_term};
use crate::{Counts, Result, memory};

/// Within this range, a product of three counts neither overflows nor underflows.
const TOTAL_RANGE: std::ops::RangeInclusive<f64> = 1e-60..=1e60;
/// A smaller class would be lost to rounding in the total.
const MIN_CLASS_FRACTION: f64 = 1e-14;

pub(super) fn create_class_scorers(
    counts: &Counts,
    options: &ScorerOptions<'_>,
    total: f64,
    has_integer_df: bool,
) -> Result<Vec<ClassScorer>> {
    let classes = counts.labeled_classes();
    let vocabularies = match options.score.inputs() {
        Inputs::Vocabulary => count_vocabularies(counts)?,
        _ => Vec::new(),
    };
    let entropy =
        |sizes: &mut dyn Iterator<Item = f64>| sizes.map(|s| compute_entropy_term(s / total)).sum();
    let table_entropy = entropy(&mut classes.iter().map(|class| class.size()));

    let omits_absent = options.score.is_per_class()
        && options.score.inputs() == Inputs::Presence
        && options.aggregate == Some(Aggregate::Max);
    let against_rest = match omits_absent {
        true => Role::AgainstRestIfPresent,
        false => Role::AgainstRest,
    };

    let mut class_scorers = memory::with_capacity(classes.len())?;
    for (row, class) in classes.iter().enumerate() {
        let (size, rest) = (class.size(), total - class.size());
        if size == 0.0 {
            continue;
        }
        ensure!(
            TOTAL_RANGE.contains(&total) && size >= MIN_CLASS_FRACTION * total,
            "a class has weight {size:e} of a total of {total:e}. Rescale the weights or values: the \
             total must be in {TOTAL_RANGE:?}, and each class at least {MIN_CLASS_FRACTION:e} of the total"
        );
        if rest <= 0.0 {
            continue;
        }
        let (role, class_entropy) = match options.aggregate {
            None => (Role::Term, table_entropy),
            Some(_) => (against_rest, entropy(&mut [size, rest].into_iter())),
        };
        let totals = ClassTotals {
            size,
            rest,
            total,
            class_entropy,
            vocabulary: vocabularies.get(row).copied().unwrap_or_default(),
            n_features: counts.n_features() as f64,
            threshold: options.threshold,
        };
        class_scorers.push(ClassScorer::new(
            row,
            class,
            totals,
            options.score,
            role,
            has_integer_df,
        )?);
    }
    ensure!(
        !class_scorers.is_empty(),
        "only one class, or none, has nonzero counts; scoring requires at least two classes"
    );
    Ok(class_scorers)
}

/// Counts the distinct features in each class and in its complement.
fn count_vocabularies(counts: &Counts) -> Result<Vec<[f64; 2]>> {
    let mut df = memory::zeros::<f64>(counts.n_features())?;
    for class in super::get_document_partition(counts) {
        class.add_to(&mut df, 0);
    }
    let occurring = df.iter().filter(|&&df| df > 0.0).count();
    memory::collect(counts.labeled_classes().iter().map(|class| {
        let mut exclusive = 0;
        class.for_each_nonzero(|column, count| exclusive += usize::from(count >= df[column]));
        [class.nnz() as f64, (occurring - exclusive) as f64]
    }))
}
