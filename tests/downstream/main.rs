//! Builds and runs a package of its own on each crate, as someone outside this workspace would.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Each crate, with the others whose types appear in its interface.
const PIECES: [(&str, &[&str]); 9] = [
    ("study-stats", &[]),
    ("study-tables", &[]),
    ("social-graph", &["study-stats"]),
    ("netsim", &["social-graph"]),
    ("opinion-dynamics", &["social-graph", "study-stats"]),
    ("validity-diag", &["opinion-dynamics", "social-graph", "study-stats"]),
    ("llm-backend", &[]),
    ("belief-kernel", &["llm-backend", "study-stats"]),
    ("coupling-gain", &["opinion-dynamics", "study-stats"]),
];

/// Unoptimised, because the time goes to compiling.
const WORKSPACE: &str =
    "[workspace]\nmembers = ['on-*']\nresolver = '3'\n[profile.dev]\ndebug = false\nincremental = false\n";

fn manifest(root: &Path, piece: &str, others: &[&str]) -> String {
    let program = root.join(format!("tests/downstream/programs/{}.rs", piece.replace('-', "_")));
    let dependency = |name: &&str| format!("{name}.path = {:?}\n", root.join("crates").join(name));
    let dependencies: String = [piece].iter().chain(others).map(dependency).collect();
    format!(
        "[package]\nname = 'on-{piece}'\nedition = '2024'\n\
         [[bin]]\nname = 'on-{piece}'\npath = {program:?}\n\
         [dependencies]\nasync-trait = '0.1'\npollster = '0.4'\n{dependencies}"
    )
}

#[test]
fn each_piece_works_in_a_package_of_its_own() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // Inside the target directory, so that later runs reuse the build.
    let workspace = Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream");
    for (piece, others) in PIECES {
        let package = workspace.join(format!("on-{piece}"));
        fs::create_dir_all(&package).unwrap();
        fs::write(package.join("Cargo.toml"), manifest(root, piece, others)).unwrap();
    }
    fs::write(workspace.join("Cargo.toml"), WORKSPACE).unwrap();
    fs::copy(root.join("Cargo.lock"), workspace.join("Cargo.lock")).unwrap();

    // One package at a time, so that none gets a feature that only another turns on.
    for (piece, _) in PIECES {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir", "target", "--package", &format!("on-{piece}")])
            .current_dir(&workspace)
            .output()
            .unwrap();
        assert!(output.status.success(), "on {piece}:\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
