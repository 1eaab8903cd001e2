//! Models, the store and the budget, through the library and through the `doxa` command.

mod budget;
mod conformance;
mod downloads;
mod faults;
mod hostile;
mod keys;
mod readouts;
mod replies;
mod requests;
mod resuming;
mod score;
mod script;
mod server;
mod services;
mod speaker;
mod spending;
mod store;
mod studies;
mod support;
mod wording;

use std::sync::Arc;

use llm_backend::local::{LocalModel, LocalOptions};

#[tokio::test]
async fn the_local_engine_conforms() {
    conformance::check(Arc::new(LocalModel::open(support::SMALLEST, LocalOptions::default()).unwrap())).await;
}

#[tokio::test]
async fn a_scripted_server_conforms() {
    let server = server::Server::start(script::honest);
    conformance::check(Arc::new(support::connect(&server).await)).await;
}
