//! Probes each class of a population.

use coupling_gain::{Framing, Gamma, Measurement, Sweep};
use opinion_dynamics::{Mixture, Response};
use study_stats::Estimate;

use super::census::ClassResult;
use super::interview::Interview;
use crate::Result;

/// What one sweep finds in a population.
pub(crate) struct Survey {
    /// The mean coupling of the members who can change.
    pub gamma: Gamma,
    /// Each member's.
    pub gammas: Mixture<Gamma>,
    /// Each member's mean reply, if that was asked for and every class gave one.
    pub responses: Option<Mixture<Response>>,
}

impl Interview<'_> {
    /// Probes each class, for the members of a network. `names` are those of γ and, if it is wanted, the response.
    pub async fn survey(&mut self, network: usize, names: (&str, Option<&str>), sweep: &Sweep) -> Result<Survey> {
        let (mut gammas, mut responses) = (Vec::new(), Vec::new());
        for class in 0..self.classes() {
            self.play(class);
            let gamma = self.gamma(names.0, Framing::Person, sweep).await?;
            self.note(names.0, gamma.slope.value);
            if let Some(name) = names.1 {
                responses.extend(self.response(name, sweep, &gamma).await?);
            }
            gammas.push(gamma);
        }
        let gamma = Gamma::mean(self.sizes().zip(&gammas)).expect("a population has a class");
        let responses = (responses.len() == gammas.len()).then(|| self.mixture(network, responses)).transpose()?;
        Ok(Survey { gamma, gammas: self.mixture(network, gammas)?, responses })
    }

    /// The prior of a population. A class counts by its members and, where `survey` shows it, by its prior's pull.
    pub async fn mean_prior(&mut self, framing: Framing, survey: Option<&Survey>) -> Result<Option<Estimate>> {
        let mut priors = Vec::new();
        for class in 0..self.classes() {
            self.play(class);
            let prior = self.prior(framing).await?;
            self.note(if framing == Framing::Neutral { "neutral prior" } else { "prior" }, prior.value);
            priors.push(prior);
        }
        let responses = survey.and_then(|survey| survey.responses.as_ref()).map_or(&[][..], Mixture::classes);
        let pulls: Vec<_> = self.sizes().zip(responses).map(|(size, it)| size * it.prior_pull().max(0.0)).collect();
        let weights = if pulls.iter().sum::<f64>() > 0.0 { pulls } else { self.sizes().collect() };
        Ok(Measurement::mean(weights.into_iter().zip(&priors)).and_then(|prior| prior.value))
    }

    /// Each class's p_ft and their mean, if the topic has arguments.
    pub async fn pulls(&mut self, group: usize) -> Result<(Vec<Option<Estimate>>, Option<Estimate>)> {
        let mut pulls = Vec::new();
        for class in 0..self.classes() {
            self.play(class);
            if let Some(pull) = self.free_text_pull(group).await? {
                self.note("p_ft", pull.value);
                pulls.push(pull);
            }
        }
        let mean = Measurement::mean(self.sizes().zip(&pulls)).and_then(|pull| pull.value);
        Ok(((0..self.classes()).map(|class| pulls.get(class)?.value).collect(), mean))
    }

    /// How many members of each class can change.
    pub fn sizes(&self) -> impl Iterator<Item = f64> + use<> {
        let sizes = self.moving.iter().map(|class| (class.members - class.committed) as f64);
        if self.moving.is_empty() { vec![1.0] } else { sizes.collect() }.into_iter()
    }

    /// Gives the members of a network what was measured on each class.
    pub fn mixture<T>(&self, network: usize, measured: Vec<T>) -> Result<Mixture<T>> {
        match self.population {
            Some(population) => population.mixture(network, measured),
            None => Ok(Mixture::new(measured, [])?),
        }
    }

    /// Records a measure of the class that is being played, if there is a roster.
    pub fn note(&mut self, measure: &str, value: Option<Estimate>) {
        let Some(class) = self.moving.get(self.class) else { return };
        self.census.classes.push(ClassResult {
            topic: self.scene.topic.name.clone(),
            model: self.subject.label.clone(),
            persona: class.persona.name.clone(),
            members: class.members,
            committed: class.committed,
            measure: measure.into(),
            value,
        });
    }
}
