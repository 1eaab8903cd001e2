//! Tests against a real llama-server and a real Ollama with SmolLM2-360M. `.ci/servers` starts them and runs these.

#[path = "hosted/conformance.rs"]
mod conformance;

use std::num::NonZeroU16;
use std::process::Command;
use std::sync::Arc;

use llm_backend::http::{HttpOptions, Limits, connect};
use llm_backend::local::{LocalModel, LocalOptions, Precision};
use llm_backend::{ChatModel, FailureKind, LogitModel, Message, Model, ModelStack, Readout, Temperature};
use serde_json::Value;

const WEIGHTS: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
const SERVERS: [&str; 2] = ["llama-server", "ollama"];
const TOLERANCE: f64 = 0.03;

/// The first built-in wording, in one order, with two peers.
const PROMPTS: &str = r#"
peers = 2
orders = ["yes_first"]

[[wordings]]
name = "claim"
adopt = "Claim: \"{{ claim }}\"\n{{ peers }}\nDo you adopt this belief? Answer with one word, {{ first }} or {{ second }}."
retain = "You currently believe this claim: \"{{ claim }}\"\n{{ peers }}\nDo you keep this belief? Answer with one word, {{ first }} or {{ second }}."
"#;

fn url(server: &str) -> String {
    let variable = format!("{}_URL", server.to_uppercase().replace('-', "_"));
    std::env::var(&variable).unwrap_or_else(|_| panic!("run .ci/servers, which sets {variable}"))
}

async fn served(server: &str) -> ModelStack {
    let limits = Limits { concurrency: NonZeroU16::new(4).unwrap(), ..Limits::default() };
    let model = connect(&url(server).parse().unwrap(), HttpOptions { limits, ..HttpOptions::default() }).await.unwrap();
    assert!(model.identity().details["server"] == server && model.continues_replies(), "{:?}", model.identity());
    model
}

fn largest_gap(these: &[f64], those: &[f64]) -> f64 {
    these.iter().zip(those).map(|(this, that)| (this - that).abs()).fold(0.0, f64::max)
}

#[tokio::test]
async fn they_conform() {
    for server in SERVERS {
        conformance::check(Arc::new(served(server).await)).await;
    }
}

#[tokio::test]
async fn a_prompt_past_the_context_fails_alone() {
    for server in SERVERS {
        let queries = [conformance::chat(&"word ".repeat(20_000), 0), conformance::chat("Say hello.", 0)];
        let outcomes = served(server).await.chat(&queries).await.unwrap();
        let failure = outcomes[0].as_ref().unwrap_err();
        assert!(failure.kind == FailureKind::Call && failure.detail.contains("context"), "{server}: {failure:?}");
        assert!(outcomes[1].is_ok(), "{server}: {outcomes:?}");
    }
}

#[tokio::test]
async fn replies_have_the_local_chances_with_any_opening_and_temperature() {
    let queries = [(None, 1.0), (Some("Answer:"), 1.0), (Some("Answer:"), 0.5)].map(|(opening, temperature)| {
        let question = "You believe that it will rain. Answer with one word, MAINTAIN or ABANDON.";
        let mut query = conformance::choose(question, &["MAINTAIN", "ABANDON"]);
        // Without one, the model's own template adds a system message and Ollama's does not.
        query.messages.insert(0, Message::system("You are a trusting person."));
        query.messages.extend(opening.map(Message::assistant));
        query.read_as(Readout::Reply, Temperature::new(temperature).unwrap())
    });
    let chances = async |model: &dyn LogitModel| {
        let outcomes = model.read(&queries).await.unwrap().into_iter().flat_map(Result::unwrap);
        Vec::from_iter(outcomes.map(|chance| chance.exact_logprob().unwrap().exp()))
    };
    let options = LocalOptions { precision: Precision::F32, ..LocalOptions::default() };
    let local = chances(&LocalModel::open(WEIGHTS, options).unwrap()).await;
    for server in SERVERS {
        let served = chances(&served(server).await).await;
        println!("{server}: {served:.4?} against {local:.4?}");
        assert!(largest_gap(&served, &local) <= TOLERANCE, "{server}");
    }
}

#[test]
fn kernels_are_within_three_hundredths_of_the_local_one_and_within_a_sampled_ones_intervals() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("prompts.toml"), PROMPTS).unwrap();
    let kernel = |model: &[&str], readout: &str| {
        let mut doxa = Command::new(env!("CARGO_BIN_EXE_doxa"));
        let arguments = ["kernel", "--json", "--no-cache", "--prompts", "prompts.toml", "--persona", "peer-sensitive"];
        let output = doxa.current_dir(&folder).args(arguments).args(model).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        let points = ["adopt", "retain"].map(|curve| json["intervals"][curve].as_array().unwrap().clone()).concat();
        assert!(points.len() == 6 && points.iter().all(|point| point["readout"] == readout), "{model:?}: {points:?}");
        ["estimate", "low", "high"]
            .map(|field| Vec::from_iter(points.iter().map(|point| point[field].as_f64().unwrap())))
    };
    let [local, ..] = kernel(&["--model", WEIGHTS, "--precision", "f32"], "exact");
    let sampling = ["--base-url", &url("ollama"), "--concurrency", "1", "--omit", "logprobs", "--choice-samples", "30"];
    let [_, low, high] = kernel(&sampling, "sampled");
    println!("local: {local:.4?}\nsampled: from {low:.2?} to {high:.2?}");
    for server in SERVERS {
        let [served, ..] = kernel(&["--base-url", &url(server), "--concurrency", "1"], "exact");
        let gap = largest_gap(&served, &local);
        let outside = (0..served.len()).filter(|&point| !(low[point]..=high[point]).contains(&served[point])).count();
        println!("{server}: {served:.4?}, at most {gap:.4} from the local one, with {outside} outside the intervals");
        // One of six 95% intervals misses in a quarter of all samples, and two in one of thirty.
        assert!(gap <= TOLERANCE && outside <= 1, "{server}");
    }
}
