use serde::Serialize;
use serde::de::DeserializeOwned;
use study_report::{Section, TidyTable};
use study_stats::Seed;

use crate::{Context, Error, Outcome, Result, Sample, Subject};

/// What an experiment returns.
pub type OutcomeOf<E> = Outcome<<E as Experiment>::Found, <E as Experiment>::Overall>;

/// Settings that can be checked, measured on subjects, and presented.
///
/// The struct is also the experiment's table in a study file. Derive serde's traits with
/// `#[serde(default, deny_unknown_fields)]`, and do not flatten, which would let misspelt keys through.
pub trait Experiment: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The experiment's `kind` in a study file.
    const KIND: &'static str;
    /// The settings and inputs, once checked.
    type Plan: Send + Sync + 'static;
    /// What is found about each subject.
    type Found: Serialize + Send + Sync + 'static;
    /// What is found about the run as a whole.
    type Overall: Serialize + Send + Sync + 'static;

    /// Whether these settings study a subject. If no experiment of a study does, no model is opened.
    fn needs_model(&self) -> bool {
        true
    }

    /// The same settings with the whole text of everything built in that they use, if they leave any out.
    ///
    /// That is what a result folder saves, so that it does not depend on a later release's wording.
    fn spelled_out(&self) -> Option<Self> {
        None
    }

    /// Reads the inputs and refuses bad settings. A study checks every experiment before it opens a model.
    fn check(&self, context: &mut Context) -> Result<Self::Plan>;

    /// The agents with stated responses that stand in for the models in a planted run.
    fn planted(&self, _plan: &Self::Plan) -> Result<Vec<Subject>> {
        Err(Error::invalid(format!("`{}` has no planted agents; name a model, and leave out `planted`", Self::KIND)))
    }

    /// Measures the subjects. There is at least one if the settings need a model, and otherwise none.
    fn measure(&self, plan: &Self::Plan, subjects: &[Subject]) -> impl Future<Output = Result<OutcomeOf<Self>>> + Send;

    /// The outcome as tidy tables.
    fn tables(_outcome: &OutcomeOf<Self>) -> Vec<TidyTable> {
        Vec::new()
    }

    /// The results that a sweep contrasts between its cells, the most important first.
    fn samples(_outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        Vec::new()
    }

    /// The outcome as sentences, figures and methods. The study adds its cautions and tables.
    fn present(&self, plan: &Self::Plan, outcome: &OutcomeOf<Self>) -> Section;

    /// Checks and measures, outside any study. With no subjects, it takes the planted ones.
    fn outcome(&self, seed: Seed, subjects: &[Subject]) -> impl Future<Output = Result<OutcomeOf<Self>>> + Send {
        async move {
            let mut context = Context { labels: Subject::labels(subjects), ..Context::new(seed) };
            let plan = self.check(&mut context)?;
            let subjects = match subjects {
                _ if !self.needs_model() => Vec::new(),
                [] => self.planted(&plan)?,
                given => Subject::told_apart(given),
            };
            let mut outcome = self.measure(&plan, &subjects).await?;
            outcome.cautions.extend(context.cautions);
            Ok(outcome)
        }
    }
}
