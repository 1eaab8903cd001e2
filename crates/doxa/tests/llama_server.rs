//! Tests against a real llama-server with SmolLM2-360M. `.ci/llama-server` starts one and runs them.

#[path = "hosted/conformance.rs"]
mod conformance;

use std::num::NonZeroU16;
use std::process::Command;
use std::sync::Arc;

use llm_backend::http::{HttpOptions, Limits, connect};
use llm_backend::{ChatModel, FailureKind, Model, ModelStack};
use serde_json::Value;

fn url() -> String {
    std::env::var("LLAMA_SERVER_URL").expect("run .ci/llama-server, which sets LLAMA_SERVER_URL")
}

async fn served() -> ModelStack {
    let limits = Limits { concurrency: NonZeroU16::new(4).unwrap(), ..Limits::default() };
    connect(&url().parse().unwrap(), HttpOptions { limits, ..HttpOptions::default() }).await.unwrap()
}

#[tokio::test]
async fn it_conforms() {
    let model = served().await;
    assert_eq!(model.identity().details["server"], "llama-server");
    conformance::check(Arc::new(model)).await;
}

#[tokio::test]
async fn a_prompt_past_its_context_fails_alone() {
    let queries = [conformance::chat(&"word ".repeat(20_000), 0), conformance::chat("Say hello.", 0)];
    let outcomes = served().await.chat(&queries).await.unwrap();
    let failure = outcomes[0].as_ref().unwrap_err();
    assert!(failure.kind == FailureKind::Call && failure.detail.contains("context"), "{failure:?}");
    assert!(outcomes[1].is_ok(), "{outcomes:?}");
}

#[test]
fn its_kernel_is_within_three_hundredths_of_the_local_one() {
    let folder = tempfile::tempdir().unwrap();
    let kernel = |model: &[&str]| {
        let mut doxa = Command::new(env!("CARGO_BIN_EXE_doxa"));
        let output = doxa.current_dir(&folder).args(["kernel", "--json", "--no-cache"]).args(model).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        ["p_adopt", "p_retain"].map(|curve| serde_json::from_value::<[f64; 11]>(json[curve].clone()).unwrap()).concat()
    };
    let served = kernel(&["--base-url", &url(), "--concurrency", "1"]);
    let local = kernel(&["--model", "HuggingFaceTB/SmolLM2-360M-Instruct"]);
    let gap = served.iter().zip(&local).map(|(served, local)| (served - local).abs()).fold(0.0, f64::max);
    println!("the kernels differ by at most {gap:.4}");
    assert!(gap <= 0.03, "{served:?} against {local:?}");
}
