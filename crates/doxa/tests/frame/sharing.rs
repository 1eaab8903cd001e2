//! What a result folder gives away, and what someone else's may do.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use tempfile::tempdir;

use crate::commands::{command, doxa, refusal};
use crate::support::files;

const TIES: &str = "source,target\na,b\nb,c\n";
const KERNEL: &str = "k,p_adopt\n0,0.1\n1,0.9\n";

#[test]
fn no_absolute_path_is_written() {
    let home = tempdir().unwrap();
    let home = home.path();
    fs::create_dir(home.join("private")).unwrap();
    // Two files of one name, only one of which is named absolutely.
    fs::write(home.join("private/data.csv"), TIES).unwrap();
    fs::write(home.join("data.csv"), KERNEL).unwrap();
    let graph = home.join("private/data.csv");
    let flags = "--kernel data.csv --steps 2 --seed-nodes a --json";
    let printed = doxa(home, &format!("cascade --graph {} {flags} --out out", graph.display()));
    assert_eq!(printed, doxa(home, &format!("cascade --graph private/data.csv {flags}")));
    for (name, text) in files(&home.join("out")) {
        assert!(!text.contains("private"), "{name}");
    }
    fs::remove_file(graph).unwrap();
    assert_eq!(doxa(home, "run out --json"), printed);
}

#[test]
fn an_input_from_a_pipe_is_saved() {
    for pipe in ["-", "/dev/stdin"].into_iter().take(if cfg!(unix) { 2 } else { 1 }) {
        let home = tempdir().unwrap();
        fs::write(home.path().join("k.csv"), KERNEL).unwrap();
        let mut cascade =
            command(home.path(), &format!("cascade --graph {pipe} --kernel k.csv --steps 2 --json --out out"));
        let mut child = cascade.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(TIES.as_bytes()).unwrap();
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(printed.contains(r#""nodes":3"#), "{printed}");
        assert_eq!(doxa(home.path(), "run out --json"), printed);
    }
}

#[test]
fn a_folder_reads_nothing_outside_itself() {
    let home = tempdir().unwrap();
    let home = home.path();
    fs::write(home.join("k.csv"), KERNEL).unwrap();
    fs::write(home.join("ties.csv"), TIES).unwrap();
    fs::write(home.join("private.csv"), TIES).unwrap();
    doxa(home, "cascade --graph ties.csv --kernel k.csv --steps 2 --out received");
    let (file, study) = (home.join("received/study.toml"), files(home)["received/study.toml"].clone());
    let absolute = home.join("private.csv").display().to_string().replace('\\', "/");
    for (from, to) in [
        ("inputs/ties.csv", "../private.csv".to_owned()),
        ("inputs/ties.csv", absolute.clone()),
        ("graph = \"ties.csv", "graph = \"../private.csv".into()),
        ("graph = \"ties.csv", format!("graph = \"{absolute}")),
    ] {
        fs::write(&file, study.replace(from, &to)).unwrap();
        assert!(refusal(home, "run received").contains("leads outside its result folder"), "{to}");
    }
    fs::write(&file, study).unwrap();
    #[cfg(unix)]
    {
        fs::remove_file(home.join("received/inputs/ties.csv")).unwrap();
        std::os::unix::fs::symlink(home.join("private.csv"), home.join("received/inputs/ties.csv")).unwrap();
        for arguments in ["run received", "run received/study.toml"] {
            assert!(refusal(home, arguments).contains("leads outside its result folder"));
        }
    }
    assert!(!home.join("results").exists());
}

#[test]
fn a_killed_runs_draft_is_cleared_and_a_living_ones_is_not() {
    let home = tempdir().unwrap();
    let [killed, living] = ["killed", "living"].map(|name| home.path().join(format!("results/.doxa-draft-{name}")));
    for draft in [&killed, &living] {
        fs::create_dir_all(draft).unwrap();
        fs::write(draft.join(".lock"), "").unwrap();
        fs::write(draft.join("study.toml"), "half").unwrap();
    }
    let lock = File::open(living.join(".lock")).unwrap();
    lock.lock().unwrap();
    doxa(home.path(), "kernel --planted");
    assert!(!killed.exists() && living.exists());
    assert!(!home.path().join("results/kernel/.lock").exists());
}

#[test]
fn a_kernels_table_brings_the_wordings_and_cautions_that_were_saved_with_it() {
    let home = tempdir().unwrap();
    let home = home.path();
    crate::commands::write_study(home);
    doxa(home, "run office.toml --out k");
    let cascade = |kernel: &str| doxa(home, &format!("cascade --graph ring:n=9 --steps 2 --json --kernel {kernel}"));
    let from_table = cascade(&format!("{} --out out", home.join("k/kernel.csv").display()));
    assert!(from_table.contains("not answering"), "{from_table}");
    assert_eq!(doxa(home, "run out --json"), from_table);
    // An edited table is another kernel.
    fs::write(home.join("k/kernel.csv"), KERNEL).unwrap();
    assert!(!cascade("k/kernel.csv --out edited").contains("not answering"));
    assert!(!home.join("edited/inputs/kernel.json").exists());
}
