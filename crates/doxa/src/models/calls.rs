//! What governs the calls of a run: the store, the budget and the limits on requests.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

// clap would show a doc comment on this struct as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Store and budget"))]
pub struct CallFlags {
    /// Neither read nor write the response store
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["store", "offline"]))]
    pub no_cache: bool,

    /// The response store [default: $DOXA_STORE, or doxa/responses.sqlite in the user's cache folder]
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub store: Option<PathBuf>,

    /// Replay a finished run from the store, with no model or network
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["replay", "dry_run"]))]
    pub offline: bool,

    /// Replay the answers in a result folder, with no model, network or store
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR", conflicts_with = "dry_run"))]
    pub replay: Option<PathBuf>,

    /// Count the calls and tokens that are needed, without making any
    #[cfg_attr(feature = "cli", arg(long))]
    pub dry_run: bool,

    /// Stop after this many new calls; the same command resumes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_calls: Option<u64>,

    /// Stop before new calls cost more than this; the same command resumes
    #[cfg_attr(feature = "cli", arg(long, value_name = "USD"))]
    pub max_cost: Option<f64>,

    /// Environment variable with the server's key. OpenRouter and OpenAI use OPENROUTER_API_KEY and OPENAI_API_KEY
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", help_heading = "Hosted models"))]
    pub api_key_env: Option<String>,

    /// Most requests in flight [default: 16]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Hosted models"))]
    pub concurrency: Option<NonZeroU16>,

    /// Deadline of each request [default: 120]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Hosted models"))]
    pub timeout: Option<Duration>,

    /// Times that a failed request is sent again [default: 10]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Hosted models"))]
    pub retries: Option<u16>,
}

#[cfg(feature = "http")]
impl CallFlags {
    pub(crate) fn limits(&self) -> llm_backend::http::Limits {
        use llm_backend::http::Limits;
        let default = Limits::default();
        Limits {
            concurrency: self.concurrency.unwrap_or(default.concurrency),
            timeout: self.timeout.unwrap_or(default.timeout),
            retries: self.retries.unwrap_or(default.retries),
            ..default
        }
    }
}

#[cfg(feature = "cli")]
fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
