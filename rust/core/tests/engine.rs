//! Integration tests of the public Rust API. The Python tests check the formulas against an oracle.

use fastig_core::{
    Aggregate, Basis, CountOptions, Counts, Error, Matrix, SCORES, Score, Scorer, ScorerOptions,
    Workers, count, take_columns,
};

const SHAPE: (usize, usize) = (9_000, 20_000);
const CLASSES: usize = 7;

/// Rows of 60 skewed, unsorted and sometimes repeated indices, with values from 0 to 3.
struct Corpus {
    indptr: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<u16>,
    codes: Vec<u32>,
}

impl Corpus {
    fn new() -> Self {
        let mut state = 1_u64;
        let mut random_below = move |limit: usize, skew: i32| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (((state >> 11) as f64 / 2_f64.powi(53)).powi(skew) * limit as f64) as usize
        };
        let nnz = SHAPE.0 * 60;
        Self {
            indptr: (0..=nnz).step_by(60).collect(),
            indices: (0..nnz).map(|_| random_below(SHAPE.1, 3)).collect(),
            values: (0..nnz).map(|_| random_below(300, 1).div_ceil(100) as u16).collect(),
            codes: (0..SHAPE.0).map(|_| random_below(CLASSES, 2) as u32).collect(),
        }
    }

    fn count(&self, options: &CountOptions<'_>, threads: usize) -> Counts {
        let matrix = Matrix::csr(SHAPE, &self.indptr, &self.indices, &self.values).unwrap();
        count(&matrix, &self.codes, CLASSES, options, &Workers::new(threads)).unwrap()
    }
}

fn to_dense(counts: &Counts) -> Vec<Vec<f64>> {
    let csr = counts.to_csr().unwrap();
    let row = |span: &[i64]| {
        let mut row = vec![0.0; counts.n_features()];
        for index in span[0] as usize..span[1] as usize {
            row[csr.indices[index] as usize] = csr.values[index];
        }
        row
    };
    csr.indptr.windows(2).map(row).collect()
}

#[test]
fn counts_match_a_naive_loop_for_any_thread_count() {
    let corpus = Corpus::new();
    let weights: Vec<f64> = (0..SHAPE.0).map(|row| (row % 5) as f64 / 4.0).collect();
    for (basis, present_above, weights) in [
        (Basis::Documents, 0.0, None),
        (Basis::Documents, 2.0, Some(&weights[..])),
        (Basis::Tokens, 1.0, Some(&weights[..])),
    ] {
        let mut expected = vec![vec![0.0; SHAPE.1]; CLASSES];
        for (row, span) in corpus.indptr.windows(2).enumerate() {
            let mut sums = std::collections::BTreeMap::<usize, f64>::new();
            for index in span[0]..span[1] {
                *sums.entry(corpus.indices[index]).or_default() += f64::from(corpus.values[index]);
            }
            for (column, sum) in sums.into_iter().filter(|&(_, sum)| sum > present_above) {
                let increment = if basis == Basis::Tokens { sum } else { 1.0 };
                expected[corpus.codes[row] as usize][column] +=
                    increment * weights.map_or(1.0, |weights| weights[row]);
            }
        }
        let options = CountOptions { basis, present_above, weights };
        for threads in [1, 3] {
            assert!(to_dense(&corpus.count(&options, threads)) == expected);
        }
    }
}

#[test]
fn scores_are_finite_and_match_top_k() {
    let counts = Corpus::new().count(&CountOptions::default(), 2);
    for score in SCORES {
        for aggregate in [None, Some(Aggregate::Average)] {
            let options = ScorerOptions { aggregate, ..ScorerOptions::new(score) };
            let scorer = Scorer::new(&counts, options).unwrap();
            let scores = scorer.compute_scores(&Workers::new(1)).unwrap();
            let best = scorer.top_k(50, &Workers::new(3)).unwrap();
            assert!(scores.iter().all(|score| score.is_finite()));
            assert!(best.scores.is_sorted_by(|a, b| a >= b));
            assert!((best.columns.iter().map(|&c| scores[c as usize])).eq(best.scores));
        }
    }
}

#[test]
fn adding_a_table_to_itself_equals_scaling_by_two() {
    let (counts, workers) = (Corpus::new().count(&CountOptions::default(), 2), Workers::new(2));
    let pairs: Vec<_> = (0..CLASSES).map(|class| vec![class, CLASSES + class]).collect();
    let sum = counts.stack(&counts).unwrap().regroup(&pairs, &workers).unwrap();
    let doubled = counts.scale_classes(&[2.0; CLASSES]).unwrap();
    assert_eq!(sum.sizes(), doubled.sizes());
    assert!(to_dense(&sum) == to_dense(&doubled));
}

#[test]
fn invalid_input_returns_an_error() {
    let workers = Workers::new(1);
    let count_values = |values: &[f32], codes: &[u32]| {
        let matrix = Matrix::dense((2, 2), values)?.transposed();
        count(&matrix, codes, 2, &CountOptions::default(), &workers)
    };
    let (row, column, value) = (1, 0, -1.0);
    let negative = count_values(&[0.0, -1.0, 1.0, 1.0], &[0, 1]);
    assert_eq!(negative.unwrap_err(), Error::Negative { row, column, value });
    assert!(count_values(&[1.0; 3], &[0, 1]).is_err());
    assert!(count_values(&[1.0; 4], &[0, 2]).is_err());
    assert!(count_values(&[1.0; 4], &[0]).is_err());

    let one_class = count_values(&[1.0; 4], &[0, 0]).unwrap();
    assert!(Scorer::new(&one_class, ScorerOptions::new(&SCORES[0])).is_err());
    assert!(Score::from_name("none").is_err());
}

#[test]
fn take_columns_preserves_the_requested_order() {
    let (indptr, indices, values) = ([0, 3, 3, 4], [2, 1, 0, 1], [7, 8, 9, 5]);
    let take =
        |columns| take_columns((3, 3), &indptr, &indices, &values, columns, &Workers::new(1));
    let taken = take(&[2, 0]).unwrap();
    assert_eq!(taken.indptr, [0, 2, 2, 2]);
    assert_eq!((taken.indices, taken.values), (vec![0, 1], vec![7, 9]));
    assert!(take(&[1, 1]).is_err() && take(&[3]).is_err());
}
