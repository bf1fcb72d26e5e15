//! The linear solvers against optima that are known in closed form.

use fastig_core::linear::{Fit, Objective, Problem, SolverOptions, fit};
use fastig_core::{Matrix, Result, Workers};

const OBJECTIVES: [Objective; 3] =
    [Objective::SquaredHinge, Objective::CrammerSinger, Objective::L1Logistic];

/// Two orthogonal rows of length 4, and an empty column between them.
fn make_matrix() -> Matrix<'static> {
    Matrix::dense((2, 3), &[4, 0, 0, 0, 0, 4]).unwrap()
}

fn solve(problems: &[Problem<'_>], objective: Objective, c: f64) -> Result<Vec<Fit>> {
    let options = SolverOptions {
        c,
        tolerance: 1e-10,
        fit_intercept: false,
        ..SolverOptions::new(objective)
    };
    fit(&make_matrix(), problems, &options, &Workers::new(1))
}

fn assert_weights(fit: &Fit, expected: [f64; 3]) {
    assert!(fit.converged && fit.intercept == 0.0);
    assert!(
        fit.weights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "{fit:?} vs {expected:?}"
    );
}

#[test]
fn lasso_matches_the_closed_form_optimum() {
    // At the optimum, 4 * (error probability) equals the penalty of 1, so the odds are 3:1.
    let weight = 3_f64.ln() / 4.0;
    for initial_weights in [None, Some(&[-2.0, 1.0, 3.0, 5.0][..])] {
        let problem = Problem { initial_weights, ..Problem::new(&[0]) };
        assert_weights(
            &solve(&[problem], Objective::L1Logistic, 1.0).unwrap()[0],
            [weight, 0.0, -weight],
        );
    }
}

#[test]
fn squared_hinge_uses_each_problems_own_costs() {
    // w minimizes w²/2 + cost (1 - 4w)².
    let optimum = |cost: f64| 8.0 * cost / (1.0 + 32.0 * cost);
    let weights: Vec<[f64; 2]> = (0..11).map(|index| [f64::from(index), 0.5]).collect();
    for c in [0.01, 1.0, 1e5] {
        let problems: Vec<_> = weights
            .iter()
            .map(|w| Problem { row_weights: Some(w), ..Problem::new(&[0]) })
            .collect();
        for (fit, [first, second]) in
            solve(&problems, Objective::SquaredHinge, c).unwrap().iter().zip(&weights)
        {
            assert_weights(fit, [optimum(c * first), 0.0, -optimum(c * second)]);
        }
    }
}

#[test]
fn crammer_singer_matches_the_closed_form_optimum() {
    // The two classes' weights are ±w, and w minimizes w² + cost max(0, 1 - 8w).
    for (c, weight) in [(0.01, 0.04), (1.0, 0.125)] {
        let fits =
            solve(&[Problem::new(&[0]), Problem::new(&[1])], Objective::CrammerSinger, c).unwrap();
        assert_weights(&fits[0], [weight, 0.0, -weight]);
        assert_weights(&fits[1], [-weight, 0.0, weight]);
    }
}

#[test]
fn invalid_problems_are_rejected() {
    let valid = Problem::new(&[1]);
    for objective in OBJECTIVES {
        for invalid in [
            Problem::new(&[2]),
            Problem { row_weights: Some(&[1.0, -1.0]), ..Problem::new(&[0]) },
            Problem { initial_weights: Some(&[0.0; 3]), ..Problem::new(&[0]) },
        ] {
            assert!(solve(&[valid, invalid], objective, 1.0).is_err());
        }
        assert!(solve(&[valid, Problem::new(&[0])], objective, 0.0).is_err());
        let (options, workers) = (SolverOptions::new(objective), Workers::new(1));
        assert!(fit(&make_matrix().transposed(), &[valid], &options, &workers).is_err());
    }
    assert!(solve(&[valid, valid], Objective::CrammerSinger, 1.0).is_err());
}
