//! A program on each crate, as someone outside this workspace would write it.
//!
//! Each is compiled as a package of its own, which shows that it needs nothing else. It is run as a module of this
//! test, so that no dependency's code is generated a second time.
#![allow(clippy::duplicate_mod, reason = "each program includes its own agent or model")]

use std::fs;
use std::path::Path;
use std::process::Command;

mod programs {
    mod belief_kernel;
    mod coupling_gain;
    mod doxa;
    mod llm_backend;
    mod netsim;
    mod opinion_dynamics;
    mod social_graph;
    mod study_report;
    mod study_stats;
    mod study_tables;
    mod validity_diag;

    macro_rules! run {
        ($($piece:ident),+) => {$(
            #[test]
            fn $piece() {
                $piece::main().unwrap();
            }
        )+};
    }

    run!(study_stats, study_tables, social_graph, netsim, opinion_dynamics, validity_diag);
    run!(llm_backend, belief_kernel, coupling_gain, study_report, doxa);
}

/// Each crate, with the others whose types appear in its interface.
const PIECES: [(&str, &[&str]); 11] = [
    ("study-stats", &[]),
    ("study-tables", &[]),
    ("study-report", &[]),
    ("social-graph", &["study-stats"]),
    ("netsim", &["social-graph"]),
    ("opinion-dynamics", &["social-graph", "study-stats"]),
    ("validity-diag", &["opinion-dynamics", "social-graph", "study-stats"]),
    ("llm-backend", &[]),
    ("belief-kernel", &["llm-backend", "study-stats"]),
    ("coupling-gain", &["opinion-dynamics", "study-stats"]),
    ("doxa", &["llm-backend", "netsim", "opinion-dynamics", "study-stats"]),
];

const WORKSPACE: &str =
    "[workspace]\nmembers = ['on-*']\nresolver = '3'\n[profile.dev]\ndebug = false\nincremental = false\n";

fn manifest(root: &Path, piece: &str, others: &[&str]) -> String {
    let program = root.join(format!("tests/downstream/programs/{}.rs", piece.replace('-', "_")));
    let dependency =
        |name: &&str| format!("{name} = {{ path = {:?}, default-features = false }}\n", root.join("crates").join(name));
    let dependencies: String = [piece].iter().chain(others).map(dependency).collect();
    format!(
        "[package]\nname = 'on-{piece}'\nedition = '2024'\n\
         [[bin]]\nname = 'on-{piece}'\npath = {program:?}\n\
         [dependencies]\nasync-trait = '0.1'\npollster = '0.4'\n{dependencies}"
    )
}

#[test]
fn each_piece_compiles_in_a_package_of_its_own() {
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

    // Together they share one build of their dependencies.
    let check = ["check", "--quiet", "--offline", "--workspace", "--target-dir", "target"];
    let output = Command::new(env!("CARGO")).args(check).current_dir(&workspace).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
