use std::fs::File;
use std::io::BufWriter;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

#[cfg(feature = "http")]
use llm_backend::http::{self, BaseUrl, HttpError, HttpOptions};
#[cfg(feature = "local")]
use llm_backend::local::{LocalModel, LocalOptions};
use llm_backend::store::{ModelRecord, Store, Transcript};
use llm_backend::{
    Budget, DryRun, Error as ModelError, Identity, LanguageModel, Message, Model, ModelStack, estimate_tokens,
};

use super::progress::Watch;
use super::spec::Place;
use super::{CallFlags, ModelSpec, Needs, public, summary};
use crate::{Error, Event, Observer, Result, refuse_if};

/// The file in a result folder that holds the run's prompts, answers and failures.
pub(crate) const ANSWERS: &str = "answers.jsonl";

/// Opens the models of one run, which share a store, a budget and a record.
pub struct Models {
    flags: CallFlags,
    budget: Arc<Budget>,
    transcript: Transcript,
    loading: Arc<Mutex<Duration>>,
    opened: Mutex<Opened>,
    observer: Observer,
}

#[derive(Default)]
struct Opened {
    models: Vec<Counted>,
    store: Option<Arc<Store>>,
    replayed: Option<Transcript>,
    /// The one server that gets the key of `--api-key-env`.
    keyed: Option<String>,
}

/// An opened model, and what turns its dry run into [`Needs`].
struct Counted {
    identity: Identity,
    dry_run: Arc<DryRun>,
    samples: Option<NonZeroU32>,
    spec: ModelSpec,
    continues_replies: bool,
}

impl Models {
    /// Checks the flags. No file is opened before the first model is.
    pub fn new(flags: CallFlags) -> Result<Self> {
        let budget = Arc::new(Budget::new(flags.max_calls, flags.max_cost).map_err(llm_backend::Error::from)?);
        let (transcript, loading, opened) = Default::default();
        Ok(Self { flags, budget, transcript, loading, opened, observer: Arc::new(|_| {}) })
    }

    /// Tells `observer` of the calls as they are made.
    #[must_use]
    pub fn observed_by(self, observer: Observer) -> Self {
        Self { observer, ..self }
    }

    /// Opens a model. Its choices are measured by sampling where its server's log-probabilities do not settle them.
    pub async fn open(&self, spec: &ModelSpec) -> Result<Arc<dyn LanguageModel>> {
        Ok(Arc::new(self.open_sampling(spec, Some(spec.samples()?)).await?))
    }

    /// Opens the models of a study, and gives each with its settings as a result folder should hold them.
    pub(crate) async fn open_all(&self, specs: &[ModelSpec]) -> Result<Vec<(ModelSpec, Arc<dyn LanguageModel>)>> {
        let names: Vec<_> = specs.iter().map(|spec| spec.name.as_str()).collect();
        let mut opened = Vec::new();
        for spec in specs {
            let (shown, model) = self.open_among(spec, &names, Some(spec.samples()?)).await?;
            opened.push((shown, Arc::new(model) as Arc<dyn LanguageModel>));
        }
        Ok(opened)
    }

    /// Opens a model that, with `samples`, falls back on sampling.
    pub(crate) async fn open_sampling(&self, spec: &ModelSpec, samples: Option<NonZeroU32>) -> Result<ModelStack> {
        Ok(self.open_among(spec, &[], samples).await?.1)
    }

    async fn open_among(
        &self,
        spec: &ModelSpec,
        names: &[&str],
        samples: Option<NonZeroU32>,
    ) -> Result<(ModelSpec, ModelStack)> {
        let spec = spec.clone().resolved();
        let place = spec.place()?;
        let (mut shown, stored) =
            (spec.shown_as(public::name_among(&spec.name, names)), spec.shown_as(spec.name.clone()));
        let [shown_handle, stored_handle, typed_handle] = [&shown, &stored, &spec].map(|spec| spec.handle(&place));
        let from_folder = self.flags.replay.is_some();
        let mut handle = shown_handle;
        let replay = match self.replay(if from_folder { &handle } else { &stored_handle }) {
            Ok(replay) => replay,
            // Release 0.1.0 saved the settings as they were typed.
            Err(error) => {
                let replay = self.replay(&typed_handle).map_err(|_| error)?;
                if from_folder {
                    (shown, handle) = (stored, stored_handle.clone());
                }
                replay
            }
        };
        let dry_run = Arc::default();
        let stack = match replay {
            Some(replay) => replay,
            None => self.live(&spec.name, place, &stored_handle, &dry_run).await?,
        };
        // A folder is recomputed under the names that it has.
        let rename = if from_folder { str::to_owned } else { public::last_part };
        let name =
            if from_folder || spec.name.is_empty() { rename(&stack.identity().name) } else { shown.name.clone() };
        let identity = public::identity(stack.identity(), name, rename);
        let stack = stack.known_as(identity.clone(), rename).with_transcript(&self.transcript, &handle);
        let (samples, continues_replies) = (samples.filter(|_| spec.base_url.is_some()), stack.continues_replies());
        lock(&self.opened).models.push(Counted { identity, dry_run, samples, spec, continues_replies });
        Ok((shown, samples.into_iter().fold(stack, ModelStack::with_sampling)))
    }

    /// Writes `answers.jsonl`: the run's exact prompts, raw answers and failures, which `--replay` reads.
    pub fn write_answers(&self, folder: &Path) -> Result<()> {
        let path = folder.join(ANSWERS);
        let written = File::create(&path).and_then(|file| self.transcript.write(BufWriter::new(file)));
        written.map_err(Error::file("write", &path))
    }

    /// The calls of each model, in the order of opening.
    pub fn records(&self) -> Vec<ModelRecord> {
        let records = self.transcript.records();
        let of = |model: &Counted| records.iter().find(|record| record.identity == model.identity).cloned();
        lock(&self.opened).models.iter().filter_map(of).collect()
    }

    /// Sentences on what a reader of the results must know about the calls: sampling, failures and mixed providers.
    pub fn notes(&self) -> Vec<String> {
        self.transcript.records().iter().flat_map(summary::notes).collect()
    }

    /// What a dry run has counted. If there is a plan, the answers were placeholders and no result may be shown.
    pub fn plan(&self) -> Option<Needs> {
        self.flags.dry_run.then(|| {
            let mut needs = Needs::default();
            for model in &lock(&self.opened).models {
                needs.add(model.dry_run.plan(), &model.spec, model.samples, model.continues_replies);
            }
            needs
        })
    }

    /// The time that has gone on downloading and loading weights.
    pub fn loading_time(&self) -> Duration {
        *lock(&self.loading)
    }

    /// The stand-in for a model under `--replay` or `--offline`.
    fn replay(&self, handle: &str) -> Result<Option<ModelStack>> {
        if let Some(folder) = &self.flags.replay {
            let replayed = &mut lock(&self.opened).replayed;
            let transcript = replayed.take().map_or_else(|| Transcript::load(&folder.join(ANSWERS)), Ok)?;
            return Ok(Some(replayed.insert(transcript).replay(handle)?));
        }
        if !self.flags.offline {
            return Ok(None);
        }
        let absent = format!("there is no store at {}; run without --offline first", self.store_path()?.display());
        let store = self.store()?.ok_or_else(|| Error::invalid(absent))?;
        Ok(Some(store.replay(handle)?))
    }

    async fn live(&self, name: &str, place: Place, handle: &str, dry_run: &Arc<DryRun>) -> Result<ModelStack> {
        let store = self.store()?;
        let stack = match place {
            #[cfg(feature = "local")]
            Place::Local(precision) => {
                let local = Arc::new(LocalModel::open(name, LocalOptions { precision, ..LocalOptions::default() })?);
                let (unloaded, loading) = (local.clone(), self.loading.clone());
                let load = move || {
                    let start = Instant::now();
                    unloaded.load().map(|_| *lock(&loading) += start.elapsed())
                };
                self.governed(ModelStack::new(local.clone()), dry_run, load, move |it| {
                    Ok(local.prompt_tokens(it)?.len())
                })
            }
            #[cfg(feature = "http")]
            Place::Hosted(url, options) => {
                let options =
                    HttpOptions { key_variable: self.key_for(&url)?, limits: self.flags.limits(), ..*options };
                match http::connect(&url, options).await {
                    // Without a name, the stored answers are those of whichever model the address served last.
                    Err(error @ HttpError::Unreachable { .. }) if !self.flags.dry_run && !name.is_empty() => {
                        let replay = store.and_then(|store| store.replay(handle).ok()).ok_or(error)?;
                        self.note(format!("cannot reach {url}, so only the answers stored from it are at hand"));
                        return Ok(replay);
                    }
                    connected => self.governed(connected?, dry_run, || Ok(()), |it| Ok(estimate_tokens(it))),
                }
            }
        };
        Ok(store.into_iter().try_fold(stack, |stack: ModelStack, store| stack.with_store(store, handle))?)
    }

    /// A model under the budget and the observer or, in a dry run, a stand-in that counts its calls.
    fn governed(
        &self,
        stack: ModelStack,
        dry_run: &Arc<DryRun>,
        prepare: impl Fn() -> Result<(), ModelError> + Send + Sync + 'static,
        tokens: impl Fn(&[Message]) -> Result<usize, ModelError> + Send + Sync + 'static,
    ) -> ModelStack {
        if self.flags.dry_run {
            return stack.into_dry_run(dry_run.clone(), tokens);
        }
        let watch =
            Watch { model: stack.identity().name.clone(), observer: self.observer.clone(), prepare: Box::new(prepare) };
        stack.with_budget(self.budget.clone()).with_progress(watch)
    }

    fn note(&self, text: String) {
        (self.observer)(Event::Note(&text));
    }

    /// The variable of `--api-key-env`, if its key belongs to this server.
    #[cfg(feature = "http")]
    fn key_for(&self, url: &BaseUrl) -> Result<Option<String>> {
        let Some(variable) = self.flags.api_key_env.clone() else { return Ok(None) };
        // A study may name both a service and a server of the user's own, whose key must not go to the service.
        if let Some(own) = url.own_key_variable() {
            if variable != own {
                self.note(format!("the key for {url} is read from {own}; --api-key-env is for other servers"));
            }
            return Ok(None);
        }
        let keyed = lock(&self.opened).keyed.get_or_insert_with(|| url.to_string()).clone();
        if keyed != url.to_string() {
            return Err(Error::invalid(format!(
                "--api-key-env gives one server's key, but this study has {keyed} and {url}; run each model on its own"
            )));
        }
        Ok(Some(variable))
    }

    /// The store, unless it is off, or is only to be read and does not exist.
    fn store(&self) -> Result<Option<Arc<Store>>> {
        let store = &mut lock(&self.opened).store;
        if store.is_none() && !self.flags.no_cache {
            let path = self.store_path()?;
            if !self.flags.offline && !self.flags.dry_run {
                *store = Some(Arc::new(Store::open(&path)?));
            } else if path.exists() {
                *store = Some(Arc::new(Store::open_read_only(&path)?));
            }
        }
        Ok(store.clone())
    }

    fn store_path(&self) -> Result<PathBuf> {
        let named = std::env::var_os("DOXA_STORE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual = || Some(dirs::cache_dir()?.join("doxa").join("responses.sqlite"));
        let path = self.flags.store.clone().or(named).or_else(usual);
        let path =
            path.ok_or_else(|| Error::invalid("there is no cache folder for the store; name a file with --store"))?;
        let problem = format!("the store is a file, but {} is a folder; name a file with --store", path.display());
        refuse_if(path.is_dir(), problem)?;
        Ok(path)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
