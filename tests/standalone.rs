//! Each piece stands alone: importing one crate does not compile the heavy dependencies of another.

use std::process::Command;

fn heavy_dependencies(package: &str, flags: &[&str]) -> Vec<&'static str> {
    let arguments = ["tree", "--locked", "--edges", "normal,build", "--prefix", "none", "--package", package];
    // Resolves features as a crate that imports only this package would.
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.args(arguments).args(flags).env("CARGO_RESOLVER_FEATURE_UNIFICATION", "selected").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    let heavy = ["candle-core", "clap", "hf-hub", "reqwest", "rusqlite", "tokenizers", "tokio"];
    heavy.into_iter().filter(|name| tree.lines().any(|line| line.split(' ').next() == Some(name))).collect()
}

#[test]
fn only_doxa_brings_in_an_engine_a_client_or_a_runtime() {
    for entry in std::fs::read_dir("crates").unwrap() {
        let package = entry.unwrap().file_name().into_string().unwrap();
        let heavy = heavy_dependencies(&package, &[]);
        assert_eq!(heavy.len(), if package == "doxa" { 7 } else { 0 }, "{package} compiles {heavy:?}");
    }
}

#[test]
fn without_its_default_features_doxa_keeps_only_the_store() {
    assert_eq!(heavy_dependencies("doxa", &["--no-default-features"]), ["rusqlite"]);
}
