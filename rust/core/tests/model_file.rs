//! Loads model files that Python wrote. Python's tests check the same files and predictions.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use fastig_core::Workers;
use fastig_core::classifier::Model;
use fastig_core::text::Text;
use serde_json::{Value, from_value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

fn get_data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn load_bytes(name: &str, content: &[u8]) -> fastig_core::Result<Model> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, content).unwrap();
    Model::load(path)
}

#[test]
fn predictions_equal_those_of_python() {
    let cases = fs::read(get_data_path("predictions.json")).unwrap();
    let cases: Value = serde_json::from_slice(&cases).unwrap();
    let strings: Vec<String> = from_value(cases["texts"].clone()).unwrap();
    let texts: Vec<_> = strings.iter().map(|text| Text::Raw(text.into())).collect();
    let (workers, sizes) = (Workers::default(), [texts.len()]);
    for name in ["words.fastig", "characters.fastig", "grouped.fastig"] {
        let model = Model::load(get_data_path(name)).unwrap();
        let sizes = (name == "grouped.fastig").then_some(&sizes[..]);
        let actual = model.score_texts(&texts, sizes, &workers).unwrap().into_values();
        let expected: Vec<f64> = from_value(cases["margins"][name].clone()).unwrap();
        assert_eq!(actual.len(), expected.len());
        assert!(actual.iter().zip(expected).all(|(left, right)| (left - right).abs() < 1e-12));
        let labels = model.predict(&strings, &workers);
        assert_eq!(json!(labels.ok()), cases["labels"][name]);
    }
}

#[test]
fn truncated_or_corrupted_file_is_rejected_or_unchanged() {
    let content = fs::read(get_data_path("words.fastig")).unwrap();
    let compute_margins = |content: &[u8]| {
        let texts = [Text::Raw("The soup was not good".into())];
        let model = load_bytes("corrupted.fastig", content)?;
        model.score_texts(&texts, None, &Workers::new(1)).map(|margins| margins.into_values())
    };
    let expected = compute_margins(&content).unwrap();
    for index in (0..content.len()).step_by(3) {
        assert!(compute_margins(&content[..index]).is_err());
        let mut corrupted = content.clone();
        corrupted[index] ^= 0x11;
        match compute_margins(&corrupted) {
            Ok(actual) => assert_eq!(actual, expected),
            Err(error) => assert!(error.to_string().contains("or is damaged"), "{error}"),
        }
    }
}

/// Returns `words.fastig` with `old` replaced by `new`, of the same length, in its header.
fn replace_in_header(old: &str, new: &str) -> Vec<u8> {
    let file = fs::File::open(get_data_path("words.fastig")).unwrap();
    let mut source = ZipArchive::new(file).unwrap();
    let mut output = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["header.npy", "scales.npy", "weights.npy", "intercepts.npy", "gains.npy"] {
        let mut content = Vec::new();
        source.by_name(name).unwrap().read_to_end(&mut content).unwrap();
        if name == "header.npy" {
            let start = content.windows(old.len()).position(|part| part == old.as_bytes()).unwrap();
            content[start..start + old.len()].copy_from_slice(new.as_bytes());
        }
        output.start_file(name, SimpleFileOptions::default()).unwrap();
        output.write_all(&content).unwrap();
    }
    output.finish().unwrap().into_inner()
}

#[test]
fn invalid_header_is_rejected() {
    for (old, new, message) in [
        (r#""version": 1"#, r#""version": 2"#, "format version 2"),
        ("TextModel", "TextTable", "format is fastig.TextTable"),
        (r#""n_views": 2"#, r#""n_views": 3"#, "scales has"),
        (r#""n_views": 2"#, r#""n_views": 0"#, "at least one view"),
        (r#"false, "n_views": 2, "#, r#"true,"n_views":2e99, "#, "expected usize"),
        (
            r#""class_dtype": "int64", "grouped": false, "n_views": 2"#,
            r#""grouped": false, "n_views": 2000000000000000000      "#,
            "exceed the limit",
        ),
        ("porter", "porker", "porker"),
    ] {
        let error = load_bytes("invalid.fastig", &replace_in_header(old, new)).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
    }
}
