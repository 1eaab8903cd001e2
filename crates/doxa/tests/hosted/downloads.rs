//! Downloads, from a scripted hub.

use std::fs::{self, File};
use std::time::Duration;

use crate::script::honest;
use crate::server::{Response, Server};
use crate::support::{Desk, assert_says, wait_until};

const COMMIT: &str = "0123456789012345678901234567890123456789";
const ETAG: &str = "abcdef";

#[test]
fn a_download_waits_for_another_process_that_has_the_file() {
    let (desk, hub) = (Desk::new(), Server::start(honest));
    let asked = desk.path("asked");
    hub.route(move |route, _| {
        fs::write(&asked, "").unwrap();
        let config = if route.starts_with("HEAD") { "" } else { r#"{"model_type": "planted"}"# };
        Response::new(200, config).header("x-repo-commit", COMMIT).header("etag", ETAG)
    });
    fs::create_dir_all(desk.path("hub/.locks/models--some--model")).unwrap();
    let lock = File::create(desk.path(&format!("hub/.locks/models--some--model/{ETAG}.lock"))).unwrap();
    lock.lock().unwrap();

    desk.prompts(0..1);
    let mut doxa = desk.command("score prompts.jsonl --model some/model");
    doxa.env("HF_ENDPOINT", hub.url().trim_end_matches("/v1")).env("HF_HOME", desk.path("")).env("NO_PROXY", "*");
    let mut doxa =
        doxa.env("HF_HUB_CACHE", desk.path("hub")).env_remove("HF_HUB_OFFLINE").env_remove("HF_TOKEN").spawn().unwrap();
    wait_until(|| desk.path("asked").exists() || doxa.try_wait().unwrap().is_some());
    // Longer than hf-hub's own patience.
    std::thread::sleep(Duration::from_secs(11));
    assert!(doxa.try_wait().unwrap().is_none());
    drop(lock);
    // It gets as far as refusing what the file says.
    assert_says(String::from_utf8_lossy(&doxa.wait_with_output().unwrap().stderr), "planted");
}
