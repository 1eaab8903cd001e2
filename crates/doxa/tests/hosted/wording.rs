//! A format-1 folder names built-in topics, personas and prompts without copying them, and finds its answers by the
//! exact query. So such a folder recomputes only while these stay as they are.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use study_stats::Seed;

use crate::script::honest;
use crate::server::Server;
use crate::support::{Desk, STUDY};

const DATA: [&str; 4] = [
    "belief-kernel/data/conditions.toml",
    "coupling-gain/data/personas.toml",
    "coupling-gain/data/prompts.toml",
    "coupling-gain/data/topics.toml",
];

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace("\r\n", "\n")
}

fn digest(text: &str) -> String {
    format!("{:016x}", Seed::new(0).child(text).value())
}

#[test]
fn built_in_wording_and_the_queries_made_from_it_are_as_released() {
    let mut digests = BTreeMap::new();
    for file in DATA {
        // The personas of both crates now share one file.
        let mut data: Value = match file {
            "coupling-gain/data/personas.toml" => toml::from_str(&read("../llm-backend/data/personas.toml")).unwrap(),
            "coupling-gain/data/prompts.toml" => {
                let migration: Value = toml::from_str(&read("src/study/migration/opinions.toml")).unwrap();
                serde_json::json!({ "wording": migration["defaults"][2]["keys"]["agents"]["prompts"] })
            }
            _ => toml::from_str(&read(&format!("../{file}"))).unwrap(),
        };
        if let Some(Value::Array(personas)) = data.get_mut("persona") {
            personas.truncate(3);
        } else if data.get("families").is_some() {
            data["personas"] = serde_json::to_value(&belief_kernel::Catalogue::built_in().personas).unwrap();
            // Format 1 had no calibration.
            data.as_object_mut().unwrap().remove("calibration_claim");
        }
        data.sort_all_objects();
        digests.insert(file.to_owned(), digest(&data.to_string()));
    }

    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.write("study.toml", format!("format = 1\n{STUDY}"));
    desk.run(&format!("run study.toml --base-url {} --out out", server.url()));
    let answers = fs::read_to_string(desk.path("out/answers.jsonl")).unwrap();
    let query = |line| serde_json::from_str::<Value>(line).unwrap()["query"].to_string();
    let mut queries: Vec<_> = answers.lines().skip(1).map(query).collect();
    queries.sort();
    digests.insert("queries of a kernel, a coupling and a diagnosis".into(), digest(&queries.concat()));

    let released: BTreeMap<String, String> = serde_json::from_str(&read("tests/hosted/format-1/wording.json")).unwrap();
    assert_eq!(digests, released, "give new wording a new name, and update a digest only for an entry that is added");
}
