//! The randomised-start test of one role, and what every experiment records of it.

use std::sync::Arc;

use coupling_gain::{Framing, MAX_NEIGHBOURS, Persona, Topic};
use opinion_dynamics::{Anchoring, Channel, Runs, anchoring_regression};
use serde_json::{Value, json};
use social_graph::Topology;
use study_stats::Estimate;
use validity_diag::{Design, Diagnosis, DiagnosisError, Evidence, Verdict};

use crate::coupling::Named;
use crate::coupling::agents::{Respondent, Role};
use crate::coupling::present::columns;
use crate::{Error, Result, Section, TidyTable, row};

/// The members of the paper's societies.
pub(super) const MEMBERS: usize = 6;

/// Opens the headline of a model whose replies are mostly not ratings.
pub(super) const NOT_ANSWERING: &str = "The model is mostly not answering the question. ";

/// The societies of one role, with their diagnosis or the reason that there is none.
pub(super) struct Trial<'a> {
    pub role: Role<'a>,
    pub runs: Runs,
    pub evidence: Evidence,
    pub outcome: Result<Diagnosis, DiagnosisError>,
}

impl<'a> Trial<'a> {
    /// Seeds depend on the role alone, so experiments that share a topic and a design ask the same queries.
    pub async fn run(role: Role<'a>, design: &Design, members: usize) -> Result<Self> {
        if !(2..=MAX_NEIGHBOURS + 1).contains(&members) {
            let most = MAX_NEIGHBOURS + 1;
            return Err(Error::invalid(format!("`members` must be from 2 to {most}, but it is {members}")));
        }
        let seed = role.seed("randomised starts");
        let network = Arc::new(Topology::complete(members)?.generate(seed));
        let runs = design.run(role.agent(Framing::Person)?.as_ref(), &network, seed).await?;
        let evidence = Evidence::of(&runs)?;
        Ok(Self { role, outcome: evidence.diagnose(), runs, evidence })
    }

    /// Every topic of every respondent, with each respondent's topics together.
    pub async fn each(
        respondents: &'a [Respondent],
        topics: &'a [Named<Topic>],
        persona: &'a Persona,
        design: &Design,
        members: usize,
    ) -> Result<Vec<Self>> {
        check_topics(topics)?;
        let mut trials = Vec::new();
        for who in respondents {
            for topic in topics {
                trials.push(Self::run(who.cast(topic, persona), design, members).await?);
            }
        }
        Ok(trials)
    }

    pub fn label(&self) -> &'a str {
        &self.role.who.label
    }

    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.outcome.as_ref().ok()
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.diagnosis().map(|diagnosis| diagnosis.verdict)
    }

    /// Whether it has this verdict, or `None` if it has no clear one.
    pub fn is(&self, wanted: Verdict) -> Option<bool> {
        self.verdict().filter(|&verdict| verdict != Verdict::Inconclusive).map(|verdict| verdict == wanted)
    }

    /// One of the diagnosis's measures with the verdict after it.
    pub fn cell(&self, measure: fn(&Diagnosis) -> Estimate, digits: usize) -> String {
        self.diagnosis().map_or("n/a".into(), |found| format!("{:.digits$} {}", measure(found), found.verdict))
    }

    /// The prior's pull in one round, where the anchoring is known.
    pub fn eta(&self) -> Option<Estimate> {
        let test = anchoring_regression(&self.runs.complete);
        // An agent that is never shown its initial opinion cannot return to it.
        let is_memoryless = !self.role.persona.recalls_initial;
        let planted = self.role.planted().map(|planted| planted.anchoring);
        let by_design = planted.or(is_memoryless.then_some(Anchoring::Current));
        match by_design.or(test.anchoring)? {
            Anchoring::Current => self.diagnosis()?.eta(Anchoring::Current, 0.0),
            Anchoring::Initial => self.diagnosis()?.eta(Anchoring::Initial, test.fit?.neighbours.estimate),
        }
    }

    /// The diagnosis's fields, or nulls and the refusal.
    pub fn json(&self) -> Result<Value> {
        let mut json = match &self.outcome {
            Ok(diagnosis) => serde_json::to_value(diagnosis)?,
            Err(refusal) => json!({
                "slope": null, "bias": null, "kappa": null, "attractor": null, "verdict": null,
                "reason": refusal.to_string(), "runs": self.runs.complete.len(), "dropped": self.runs.dropped.len(),
            }),
        };
        json["topic"] = self.role.topic.name.as_str().into();
        json["eta"] = serde_json::to_value(self.eta())?;
        Ok(json)
    }
}

/// Refuses a list of topics whose results could not be told apart.
pub(super) fn check_topics(topics: &[Named<Topic>]) -> Result<()> {
    let repeated = (1..topics.len()).find(|&at| topics[..at].iter().any(|earlier| earlier.name == topics[at].name));
    match repeated {
        Some(at) => Err(Error::invalid(format!("two `topics` are called {:?}; rename one", topics[at].name))),
        None if topics.is_empty() => Err(Error::invalid("`topics` is empty; name at least one")),
        None => Ok(()),
    }
}

/// Adds the tables `name`, `name-runs` and, if a turn failed, `name-failures`.
pub(super) fn tabulate(section: &mut Section, name: &str, trials: &[Trial<'_>]) {
    let header = "model topic verdict slope± bias± kappa± contraction± eta± initial_spread final_spread runs dropped";
    let mut results = TidyTable::new(name, "One row for each model and topic", columns(header));
    let header = columns("model topic run round agent opinion speech");
    let mut opinions = TidyTable::new(format!("{name}-runs"), "Every opinion in every complete run", header);
    let header = columns("model topic run round agent failure raw");
    let mut failures = TidyTable::new(format!("{name}-failures"), "The first failed turn of each dropped run", header);
    for trial in trials {
        let (label, topic, found) = (trial.label(), &trial.role.topic.name, trial.diagnosis());
        results.push(row![
            label,
            topic,
            trial.verdict().map(|verdict| verdict.to_string()),
            found.map(|found| found.slope),
            found.map(|found| found.bias),
            found.map(|found| found.kappa),
            found.and_then(|found| found.contraction),
            trial.eta(),
            found.map(|found| found.initial_spread),
            found.map(|found| found.final_spread),
            trial.runs.complete.len(),
            trial.runs.dropped.len(),
        ]);
        for run in &trial.runs.complete {
            for (round, members) in run.opinions.iter().enumerate() {
                for (member, opinion) in members.iter().enumerate() {
                    let speech = run.speeches.get(round).and_then(|speeches| speeches[member].as_deref());
                    opinions.push(row![label, topic, run.society, round, member, opinion, speech]);
                }
            }
        }
        for run in &trial.runs.dropped {
            failures.push(row![label, topic, run.society, run.round, run.member, run.failure.reason, run.failure.raw]);
        }
    }
    section.table(results);
    section.table(opinions);
    if !failures.rows.is_empty() {
        section.table(failures);
    }
}

/// Warns of one respondent's dropped runs, and of the topics that they left without a verdict.
pub(super) fn report_failures(section: &mut Section, trials: &[Trial<'_>]) {
    let dropped: Vec<_> = trials.iter().flat_map(|trial| &trial.runs.dropped).collect();
    if let Some(first) = dropped.first() {
        let all = dropped.len() + trials.iter().map(|trial| trial.runs.complete.len()).sum::<usize>();
        let (count, reason) = (dropped.len(), first.failure.reason.trim_end_matches('.'));
        let text = format!(
            "{count} of {all} societies were dropped whole after a failed turn, so the rest may not be typical. The \
             first failure was: {reason}."
        );
        section.caution(trials[0].label(), text);
    }
    let refused = trials.iter().filter(|trial| trial.outcome.is_err());
    let topics: Vec<&str> = refused.map(|trial| trial.role.topic.name.as_str()).collect();
    if !topics.is_empty() {
        let text = format!(
            "There is no verdict on {}: too few societies finished, or their starts lie too close together. Raise \
             the replicates, or try a larger model.",
            topics.join(", ")
        );
        section.caution(trials[0].label(), text);
    }
}

/// How the societies were started and run, for a report's methods.
pub(super) fn design_method(design: &Design, members: usize) -> String {
    let Design { means, replicates, rounds, reach, shift, channel } = design;
    let means: Vec<String> = means.iter().map(f64::to_string).collect();
    format!(
        "Societies have {members} members who all hear each other's {}, for {rounds} rounds. There are {replicates} \
         from each starting mean of {}. Members start evenly spaced over ±{reach}, in shuffled order, and each run is \
         shifted by up to {shift} at random. Every opinion is one seeded draw. η is the prior's pull in one round, \
         from inverting the slope after {rounds} rounds, and is given only where the anchoring is known.",
        if *channel == Channel::Text { "words" } else { "numbers" },
        means.join(", ")
    )
}
