//! Table 1 of the paper: the randomised-start test on six issues.

use coupling_gain::{Framing, Persona, Sweep, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::Estimate;
use validity_diag::{Design, Diagnosis, Verdict};

use super::designs;
use super::published::BIASES;
use super::trial::{MEMBERS, Trial, design_method, report_failures, tabulate};
use crate::coupling::named::builtin;
use crate::coupling::present::by_position;
use crate::coupling::probes::report_replies;
use crate::coupling::{Agents, Named};
use crate::dynamics::verdict;
use crate::section::distinct;
use crate::{Axis, Context, Experiment, Figure, Result, Section};

const BIAS: &str = "Final minus starting mean";

/// The randomised-start test on each of several issues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Battery {
    /// The issues.
    pub topics: Vec<Named<Topic>>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society, who all hear each other.
    pub members: usize,
    /// The starts, replicates and rounds on each issue.
    #[serde(deserialize_with = "designs::read_quick")]
    pub design: Design,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for Battery {
    fn default() -> Self {
        Self { design: designs::quick(), ..Self::full() }
    }
}

impl Battery {
    /// The paper's five replicates from each start, where the default has three.
    pub fn full() -> Self {
        let (topics, persona) = (BIASES.topics().map(builtin).collect(), Named::default());
        Self { topics, persona, members: MEMBERS, design: Design::default(), agents: Agents::default() }
    }

    fn figure(&self, name: &str, title: &str, y: Axis, trials: &[Trial<'_>], of: fn(&Diagnosis) -> Estimate) -> Figure {
        let issues = Axis::new("").categories(self.topics.iter().map(|topic| &topic.name));
        trials.chunks(self.topics.len()).fold(Figure::new(name, title, issues, y), |figure, own| {
            figure.points(own[0].label(), by_position(own.iter().map(|trial| trial.diagnosis().map(of))))
        })
    }
}

impl Experiment for Battery {
    const KIND: &'static str = "battery";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("On which issues does the model's prior override the group?");
        let respondents = self.agents.respondents(context)?;
        let trials = Trial::each(&respondents, &self.topics, &self.persona, &self.design, self.members).await?;
        for own in trials.chunks(self.topics.len()) {
            // A society's turns are drawn from the readable replies alone, so only a probe shows how rare those are.
            let probe = own[0].role.gamma(Framing::Person, &Sweep::numbers(self.members - 1)?).await?;
            report_replies(&mut section, own[0].label(), probe.slope.replies());
            describe(&mut section, own)?;
        }
        tabulate(&mut section, "battery", &trials);
        section.table(BIASES.table("battery-published", "Table 1 of the paper", "bias", "half_width"));

        let y = Axis::new(BIAS).range(-10.0, 10.0);
        let bias = self.figure("battery-bias", "Bias by issue", y, &trials, |found| found.bias);
        section.figure(bias.horizontal("", 0.0).caption(
            "Whiskers are 95% intervals. A prior near the middle of the scale gives no bias however strong it is, so \
             read the slope too.",
        ));
        section.figure(BIASES.figure("battery-published", "Bias by issue, as published", BIAS).horizontal("", 0.0));
        let y = Axis::new("Slope of final on starting mean").range(0.0, 1.0);
        let slope = self.figure("battery-slope", "Slope by issue", y, &trials, |found| found.slope);
        let caption = "1 is averaging or standing still, and 0 is a prior that ignores the start.";
        section.figure(slope.horizontal("ARTIFACT below", 0.5).caption(caption));
        section.method(design_method(&self.design, self.members));
        section.method(verdict::METHOD);
        Ok(section)
    }
}

/// Describes the trials of one respondent.
fn describe(section: &mut Section, trials: &[Trial<'_>]) -> Result<()> {
    let label = trials[0].label();
    let with = |verdict| trials.iter().filter(move |trial| trial.verdict() == Some(verdict));
    let judged = trials.iter().filter_map(Trial::verdict).count();
    let [led, real, open] = [Verdict::Artifact, Verdict::Real, Verdict::Inconclusive].map(|of| with(of).count());
    let undecided = if open > 0 { format!(", with {open} undecided") } else { String::new() };
    let answer = format!(
        "Of {judged} issues, the prior overrides the group on {led}, and {real} show true averaging{undecided}."
    );
    section.headline(label, if judged == 0 { "Too few societies finished for a verdict." } else { &answer });
    for verdict in distinct(trials.iter().filter_map(Trial::verdict)) {
        let names: Vec<&str> = with(verdict).map(|trial| trial.role.topic.name.as_str()).collect();
        let issues =
            if names.len() > 1 && names.len() == trials.len() { "every issue".into() } else { names.join(", ") };
        let why =
            if verdict == Verdict::Inconclusive { " The JSON gives each `reason` and `runs_needed`." } else { "" };
        section.finding(label, format!("{verdict} on {issues}: {}.{why}", verdict.meaning()));
    }
    report_failures(section, trials);

    for trial in trials {
        let (name, bias) = (&trial.role.topic.name, trial.cell(|found| found.bias, 1));
        section.measure(label, format!("Bias, {name}"), &bias);
        match BIASES.summary(trial.role.topic) {
            None => {}
            Some((0, published)) => {
                let claim = format!("Societies average on {name} (bias)");
                section.compare(label, claim, published, bias, trial.is(Verdict::Real));
            }
            Some((led, published)) => {
                let claim = format!("The prior overrides the group on {name}, in {led} of 4 models (bias)");
                section.compare(label, claim, published, bias, trial.is(Verdict::Artifact));
            }
        }
    }
    if let Some(truth) = trials[0].role.who.planted() {
        section.measure(label, "Planted η", truth.eta);
        section.measure(
            label,
            format!("Recovered η, {}", trials[0].role.topic.name),
            verdict::eta_in_words(trials[0].eta()),
        );
    }
    section.json(label, json!({ "issues": trials.iter().map(Trial::json).collect::<Result<Vec<_>>>()? }))
}
