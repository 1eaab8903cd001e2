//! A round of free-text societies and a γ sweep on SmolLM2-360M, here and on a server with the same weights.
//!
//! Both sides run the same agent, prompts and seeds. Name each server to compare with in `PEER_URLS`, separated by
//! spaces. Each workload runs once, since a server's prompt cache would answer a repeat.

use std::sync::Arc;
use std::time::Instant;

use coupling_gain::{LlmAgent, Probe, Scene, Sweep, Topic};
use llm_backend::LanguageModel;
use llm_backend::http::{HttpOptions, Limits, connect};
use llm_backend::local::{LocalModel, LocalOptions};
use opinion_dynamics::{Agent, Channel, Statement, Turn, Wanted};
use study_stats::Seed;

const SOCIETIES: usize = 30;
const MEMBERS: usize = 6;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[tokio::main]
async fn main() -> Fallible<()> {
    let local = LocalModel::open("HuggingFaceTB/SmolLM2-360M-Instruct", LocalOptions::default())?;
    local.load()?;
    let ours = time("doxa", Arc::new(local)).await?;
    for url in std::env::var("PEER_URLS").unwrap_or_default().split_whitespace() {
        let limits =
            Limits { concurrency: 64.try_into()?, timeout: std::time::Duration::from_secs(900), ..Limits::default() };
        let server = connect(&url.parse()?, HttpOptions { limits, ..HttpOptions::default() }).await?;
        let theirs = time(url, Arc::new(server)).await?;
        println!("doxa is {:.1}x as fast on the round, {:.1}x on the sweep", theirs[0] / ours[0], theirs[1] / ours[1]);
    }
    Ok(())
}

/// The seconds for the round, and for the sweep.
async fn time(name: &str, model: Arc<dyn LanguageModel>) -> Fallible<[f64; 2]> {
    let scene = Scene::new(Topic::builtin("remote-work")?);
    let turns = round(&scene.topic);
    let agent = LlmAgent::new(model, scene);

    let start = Instant::now();
    let outcomes = agent.respond(&turns).await?;
    let round = start.elapsed().as_secs_f64();
    let spoken: Vec<_> = outcomes.iter().flatten().filter_map(|statement| statement.text.as_deref()).collect();
    let words: usize = spoken.iter().map(|text| text.split_whitespace().count()).sum();
    println!("{name}: the round took {round:.1} s; {} of {} agents spoke {words} words", spoken.len(), turns.len());

    let start = Instant::now();
    let gamma = Probe::new(&agent, Seed::new(1)).gamma(&Sweep::numbers(1)?).await?;
    let sweep = start.elapsed().as_secs_f64();
    println!("{name}: the sweep took {sweep:.1} s; gamma is {:?}", gamma.slope.value);
    Ok([round, sweep])
}

/// Each member of each society hears an argument from each of the other five.
fn round(topic: &Topic) -> Vec<Turn> {
    let seed = Seed::new(1);
    let mut turns = Vec::new();
    for society in 0..SOCIETIES {
        let argument = |member: usize| {
            let draw = seed.child("argument").index(society as u64).index(member as u64).value();
            &topic.arguments[draw as usize % topic.arguments.len()]
        };
        for member in 0..MEMBERS {
            let others = (0..MEMBERS).filter(|&other| other != member).map(argument);
            let heard = others.map(|said| Statement::both(said.stance.get(), said.text.as_str()));
            let seed = seed.index(society as u64).index(member as u64);
            let turn = Turn::probe(argument(member).stance.get(), heard, Channel::Text, seed);
            turns.push(Turn { member, reply: Wanted::Speech, ..turn });
        }
    }
    turns
}
