//! Checks that the crate's top-level modules have no dependency cycle.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module may depend only on itself and on those listed before it.
const MODULE_ORDER: [&str; 13] = [
    "error",
    "memory",
    "bits",
    "counting_sort",
    "parallel",
    "matrix",
    "counting",
    "formulas",
    "scoring",
    "greedy",
    "linear",
    "text",
    "classifier",
];

fn list_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| list_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// Returns the first segment of each path that follows `prefix` in `source`, ignoring comments.
fn find_imports(source: &str, prefix: &str) -> Vec<String> {
    let code = Regex::new("//.*").unwrap().replace_all(source, "");
    let paths = Regex::new(&format!(r"\b{prefix}::(\{{[^;]*|\w+)")).unwrap();
    let first_segment = Regex::new(r"(\w+)(::(\w+|\{[^}]*\}))*").unwrap();
    let mut names = Vec::new();
    for path in paths.captures_iter(&code) {
        names.extend(first_segment.captures_iter(&path[1]).map(|name| name[1].to_owned()));
    }
    names
}

#[test]
fn modules_depend_only_on_earlier_modules() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let reexports = MODULE_ORDER.map(|module| find_imports(&lib, module));
    let find_layer = |name: &str| {
        (MODULE_ORDER.iter().zip(&reexports))
            .position(|(&module, items)| module == name || items.iter().any(|item| item == name))
            .unwrap_or_else(|| panic!("{name} belongs to no module in MODULE_ORDER"))
    };

    for file in list_files(&root) {
        let top_level = file.strip_prefix(&root).unwrap().iter().next().unwrap();
        let module = top_level.to_str().unwrap().trim_end_matches(".rs");
        if module == "lib" || file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        for name in find_imports(&fs::read_to_string(&file).unwrap(), "crate") {
            assert!(
                find_layer(&name) <= find_layer(module),
                "{} imports crate::{name}, which follows {module} in MODULE_ORDER",
                file.display()
            );
        }
    }
}

#[test]
fn text_modules_depend_only_on_earlier_modules() {
    let order = ["interner.rs", "tokenize", "corpus", "brown", "ngrams", "runs"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/text");
    for (layer, module) in order.iter().enumerate() {
        for file in list_files(&root.join(module)) {
            for name in find_imports(&fs::read_to_string(&file).unwrap(), "crate::text") {
                let is_allowed = order[..=layer].iter().any(|m| m.trim_end_matches(".rs") == name);
                assert!(is_allowed, "{} imports crate::text::{name}", file.display());
            }
        }
    }
}
