//! [`LocalModel`]: checks a batch, turns it into jobs, and runs them on weights that load on first use.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use rayon::prelude::*;

use super::LocalOptions;
use super::decoder::Network;
use super::error::Result;
use super::files::{self, Checkpoint, Config, Files};
use super::processor::Processor;
use super::readout::{Answers, Choices, Distribution, Draw, Reader, Routes, Writing};
use super::schedule::{self, Job, Kept};
use super::text::Text;
use crate::{
    AnswerDistribution, AnswerQuery, ChatModel, ChatQuery, ChoiceQuery, DrawQuery, Error, Identity, LogitModel,
    Message, Model, Probability, Readout, ReadoutQuery, Reply, Sink, opening,
};

/// Part of a model's identity. Raise it when a change alters answers, so that stored ones are not mixed with new ones.
const ENGINE_VERSION: &str = "1";

/// A model that runs in this process.
pub struct LocalModel {
    identity: Identity,
    files: Files,
    config: Config,
    processor: Processor,
    options: LocalOptions,
    text: OnceLock<Text>,
    engine: Mutex<Engine>,
}

#[derive(Default)]
struct Engine {
    network: Option<Box<dyn Network>>,
    kept: Kept,
    computed_tokens: u64,
}

impl LocalModel {
    /// Opens a folder, or `owner/model` or `owner/model@revision` on Hugging Face.
    ///
    /// Only `config.json` is downloaded now, and nothing if it is cached. A folder's files are hashed for its identity.
    pub fn open(name: &str, options: LocalOptions) -> Result<Self, Error> {
        Self::open_on(name, options, Processor::detect(options.precision)?)
    }

    pub(super) fn open_on(name: &str, options: LocalOptions, processor: Processor) -> Result<Self, Error> {
        let files = Files::locate(name)?;
        let config = Config::new(files::read_json(&files.required(files::CONFIG)?)?)?;
        let (source, fingerprint) = files.fingerprint()?;
        let identity = Identity::named(name)
            .with(source, fingerprint)
            .with("arithmetic", processor.name())
            .with("engine", ENGINE_VERSION)
            .with("prune_below", options.prune_below.to_string());
        Ok(Self { identity, files, config, processor, options, text: OnceLock::new(), engine: Mutex::default() })
    }

    /// Downloads and loads the model now, rather than on first use.
    pub fn load(&self) -> Result<(), Error> {
        self.text()?;
        self.with_network(|_, _, _| Ok(()))
    }

    /// The folder that holds the model's files, or will once they are downloaded.
    pub fn folder(&self) -> &Path {
        &self.files.folder
    }

    /// The token ids that the model reads before it replies to `messages`. It needs the tokenizer, but no weights.
    pub fn prompt_tokens(&self, messages: &[Message]) -> Result<Vec<u32>, Error> {
        self.text()?.prompt(messages, 0).map_err(invalid(0))
    }

    /// The token ids of `reply` where the model would write it. The first is the one that a choice is scored by.
    pub fn reply_tokens(&self, reply: &str) -> Result<Vec<u32>, Error> {
        self.text()?.reply("", reply).map_err(invalid(0))
    }

    /// How many tokens have gone through the decoder, counting a shared token once.
    pub fn computed_tokens(&self) -> u64 {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner).computed_tokens
    }

    fn text(&self) -> Result<&Text> {
        if let Some(text) = self.text.get() {
            return Ok(text);
        }
        let text = Text::load(&self.files, &self.config)?;
        Ok(self.text.get_or_init(|| text))
    }

    fn with_network(
        &self,
        work: impl FnOnce(&mut dyn Network, &mut Kept, &mut u64) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let Engine { network, kept, computed_tokens } =
            &mut *self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        // Inside the pool, this thread works too, instead of being woken after every product.
        rayon::scope(|_| {
            let loaded = match network.take() {
                Some(loaded) => loaded,
                None => self.processor.load(&self.config, Checkpoint::open(&self.files.weights()?)?)?,
            };
            work(network.insert(loaded).as_mut(), kept, computed_tokens)
        })
    }

    /// Checks every query before any is computed.
    fn run<Q: Sync, R: Reader>(
        &self,
        queries: &[Q],
        job: impl Fn(&Q) -> Result<Job<R>, String> + Sync + Send,
        sink: &Sink<'_, R::Output>,
    ) -> Result<(), Error> {
        if queries.is_empty() {
            return Ok(());
        }
        let jobs: Vec<_> = queries.par_iter().map(job).collect();
        let jobs = jobs.into_iter().enumerate().map(|(index, job)| job.map_err(invalid(index)));
        let jobs = jobs.collect::<Result<_, _>>()?;
        let limits = self.processor.limits(&self.config, self.options.cache_bytes);
        self.with_network(|network, kept, computed| schedule::run(network, kept, limits, jobs, sink, computed))
    }

    /// Runs queries about whole answers, spelling out each distinct set of answers once.
    fn run_answers<Q: Sync, R: Reader>(
        &self,
        queries: &[Q],
        asked: impl Fn(&Q) -> &AnswerQuery + Sync,
        reader: impl Fn(&Q, Arc<Answers>) -> R + Sync,
        sink: &Sink<'_, R::Output>,
    ) -> Result<(), Error> {
        let text = self.text()?;
        let sets = queries.iter().map(|query| answer_set(asked(query)));
        let spelt = once_each(sets, |(answers, is_opened)| Answers::new(text, answers, is_opened).map(Arc::new))?;
        let job = |query: &Q| {
            let answers = Arc::clone(&spelt[&answer_set(asked(query))]);
            Ok(Job { prompt: text.prompt(&asked(query).messages, answers.longest)?, reader: reader(query, answers) })
        };
        self.run(queries, job, sink)
    }
}

impl Model for LocalModel {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn continues_replies(&self) -> bool {
        true
    }
}

#[async_trait]
impl LogitModel for LocalModel {
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        self.read_into(&queries.iter().map(ReadoutQuery::from).collect::<Vec<_>>(), sink).await
    }

    async fn read_into(&self, queries: &[ReadoutQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        let text = self.text()?;
        let routes = once_each(queries.iter().map(choice_set), |set| match set {
            (choices, Some(opening)) => Routes::first_token(text, opening, choices).map(Arc::new),
            (choices, None) => Routes::whole_reply(text, choices).map(Arc::new),
        })?;
        let job = |query: &ReadoutQuery| {
            let reader = Choices::new(Arc::clone(&routes[&choice_set(query)]), query.temperature);
            Ok(Job { prompt: text.prompt(&query.messages, 0)?, reader })
        };
        self.run(queries, job, sink)
    }

    fn has_distributions(&self) -> bool {
        true
    }

    fn tempers_distributions(&self) -> bool {
        true
    }

    async fn distribution_into(
        &self,
        queries: &[AnswerQuery],
        sink: &Sink<'_, AnswerDistribution>,
    ) -> Result<(), Error> {
        self.run_answers(
            queries,
            |query| query,
            |query, answers| Distribution::new(answers, query.temperature, self.options.prune_below),
            sink,
        )
    }

    async fn draw_into(&self, queries: &[DrawQuery], sink: &Sink<'_, usize>) -> Result<(), Error> {
        self.run_answers(
            queries,
            |draw| &draw.query,
            |draw, answers| Draw::new(answers, draw.query.temperature, draw.seed),
            sink,
        )
    }
}

#[async_trait]
impl ChatModel for LocalModel {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error> {
        let text = self.text()?;
        let job = |query: &ChatQuery| {
            let prompt = text.prompt(&query.messages, query.max_tokens as usize)?;
            Ok(Job { reader: Writing::new(text, query, prompt.len())?, prompt })
        };
        self.run(queries, job, sink)
    }
}

/// All that the spellings of whole answers depend on.
fn answer_set(query: &AnswerQuery) -> (&[String], bool) {
    (&query.answers, opening(&query.messages).is_some())
}

/// All that the routes to choices depend on: the choices, and the opening if only their first tokens are read.
fn choice_set(query: &ReadoutQuery) -> (&[String], Option<&str>) {
    let opening = opening(&query.messages).unwrap_or_default();
    (&query.choices, (query.readout == Readout::FirstToken).then_some(opening))
}

fn invalid(index: usize) -> impl FnOnce(String) -> Error {
    move |reason| Error::InvalidQuery { index, reason }
}

/// Prepares each distinct key of a batch, blaming a fault on the first query that has it.
fn once_each<K: Copy + Eq + Hash, V>(
    keys: impl Iterator<Item = K>,
    prepare: impl Fn(K) -> Result<V, String>,
) -> Result<HashMap<K, V>, Error> {
    let mut prepared = HashMap::new();
    for (index, key) in keys.enumerate() {
        if let Entry::Vacant(entry) = prepared.entry(key) {
            entry.insert(prepare(key).map_err(invalid(index))?);
        }
    }
    Ok(prepared)
}
