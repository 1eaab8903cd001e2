//! What a saved study holds, and the folders of format 1.

use std::fs;
use std::path::Path;
use std::process::Command;

use coupling_gain::{ScenePrompts, Topic};
use doxa::Study;

use crate::support::{column, finish};

#[test]
fn a_saved_study_holds_every_prompt_topic_and_persona_and_reads_back() {
    let saved = Study::parse("[[experiment]]\nkind = 'coupling'\npersona = 'stubborn'").unwrap().to_toml().unwrap();
    let settings = &toml::from_str::<toml::Table>(&saved).unwrap()["experiment"][0];
    assert_eq!(settings["agents"]["prompts"].clone().try_into(), Ok(ScenePrompts::default()));
    assert_eq!(settings["topic"].clone().try_into(), Ok(Topic::builtin("remote-work").unwrap()));
    assert!(settings["persona"]["description"].as_str().unwrap().contains("stubborn"));
    assert_eq!(Study::parse(&saved).unwrap().to_toml().unwrap(), saved);
}

#[test]
fn a_file_of_prompts_replaces_the_built_in_ones_in_either_format() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), ScenePrompts::BUILTIN.replace("\"plain\"", "\"mine\"")).unwrap();
    for format in [1, 2] {
        let study =
            format!("format = {format}\nplanted = true\n[shared]\nagents = {{ prompts = 'mine.toml', samples = 1 }}");
        fs::write(folder.path().join("study.toml"), study + "\n[[experiment]]\nkind = 'priors'").unwrap();
        let run = finish(Study::load(folder.path().join("study.toml")).unwrap(), &[]).unwrap();
        assert_eq!(column(&run, "priors-replies.csv", "wording")[0].to_string(), "mine");
    }
}

#[test]
fn a_temperature_reaches_the_ratings_from_the_experiment_or_from_shared() {
    let temperature = |text: &str| {
        let saved: toml::Table = toml::from_str(&Study::parse(text)?.to_toml()?).unwrap();
        Ok::<_, doxa::Error>(saved["experiment"][0]["agents"]["sampling"]["temperature"].as_float())
    };
    let shared = "[shared]\ntemperature = 0.5\n[[experiment]]\nkind = 'battery'\nagents.samples = 3\n";
    assert_eq!(temperature(shared).unwrap(), Some(0.5));
    assert_eq!(temperature(&format!("{shared}temperature = 0")).unwrap(), Some(0.0));
    assert!(temperature(&format!("{shared}temperature = 0\nagents.sampling.temperature = 2")).is_err());
}

/// Release 0.1.0 made it on SmolLM2-135M. It holds only the answers that were asked for then.
#[test]
fn a_folder_of_format_1_asks_nothing_new_and_keeps_its_numbers() {
    let (old, out) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/coupling/format-1"), tempfile::tempdir().unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_doxa"));
    let output = command.arg("run").arg(&old).arg("--out").arg(out.path().join("new")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let [old, new] =
        [old, out.path().join("new")].map(|folder| fs::read_to_string(folder.join("battery-runs.csv")).unwrap());
    assert!(old == new && old.lines().count() > 20);
}
