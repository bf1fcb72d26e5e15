//! The Rust process of `benches/bench_crate.py`. It loads a matrix from the directory in its first
//! argument. For each score name on stdin, it prints the sum of the top 2,500 scores.

use std::error::Error;
use std::path::Path;
use std::{env, fs, io};

use bytemuck::{Pod, pod_collect_to_vec};
use fastig_core::{CountOptions, Matrix, Score, Scorer, ScorerOptions, Workers, count};

fn read_array<T: Pod>(directory: &str, name: &str) -> io::Result<Vec<T>> {
    Ok(pod_collect_to_vec(&fs::read(Path::new(directory).join(name))?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let directory = env::args().nth(1).ok_or("run benches/bench_crate.py")?;
    let (indptr, indices) =
        (read_array::<u32>(&directory, "indptr")?, read_array(&directory, "indices")?);
    let (values, codes) =
        (read_array::<i64>(&directory, "data")?, read_array(&directory, "codes")?);
    let count_distinct = |ids: &[u32]| ids.iter().max().map_or(0, |&last| last as usize + 1);
    let (shape, n_classes) = ((codes.len(), count_distinct(&indices)), count_distinct(&codes));

    for name in io::stdin().lines() {
        let workers = Workers::default();
        let matrix = Matrix::csr(shape, &indptr, &indices, &values)?;
        let counts = count(&matrix, &codes, n_classes, &CountOptions::default(), &workers)?;
        let scorer = Scorer::new(&counts, ScorerOptions::new(Score::from_name(&name?)?))?;
        println!("{}", scorer.top_k(2500, &workers)?.scores.iter().sum::<f64>());
    }
    Ok(())
}
