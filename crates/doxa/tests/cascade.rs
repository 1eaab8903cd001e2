//! `doxa cascade`, and the same experiment in a study file.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder with a few kernels and a network.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("planted.csv", include_str!("../../../benches/data/planted_kernel.csv"));
        folder.write("half.csv", "k,p_adopt\n0,0\n1,1\n2,1\n");
        folder.write("never.csv", "k,p_adopt,p_retain\n0,0,0\n1,0,0\n");
        folder.write("office.csv", "from,to\nAna,Bo\nBo,=1+1\n=1+1,7\nZoë,\n");
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn doxa(&self, arguments: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_doxa")).args(arguments.split(' ')).current_dir(&self.0).output().unwrap()
    }

    fn text(&self, arguments: &str) -> String {
        let output = self.doxa(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn cascade(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("cascade --json {arguments}"))).unwrap()
    }
}

#[test]
fn the_json_describes_the_network_and_each_replicate_and_a_seed_fixes_it() {
    let folder = Folder::new();
    let flags = "--graph ws:n=30,degree=6,p=0 --kernel planted.csv --seed-fraction 0.1 --steps 20 --retention";
    let found = folder.cascade(&format!("{flags} --replicates 50 --threads 1"));
    assert_eq!(
        (&found["graph"]["nodes"], &found["graph"]["edges"], &found["seeds"]),
        (&json!(30), &json!(90), &json!(3))
    );
    assert!((found["graph"]["clustering"].as_f64().unwrap() - 0.6).abs() < 1e-12);
    assert_eq!(found["final_fraction"].as_array().unwrap().len(), 50);
    assert_eq!(found, folder.cascade(&format!("{flags} --replicates 50 --threads 3")));
    assert_eq!(folder.cascade(&format!("{flags} --replicates 1"))["final_fraction"][0], found["final_fraction"][0]);
    for change in
        ["--seed 1", "--schedule random-sequential", "--chance persistent-thresholds", "--seed-placement clustered"]
    {
        assert_ne!(
            found["final_fraction"],
            folder.cascade(&format!("{flags} --replicates 50 {change}"))["final_fraction"]
        );
    }
}

#[test]
fn named_seeds_spread_along_the_edges_into_tidy_tables() {
    let folder = Folder::new();
    let flags = "--graph office.csv --kernel half.csv --seed-nodes Bo --steps 2 --replicates 1";
    folder.cascade(&format!("{flags} --trajectories --adoption-times --out run"));
    assert_eq!(folder.read("run/cascade.csv"), "replicate,final_fraction\n0,0.8\n");
    assert_eq!(folder.read("run/mean_trajectory.csv"), "step,mean_fraction\n0,0.2\n1,0.6\n2,0.8\n");
    assert_eq!(folder.read("run/trajectories.csv"), "replicate,step,fraction\n0,0,0.2\n0,1,0.6\n0,2,0.8\n");
    assert_eq!(
        folder.read("run/adoption_times.csv"),
        "replicate,node,step\n0,Ana,1\n0,Bo,0\n0,'=1+1,1\n0,7,2\n0,Zoë,\n"
    );
    assert!(folder.read("run/figures/spread.svg").contains("Mean of all runs"));
    assert_eq!(folder.cascade(&format!("{flags} --directed"))["final_fraction"], json!([0.6]));
}

#[test]
fn zealots_retention_rounding_and_block_kernels_take_effect() {
    let folder = Folder::new();
    let last = |flags: &str| folder.cascade(&format!("--steps 1 --replicates 2 {flags}"))["final_fraction"][0].clone();
    let flags = "--graph ring:n=10 --kernel never.csv --zealot-fraction 0.2";
    assert_eq!(last(flags), 0.2);
    assert_eq!(last(&format!("{flags} --seed-fraction 0.3")), 0.5);
    assert_eq!(last(&format!("{flags} --seed-fraction 0.3 --retention")), 0.2);

    // One of four neighbours is halfway between the rows for 0 and 1 of 2.
    let flags = "--graph complete:n=5 --kernel half.csv --seed-nodes 0";
    assert_eq!((last(flags), last(&format!("{flags} --rounding half-up"))), (json!(0.2), json!(1.0)));

    let flags = "--graph sbm:sizes=4+2,p_in=1,p_out=1 --kernel half.csv --kernel never.csv --seed-nodes 0 1 --steps 1";
    let blocks = &folder.cascade(&format!("{flags} --replicates 2 --out run"))["blocks"];
    assert_eq!(folder.read("run/cascade_blocks.csv"), "block,replicate,final_fraction\n0,0,1\n0,1,1\n1,0,0\n1,1,0\n");
    assert_eq!([0, 1].map(|block| blocks[block]["mean_final_fraction"]["estimate"].clone()), [1.0, 0.0]);
}

#[test]
fn redrawn_networks_are_described_by_their_mean() {
    let found =
        Folder::new().cascade("--graph ws:n=30,degree=6,p=1 --redraw --kernel half.csv --steps 0 --replicates 400");
    assert!((found["graph"]["clustering"].as_f64().unwrap() - 0.184).abs() < 0.007);
}

#[test]
fn an_uncertain_kernel_widens_the_intervals() {
    let folder = Folder::new();
    folder.write(
        "sampled.csv",
        "k,p_adopt,adopt_low,adopt_high,adopt_readout\n0,0.5,0.3,0.7,sampled\n1,0.5,0.3,0.7,sampled\n",
    );
    let found = folder.cascade("--graph ring:n=100 --kernel sampled.csv --seed-fraction 0 --steps 1");
    for (end, expected) in [("low", 0.3), ("estimate", 0.5), ("high", 0.7)] {
        assert!((found["mean_final_fraction"][end].as_f64().unwrap() - expected).abs() < 0.03, "{found}");
    }
}

#[test]
fn what_was_ignored_is_said() {
    let folder = Folder::new();
    folder.write("odd.csv", "source,target,weight\na,a,1\na,b,2\nc,d,3\n");
    let text = folder.text("cascade --graph odd.csv --kernel half.csv --seed-fraction 0.01 --steps 1");
    for note in ["to itself", "weights play no part", "rounds to no seeds", "in 2 parts"] {
        assert!(text.contains(note), "{text}");
    }
}

#[test]
fn a_study_file_gives_what_the_command_gives_and_its_folder_reruns() {
    let folder = Folder::new();
    let settings = "graph = 'office.csv'\nkernel = 'planted.csv'\nsteps = 3\nseed_nodes = ['Ana', 7]\nretention = true";
    folder.write("study.toml", &format!("[[experiment]]\nkind = 'cascade'\n{settings}\n"));
    folder.text("run study.toml --out study");
    folder.cascade("--graph office.csv --kernel planted.csv --steps 3 --seed-nodes Ana 7 --retention --out command");
    assert_eq!(folder.read("study/cascade.csv"), folder.read("command/cascade.csv"));
    fs::remove_file(folder.0.path().join("office.csv")).unwrap();
    folder.text("run command/study.toml --out again");
    assert_eq!(folder.read("again/cascade.csv"), folder.read("command/cascade.csv"));
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let folder = Folder::new();
    let cases = [
        ("absent.csv", "absent.csv"),
        ("office.csv --retention", "has no p_retain"),
        ("office.csv --seed-nodes Anna", "\"Anna\" is not in the network"),
        ("office.csv --seed-nodes Bo --zealot-nodes Bo", "\"Bo\" is named twice"),
        ("office.csv --seed-nodes Bo --seed-fraction 0.1", "leave out their fraction"),
        ("office.csv --seed-fraction 10", "from 0 to 1"),
        ("office.csv --seed-fraction -0.1", "from 0 to 1"),
        ("office.csv --seed-fraction 0.8 --zealot-fraction 0.8", "do not fit"),
        ("office.csv --zealot-placement clustered", "no fraction"),
        ("office.csv --seed-placement first-block", "no blocks"),
        ("office.csv --schedule async", "random-sequential"),
        ("office.csv --cutoff 50", "cutoff"),
        ("office.csv --redraw", "needs a generator"),
        ("office.csv --kernel half.csv", "2 classes or blocks"),
        ("office.csv --trajectories", "--out"),
        ("office.csv --replicates 0", "replicates must be"),
        ("ring:n=10 --directed", "undirected"),
        ("ring:n=3e7 --redraw --replicates 2", "differs between runs"),
        ("ring:n=7 --replicates 5000000 --trajectories --adoption-times --out big", "65000000 rows"),
        ("ring:n=1e9", "too large"),
        ("ring:n=5e7 --replicates 10000000", "agent updates"),
    ];
    for (flags, cause) in cases {
        let output = folder.doxa(&format!("cascade --kernel half.csv --steps 5 --graph {flags}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && output.stdout.is_empty() && message.contains(cause), "{flags}: {message}");
    }
}

#[test]
fn the_default_share_of_seeds_is_never_nobody_except_in_format_1() {
    let folder = Folder::new();
    assert_eq!(folder.cascade("--graph office.csv --kernel half.csv --steps 0")["seeds"], 1);
    folder.write(
        "old.toml",
        "format = 1\n[[experiment]]\nkind = 'cascade'\ngraph = 'office.csv'\nkernel = 'half.csv'\nsteps = 0",
    );
    assert_eq!(serde_json::from_str::<Value>(&folder.text("run old.toml --json")).unwrap()["seeds"], 0);
}

#[test]
fn a_roster_gives_members_their_kernels_starts_and_groups() {
    let folder = Folder::new();
    let people = |[half, never]: [&str; 2]| {
        let rows =
            format!("Zoë,{half},,,b\nAna,{never},yes,yes,a\nBo,{half},,,a\n=1+1,{never},,,b\n7,{half},no,yes,b\n");
        folder.write("people.csv", &format!("node,model,start,committed,team\n{rows}"));
    };
    let flags = "--graph office.csv --roster people.csv --group-by team --steps 5";
    people(["half.csv", "never.csv"]);
    let found = folder.cascade(&format!("{flags} --out results"));
    assert_eq!([&found["seeds"], &found["zealots"], &found["sceptics"]], [&json!(0), &json!(1), &json!(1)]);
    let end = |at: usize| json!([found["blocks"][at]["group"], found["blocks"][at]["mean_final_fraction"]["estimate"]]);
    assert_eq!([end(0), end(1)], [json!(["b", 0.0]), json!(["a", 1.0])]);
    assert!(folder.read("results/cascade_groups.csv").starts_with("group,replicate,final_fraction\nb,0,0"));
    let again = folder.doxa("run results");
    assert!(again.status.success() && String::from_utf8_lossy(&again.stderr).contains("identical"), "{again:?}");

    people(["half", "never"]);
    let flags = format!("{flags} --kernel never.csv --kernel half.csv");
    assert_eq!(folder.cascade(&flags), found);
    // Both who can be seeds in team b are, and the sceptic between them stays out.
    assert_eq!(folder.cascade(&format!("{flags} --seed-group team=b --seed-fraction 0.4"))["final_fraction"][0], 0.8);
    for (more, cause) in [("--zealot-nodes 7", "committed sceptic"), ("--kernel planted.csv", "names planted.csv")] {
        let refusal = String::from_utf8(folder.doxa(&format!("cascade {flags} {more}")).stderr).unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
