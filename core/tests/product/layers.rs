//! The rule that keeps the modules apart.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| rust_files(&entry.unwrap().path()))
            .collect(),
        Err(_) => [path.with_extension("rs")]
            .into_iter()
            .filter(|file| file.is_file())
            .collect(),
    }
}

#[test]
fn a_module_uses_only_the_layers_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let declaration = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let layers: Vec<&str> = declaration
        .captures_iter(&root)
        .map(|it| it.get(1).unwrap().as_str())
        .collect();
    assert!(layers.len() > 10, "{layers:?}");

    // What lib.rs re-exports would hide the layer that it comes from, so only the top two may use it.
    let path = Regex::new(r"(?m)^[^/\n]*\bcrate::(\w+|\{)").unwrap();
    let mut breaches = Vec::new();
    for (height, layer) in layers.iter().enumerate() {
        let files = rust_files(&source.join(layer));
        assert!(!files.is_empty(), "{layer} has no files");
        for file in files {
            for used in path.captures_iter(&fs::read_to_string(&file).unwrap()) {
                let top = layers.len() - 2;
                if layers.iter().position(|it| *it == &used[1]).unwrap_or(top) > height {
                    breaches.push(format!("{} uses crate::{}", file.display(), &used[1]));
                }
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}
