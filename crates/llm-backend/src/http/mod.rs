//! A client for OpenRouter, OpenAI, vLLM, SGLang, llama-server, Ollama and other OpenAI-compatible servers.
//!
//! It needs a tokio runtime.
//!
//! ```no_run
//! use llm_backend::http::{HttpOptions, connect};
//! use llm_backend::{ChoiceQuery, LogitModel, Message};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let model = connect(&"http://localhost:8080/v1".parse()?, HttpOptions::default()).await?;
//! let query = ChoiceQuery { messages: vec![Message::user("Tea?")], choices: vec!["Yes".into(), "No".into()], seed: 0 };
//! println!("{:?}", model.score(&[query]).await?);
//! # Ok(())
//! # }
//! ```

mod address;
mod client;
mod completion;
mod dialect;
mod errand;
mod fault;
mod form;
mod gate;
mod learnt;
mod listing;
mod ollama;
mod request;
mod spelling;
mod top;
mod transport;
mod walk;
mod worst_case;

use std::num::{NonZeroU16, NonZeroU32};
use std::time::Duration;

pub use address::BaseUrl;
use client::Client;
pub use dialect::Server;
use listing::Served;
use request::Requests;
use spelling::Spelling;
use transport::Transport;

use crate::stack::Abilities;
use crate::{Error, Identity, ModelStack};

/// Changes when the same response would be read differently, so that stored readings are not reused.
const VERSION: &str = "2";

/// Which model to ask, and how.
#[derive(Clone, Debug, Default)]
pub struct HttpOptions {
    /// The server's name for the model. It may be left out if the server lists only one.
    pub model: Option<String>,
    /// The kind of server, where neither its host nor its list of models tells.
    pub server: Option<Server>,
    /// The environment variable with the key. OpenRouter and OpenAI have their own, which go nowhere else.
    pub key_variable: Option<String>,
    /// The only OpenRouter provider to use.
    pub provider: Option<String>,
    /// Request fields to leave out, such as `temperature`.
    pub omit: Vec<String>,
    /// Request fields to add or replace.
    pub extra_body: serde_json::Map<String, serde_json::Value>,
    /// Tokens added to each reply's limit, for a model whose reasoning cannot be turned off.
    pub reasoning_tokens: u32,
    /// The context of a server that would shorten longer prompts without saying so.
    pub context_tokens: Option<NonZeroU32>,
    /// What tokens cost, for a server that does not say.
    pub prices: Option<Prices>,
    /// How hard to try.
    pub limits: Limits,
}

/// Bounds on the client's load and patience. They do not affect answers.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most requests in flight. There are fewer while the server is overloaded.
    pub concurrency: NonZeroU16,
    /// The deadline of each request, to its last byte.
    pub timeout: Duration,
    /// How often a failed request is sent again.
    pub retries: u16,
    /// The wait before the first retry. It doubles six times.
    pub first_wait: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: const { NonZeroU16::new(16).unwrap() },
            timeout: Duration::from_secs(120),
            retries: 10,
            first_wait: Duration::from_millis(100),
        }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    prompt: f64,
    completion: f64,
}

impl Prices {
    /// The prices of tokens read and of tokens written.
    pub fn new(prompt: f64, completion: f64) -> Result<Self, HttpError> {
        if [prompt, completion].iter().all(|price| (0.0..1e9).contains(price)) {
            return Ok(Self { prompt, completion });
        }
        Err(HttpError::Setting("a price must be in US dollars for a million tokens, zero or more".into()))
    }

    /// The cost of these tokens.
    pub fn of(self, prompt_tokens: u64, completion_tokens: u64) -> f64 {
        (self.prompt * prompt_tokens as f64 + self.completion * completion_tokens as f64) / 1e6
    }
}

/// A fault that no retry will mend. It comes inside [`Error::Backend`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    /// An option is wrong.
    #[error("{0}")]
    Setting(String),
    /// The key is missing or wrong. The server's own words are left out, since they may quote part of it.
    #[error(
        "the server refused the key (HTTP 401). OpenRouter's is read from OPENROUTER_API_KEY, OpenAI's from \
         OPENAI_API_KEY, and any other from the variable that --api-key-env names"
    )]
    BadKey,
    /// The account has no credit or quota left.
    #[error("the account is out of credit ({0}); add some, then run the same command to resume")]
    NoCredit(String),
    /// The server will take no request of this form.
    #[error("the server rejects the request ({detail}); {fix}")]
    Rejected {
        /// The server's reason.
        detail: String,
        /// What to change.
        fix: &'static str,
    },
    /// Reasoning leaves no room for an answer.
    #[error(
        "the model's reasoning uses up every reply before it answers; give it room, as with --reasoning-tokens 2000, \
         or more if that is set already"
    )]
    Starved,
    /// Nothing answers at the address.
    #[error("cannot reach {url} ({detail}); check --base-url and that the server is up, or replay with --offline")]
    Unreachable {
        /// The base URL.
        url: String,
        /// The system's reason.
        detail: String,
    },
    /// The server fails every call, or asks for a very long wait.
    #[error("the server gives no answers ({0}); once that is mended, run the same command to resume")]
    Down(String),
}

impl From<HttpError> for Error {
    fn from(error: HttpError) -> Self {
        Self::Backend(Box::new(error))
    }
}

/// Opens a hosted model, as a stack with no wrappers yet.
///
/// A server other than OpenRouter and OpenAI is first asked for its list of models, so that other weights behind the
/// same address and name have another identity.
pub async fn connect(url: &BaseUrl, options: HttpOptions) -> Result<ModelStack, HttpError> {
    let transport = Transport::new(url, &options)?;
    let served = Served::discover(&transport, &options).await?;
    let requests = Requests::new(&served, &options)?;
    let spelling = Spelling::discover(&transport, &served).await?;
    let mut identity = Identity::named(served.name).with("url", url.to_string()).with("server", served.dialect.name);
    identity.details.extend(served.revision.map(|revision| ("serves".to_owned(), revision)));
    identity.details.insert("request".to_owned(), requests.describe());
    identity.details.insert("choice".to_owned(), spelling.describe().to_owned());
    identity.details.insert("client".to_owned(), VERSION.to_owned());
    let abilities = Abilities { continues_replies: served.continues, ..Abilities::default() };
    Ok(ModelStack::from_source(identity, abilities, |meter| {
        Client::new(transport, requests, spelling, &options, meter)
    }))
}
