//! Ranks the features of six short documents by every score: `cargo run --example rank`.

use fastig_core::{CountOptions, Matrix, Result, SCORES, Scorer, ScorerOptions, Workers, count};

fn main() -> Result<()> {
    let words = ["cat", "dog", "mouse", "fish"];
    let documents: [[u8; 4]; 6] =
        [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 0, 1], [1, 0, 1, 1]];
    let classes = [0, 0, 1, 1, 2, 2];

    let workers = Workers::default();
    let matrix = Matrix::dense((6, 4), documents.as_flattened())?;
    let counts = count(&matrix, &classes, 3, &CountOptions::default(), &workers)?;

    for score in SCORES {
        let best = Scorer::new(&counts, ScorerOptions::new(score))?.top_k(2, &workers)?;
        print!("{:<12}", score.name);
        for (&column, value) in best.columns.iter().zip(&best.scores) {
            print!("{:>8} {value:<8.4}", words[column as usize]);
        }
        println!();
    }
    Ok(())
}
