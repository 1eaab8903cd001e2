use std::fs;

use doxa::Study;
use serde_json::Value;
use study_stats::{Alternative, paired_t};
use tempfile::tempdir;

use crate::commands::{doxa, refusal};
use crate::support::{differing, files, finish};

const EXPERIMENTS: &str = "[[experiment]]\nkind = 'spread'\nreplicates = 20\n\
    [[experiment]]\nkind = 'diagnosis'\nagents.planted = [{ name = 'a', agent = { gamma = 0.3, noise = 2.0 } }]";
const GRAPHS: [&str; 2] = ["ring:n=20,degree=2", "ring:n=20,degree=8"];

fn sweep() -> String {
    format!(
        "planted = true\n[sweep]\ngraph = {GRAPHS:?}\nplanted_kernel.threshold = [2.5, 4.5]\nseed = [1, 2]\n{EXPERIMENTS}"
    )
}

#[test]
fn each_cell_is_the_study_alone() {
    let run = finish(Study::parse(&sweep()).unwrap());
    let cells = run.json()["cells"].as_array().unwrap();
    let rows = &run.tables().iter().find(|table| table.name == "spread-runs.csv").unwrap().rows;
    assert_eq!(cells.len(), 8);
    for (cell, rows) in cells.iter().zip(rows.chunks(rows.len() / 8)) {
        let [graph, threshold, seed] = ["graph", "planted_kernel.threshold", "seed"].map(|key| &cell["settings"][key]);
        let shared = format!("[shared]\ngraph = {graph}\nplanted_kernel.threshold = {threshold}");
        let alone = finish(Study::parse(&format!("planted = true\nseed = {seed}\n{shared}\n{EXPERIMENTS}")).unwrap());
        assert_eq!(&cell["results"], alone.json());
        let own = &alone.tables().iter().find(|table| table.name == "spread-runs.csv").unwrap().rows;
        assert!(rows.iter().map(|row| &row[3..]).eq(own.iter().map(Vec::as_slice)));
        assert!(rows.iter().all(|row| row[2] == doxa::Cell::Count(seed.as_u64().unwrap())));
    }
}

#[test]
fn a_contrast_is_a_paired_t_interval_over_runs_and_seeds() {
    let run = finish(Study::parse(&sweep()).unwrap());
    // The cells are by graph, then by threshold, then by seed.
    let finals = |cells: [usize; 2]| -> Vec<f64> {
        let of = |cell: usize| run.json()["cells"][cell]["results"]["spread"]["final_fraction"].as_array().unwrap();
        cells.into_iter().flat_map(of).map(|share| share.as_f64().unwrap()).collect()
    };
    let mean = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a.midpoint(b)).collect::<Vec<_>>();
    let contrasts = &run.json()["summaries"]["spread"][0]["contrasts"];
    for (at, to, from) in [
        (0, mean(finals([4, 5]), finals([6, 7])), mean(finals([0, 1]), finals([2, 3]))),
        (1, finals([4, 5]), finals([0, 1])),
    ] {
        let expected = paired_t(&to, &from, Alternative::TwoSided).unwrap().difference;
        let found = |end: &str| contrasts[at]["difference"][end].as_f64().unwrap();
        assert!(
            (found("estimate") - expected.estimate).abs() + (found("low") - expected.low).abs() < 1e-9,
            "{contrasts}"
        );
        assert_eq!([&contrasts[at]["from"], &contrasts[at]["to"]], GRAPHS);
    }
}

#[test]
fn a_sweep_recomputes_from_its_folder_and_shows_no_absolute_path() {
    let home = tempdir().unwrap();
    let home = home.path();
    fs::create_dir(home.join("private")).unwrap();
    fs::write(home.join("private/ties.csv"), "source,target\na,b\nb,c\nc,d\n").unwrap();
    let graphs = [home.join("private/ties.csv").display().to_string(), "ring:n=9".into()];
    let keys = format!(
        "graph = {graphs:?}\npersona = ['trusting', 'You doubt <b>all</b>.']\nclaim = ['=1+1', 'Tea is good.']"
    );
    fs::write(home.join("grid.toml"), format!("[sweep]\n{keys}\n[[experiment]]\nkind = 'kernel'\n{EXPERIMENTS}"))
        .unwrap();
    doxa(home, "run grid.toml --planted --out first");
    doxa(home, "run first --out again");
    assert_eq!(differing(&home.join("first"), &home.join("again")), [""; 0]);
    let written = files(&home.join("first"));
    assert!(written.values().all(|text| !text.contains("private")) && !written["report.html"].contains("<b>"));
    assert!(written["spread.csv"].starts_with("graph,persona,swept_claim,model,claim,"));
    assert!(written["study.toml"].contains("You are a trusting person") && written.contains_key("cells/8/kernel.json"));
    assert!(written.contains_key("figures/sweep-2.svg"));
}

#[test]
fn the_dry_run_counts_each_prompt_of_the_grid_once() {
    let home = tempdir().unwrap();
    crate::commands::write_study(home.path());
    let study = fs::read_to_string(home.path().join("office.toml")).unwrap();
    let calls = |sweep: &str| {
        fs::write(home.path().join("grid.toml"), format!("{study}\n{sweep}")).unwrap();
        serde_json::from_str::<Value>(&doxa(home.path(), "run grid.toml --dry-run --json")).unwrap()["calls"]
            .as_u64()
            .unwrap()
    };
    // The question whether the model would answer unaided is the same under any prior.
    assert_eq!(calls("[sweep]\nsteps = [1, 2, 3]\nprior = ['', 'It is so.']"), 2 * calls("") - 1);
}

#[test]
fn a_bad_sweep_is_refused_by_name_before_any_model_is_opened() {
    let home = tempdir().unwrap();
    let many = format!("{:?}", Vec::from_iter(1..=101));
    for (sweep, expected) in [
        (format!("steps = {many}\nseed = {many}"), "10201 cells, which is over the limit"),
        ("stpes = [1, 2]".into(), "line 2: unknown key `stpes`; did you mean `steps`?"),
        ("steps = 3".into(), "line 2: under `[sweep]`, give each key a list"),
        ("steps = []".into(), "give each key a list"),
        ("steps = [1, 1]".into(), "`steps` lists 1 twice"),
        ("steps = [1, 'x']".into(), "line 2"),
        ("seed = [-1]".into(), "each swept `seed`"),
        ("steps = [1]\n[shared]\nsteps = 2".into(), "line 4: `steps` is swept"),
        ("replicates = [5, 6]".into(), "two values of `replicates` give every experiment the same settings"),
        ("graph = ['ring:n=9', 'missing.csv']".into(), "spread with graph “missing.csv”: cannot read"),
    ] {
        fs::write(
            home.path().join("s.toml"),
            format!("[sweep]\n{sweep}\n[[experiment]]\nkind = 'spread'\nreplicates = 9"),
        )
        .unwrap();
        let message = refusal(home.path(), "run s.toml");
        assert!(message.contains(expected), "{sweep} gave: {message}");
    }
    fs::write(home.path().join("s.toml"), sweep()).unwrap();
    assert!(refusal(home.path(), "run s.toml --seed 3").contains("sweeps its seed"));
}
