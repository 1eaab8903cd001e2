use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use llm_backend::http::{self, HttpOptions, Limits};
use llm_backend::{ChatQuery, ModelStack};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::conformance::chat;
use crate::server::Server;

pub const SMALLEST: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Choices, ratings, and societies whose later prompts depend on earlier answers.
pub const STUDY: &str = "
[[experiment]]
kind = 'kernel'

[[experiment]]
kind = 'coupling'
agents.samples = 2

[[experiment]]
kind = 'diagnosis'
agents.samples = 2
design = { replicates = 2, rounds = 3 }
";

/// The usual options, with no long waits.
pub fn quick() -> HttpOptions {
    HttpOptions {
        limits: Limits { first_wait: Duration::from_millis(1), ..Limits::default() },
        ..HttpOptions::default()
    }
}

pub fn kind(name: &str) -> HttpOptions {
    HttpOptions { server: Some(name.parse().unwrap()), ..quick() }
}

pub fn limited(change: impl FnOnce(&mut Limits)) -> HttpOptions {
    let mut options = quick();
    change(&mut options.limits);
    options
}

pub async fn connect(server: &Server) -> ModelStack {
    connect_with(server, quick()).await
}

pub async fn connect_with(server: &Server, options: HttpOptions) -> ModelStack {
    http::connect(&server.url().parse().unwrap(), options).await.unwrap()
}

/// Distinct queries, whose prompts are their positions.
pub fn numbered(count: u64) -> Vec<ChatQuery> {
    (0..count).map(|number| chat(&number.to_string(), number)).collect()
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(300), "waited in vain");
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// The text may be wrapped anywhere.
#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    let text = Vec::from_iter(text.to_string().split_whitespace()).join(" ");
    assert!(text.contains(words), "expected {words:?} in {text:?}");
}

/// A folder to run `doxa` in, with a store of its own and [`STUDY`] as `study.toml`.
pub struct Desk(TempDir);

/// What a command printed.
pub struct Printed {
    pub succeeded: bool,
    pub out: String,
    pub messages: String,
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("study.toml", STUDY);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes `prompts.jsonl`, with a question about each number.
    pub fn prompts(&self, numbers: impl IntoIterator<Item = usize>) {
        let line = |(id, number): (usize, usize)| {
            let messages = json!([{"role": "user", "content": format!("Is {number} lucky? Yes or No.")}]);
            format!("{}\n", json!({"id": id, "messages": messages, "choices": ["Yes", "No"]}))
        };
        self.write("prompts.jsonl", numbers.into_iter().enumerate().map(line).collect::<String>());
    }

    /// `doxa` with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> Command {
        self.here(Command::new(env!("CARGO_BIN_EXE_doxa")), arguments)
    }

    pub fn here(&self, mut command: Command, arguments: &str) -> Command {
        command.args(arguments.split(' ')).current_dir(&self.0).env("DOXA_STORE", self.path("store"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let printed = Printed::by(&mut self.command(arguments));
        assert!(printed.succeeded, "doxa {arguments}: {}", printed.messages);
        printed.out
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The messages of a command that must fail and print no result.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        let printed = Printed::by(&mut self.command(arguments));
        assert!(!printed.succeeded && printed.out.is_empty(), "doxa {arguments}: {}", printed.out);
        printed.messages
    }

    /// The files under `folder`, by their paths from it.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inside = self.files(&format!("{folder}/{name}"));
                files.extend(inside.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            } else {
                files.insert(name, fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    /// The tables and numbers of a result folder.
    pub fn results(&self, folder: &str) -> BTreeMap<String, String> {
        let files = self.files(folder).into_iter().filter(|(name, _)| name.ends_with(".csv") || name == "results.json");
        let results: BTreeMap<_, _> = files.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect();
        assert!(results.len() > 1, "{results:?}");
        results
    }
}

impl Printed {
    pub fn by(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!messages.contains("panicked"), "{messages}");
        Self { succeeded: output.status.success(), out, messages }
    }
}
