//! A run that is stopped in any way loses nothing.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use study_stats::Seed;

use crate::script::{answer, honest, ok};
use crate::server::{Request, Response, Server};
use crate::support::{Desk, Printed, SMALLEST, assert_says, wait_until};

const IN_FLIGHT: usize = 4;

fn study(server: &Server) -> String {
    format!("run study.toml --concurrency {IN_FLIGHT} --base-url {}", server.url())
}

/// A desk with the results of an undisturbed run in `out`, and the calls that it took.
fn undisturbed() -> (Desk, usize) {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.run(&format!("{} --out out", study(&server)));
    (desk, server.count())
}

fn slow(request: &Request) -> Response {
    sleep(Duration::from_millis(2));
    honest(request)
}

#[test]
fn twenty_kills_repeat_only_the_calls_in_flight() {
    let (clean, calls) = undisturbed();
    let (desk, server) = (Desk::new(), Server::start(slow));
    for kill in 0..20 {
        let luck = Seed::new(0).index(kill as u64).uniform();
        let repeats = server.repeats();
        let mut doxa = desk.command(&study(&server)).spawn().unwrap();
        // The first kills land around the making of the store, and the others all along the study.
        if let Some(stretch) = usize::checked_sub(kill, 4) {
            let moment = (server.count() + IN_FLIGHT + 1).max(((stretch as f64 + luck) / 17.0 * calls as f64) as usize);
            wait_until(|| server.count() >= moment || doxa.try_wait().unwrap().is_some());
        }
        sleep(Duration::from_millis(if kill < 4 { 20 } else { 3 }).mul_f64(luck));
        doxa.kill().unwrap();
        let output = doxa.wait_with_output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("error"), "{output:?}");
        // Requests of the kill before last may be read late, or have been in flight twice.
        assert!(server.repeats() - repeats <= 2 * IN_FLIGHT);
    }
    desk.run(&format!("{} --out out", study(&server)));
    assert_eq!(desk.results("out"), clean.results("out"));
    assert!(server.count() - server.repeats() == calls && (1..=20 * IN_FLIGHT).contains(&server.repeats()));
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_at_once_and_repeats_only_the_calls_in_flight() {
    const ANSWERED: usize = 200;
    let (clean, calls) = undisturbed();
    let hanging = |request: &Request| match request.number.checked_sub(ANSWERED) {
        Some(..IN_FLIGHT) => Response::Endless,
        _ => honest(request),
    };
    let (desk, server) = (Desk::new(), Server::start(hanging));
    let doxa = desk.command(&study(&server)).spawn().unwrap();
    wait_until(|| server.count() >= ANSWERED + IN_FLIGHT);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", doxa.id())]).status().unwrap().success());
    let output = doxa.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(130), 0));
    assert_says(String::from_utf8_lossy(&output.stderr), "the same command resumes");

    desk.run(&format!("{} --out out", study(&server)));
    assert_eq!((server.count(), desk.results("out")), (calls + IN_FLIGHT, clean.results("out")));
}

#[test]
fn a_run_out_of_credit_resumes_once_there_is_more() {
    let (clean, calls) = undisturbed();
    let paid = Arc::new(AtomicBool::new(false));
    let has_paid = paid.clone();
    let server = Server::start(move |request| match request.number < 200 || has_paid.load(Ordering::SeqCst) {
        true => honest(request),
        false => Response::error(402, "Insufficient credits"),
    });
    let desk = Desk::new();
    assert_says(desk.refusal(&study(&server)), "out of credit");
    paid.store(true, Ordering::SeqCst);
    desk.run(&format!("{} --out out", study(&server)));
    assert!(server.count() <= calls + IN_FLIGHT);
    assert_eq!(desk.results("out"), clean.results("out"));
}

#[test]
fn two_processes_share_a_store_and_agree_even_if_the_server_does_not() {
    let server = Server::start(|request| {
        sleep(Duration::from_millis(2));
        ok(answer(&Request { call: request.number.to_string(), ..request.clone() }))
    });
    let desk = Desk::new();
    std::thread::scope(|scope| {
        for out in ["first", "second"] {
            let (desk, server) = (&desk, &server);
            scope.spawn(move || desk.run(&format!("{} --out {out}", study(server))));
        }
    });
    assert!(server.repeats() > 0, "the two did not overlap");
    desk.run(&format!("{} --out third --offline", study(&server)));
    assert_eq!([desk.results("first"), desk.results("second")], [desk.results("third"), desk.results("third")]);
}

#[cfg(unix)]
#[test]
fn a_store_that_cannot_grow_stops_the_run_and_keeps_its_answers() {
    let (clean, calls) = undisturbed();
    let (desk, server) = (Desk::new(), Server::start(honest));
    // A limit on the size of files makes writes fail as a full disk does.
    let mut cramped = Command::new("sh");
    cramped.args(["-c", r#"trap '' XFSZ; ulimit -f 600; exec "$0" "$@""#, env!("CARGO_BIN_EXE_doxa")]);
    let printed = Printed::by(&mut desk.here(cramped, &study(&server)));
    assert!(!printed.succeeded && printed.out.is_empty() && server.count() > 2 * IN_FLIGHT, "{}", printed.messages);
    assert_says(printed.messages, "disk has room");

    desk.run(&format!("{} --out out", study(&server)));
    assert!(server.count() <= calls + IN_FLIGHT);
    assert_eq!(desk.results("out"), clean.results("out"));
}

#[test]
fn a_damaged_store_is_named_and_left_as_it_is() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..300);
    let score = format!("score prompts.jsonl --base-url {}", server.url());
    desk.run(&score);
    let sound = fs::read(desk.path("store")).unwrap();
    let changed = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    let number = sound.windows(11).rposition(|bytes| bytes == br#""logprob":-"#).unwrap() + 11;
    // SQLite's header has the format's version at byte 60, and the program's mark at byte 68.
    for (damaged, words) in [
        (b"node,opinion\n".repeat(100), "damaged"),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
        (changed(8192, &[0xff; 8192]), "damaged"),
        (changed(number, b"7"), "changed since it was stored"),
        (changed(68, b"Else"), "another program"),
        (changed(60, &2_u32.to_be_bytes()), "newer than this release"),
    ] {
        desk.write("store", &damaged);
        for flags in ["", " --offline"] {
            let refusal = desk.refusal(&format!("{score}{flags}"));
            assert_says(&refusal, words);
            assert_says(&refusal, &desk.path("store").display().to_string());
            assert!(fs::read(desk.path("store")).unwrap() == damaged, "{words}{flags}: the file was written to");
        }
    }
    assert_eq!(server.count(), 300);
}

#[test]
fn a_long_local_batch_is_stored_block_by_block() {
    const PROMPTS: usize = 400;
    let desk = Desk::new();
    desk.prompts((0..PROMPTS).map(|number| number * 7919));
    let score = format!("score prompts.jsonl --threads 1 --model {SMALLEST}");
    let left = || desk.json(&format!("{score} --dry-run"))["calls"].as_u64().unwrap() as usize;
    let mut doxa = desk.command(&score).spawn().unwrap();
    let stored = |bytes: Vec<u8>| bytes.windows(7).any(|bytes| bytes == b"logprob");
    wait_until(|| fs::read(desk.path("store-wal")).is_ok_and(stored) || doxa.try_wait().unwrap().is_some());
    sleep(Duration::from_millis(50));
    doxa.kill().unwrap();
    doxa.wait().unwrap();
    assert!((1..PROMPTS).contains(&left()), "{}", left());
}
