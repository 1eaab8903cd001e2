//! Table 2 of the paper: facts whose answer lies inside the scale, approached from both sides.

use coupling_gain::{Framing, Persona, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::Estimate;
use validity_diag::{Approach, Design, Verdict};

use super::designs;
use super::published::SLOPES;
use super::trial::{MEMBERS, Trial, design_method, report_failures, tabulate};
use crate::coupling::named::builtin;
use crate::coupling::present::{columns, shown_to};
use crate::coupling::probes::report_replies;
use crate::coupling::{Agents, Named};
use crate::dynamics::verdict;
use crate::section::all_hold;
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The randomised-start test on questions with a known answer. A pull from both sides cannot come from clipping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InteriorFacts {
    /// The questions.
    pub topics: Vec<Named<Topic>>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society, who all hear each other.
    pub members: usize,
    /// The starts, replicates and rounds on each question.
    #[serde(deserialize_with = "designs::read_from_both_sides")]
    pub design: Design,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for InteriorFacts {
    fn default() -> Self {
        let (topics, persona) = (SLOPES.topics().map(builtin).collect(), Named::default());
        Self { topics, persona, members: MEMBERS, design: designs::from_both_sides(), agents: Agents::default() }
    }
}

impl InteriorFacts {
    /// The paper's counts, which the default already has.
    pub fn full() -> Self {
        Self::default()
    }
}

/// One respondent on one question.
struct Fact<'a> {
    trial: &'a Trial<'a>,
    prior: Option<Estimate>,
    approach: Option<Approach>,
}

impl Fact<'_> {
    /// Whether the prior sets the outcome and draws societies from both sides.
    fn attracts(&self) -> Option<bool> {
        all_hold([self.trial.is(Verdict::Artifact), self.approach.and_then(|approach| approach.is_inward())])
    }

    fn attractor(&self) -> Option<Estimate> {
        self.trial.diagnosis()?.attractor
    }

    fn sentence(&self) -> Option<String> {
        let (topic, found, Approach { lowest, highest }) =
            (self.trial.role.topic, self.trial.diagnosis()?, self.approach?);
        let places = [
            self.attractor().map(|opinion| format!(" They are drawn toward {opinion:.0}.")),
            self.prior.map(|prior| format!(" Alone it says {prior:.0}.")),
            topic.truth.map(|truth| format!(" The answer is {}.", truth.get())),
        ];
        Some(format!(
            "{} on {}: the lowest-starting societies move by {lowest:.1} and the highest by {highest:.1}.{}",
            found.verdict,
            topic.name,
            places.into_iter().flatten().collect::<String>()
        ))
    }
}

impl Experiment for InteriorFacts {
    const KIND: &'static str = "interior-facts";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does the prior draw societies from both sides, as clipping could not?");
        let respondents = self.agents.respondents(context)?;
        let trials = Trial::each(&respondents, &self.topics, &self.persona, &self.design, self.members).await?;
        let header = columns("model topic truth prior± attractor± lowest_move± highest_move± attracts");
        let mut table = TidyTable::new("interior-approach", "How the outermost societies moved", header);
        for own in trials.chunks(self.topics.len()) {
            let (label, mut facts, mut observations) = (own[0].label(), Vec::new(), Vec::new());
            for trial in own {
                let (prior, topic) = (trial.role.prior(Framing::Person).await?, trial.role.topic);
                let fact = Fact { trial, prior: prior.value, approach: trial.evidence.approach() };
                let (lowest, highest) = fact.approach.map(|moves| (moves.lowest, moves.highest)).unzip();
                let truth = topic.truth.map(|truth| truth.get());
                table.push(row![
                    label,
                    topic.name,
                    truth,
                    fact.prior,
                    fact.attractor(),
                    lowest,
                    highest,
                    fact.attracts()
                ]);
                observations.extend(prior.observations);
                facts.push(fact);
            }
            report_replies(&mut section, label, crate::coupling::probes::replies_of(&observations));
            describe(&mut section, label, &facts)?;
            report_failures(&mut section, own);
        }
        tabulate(&mut section, "interior-facts", &trials);
        section.table(table);
        section.table(SLOPES.table("interior-published", "Table 2 of the paper", "slope", "sd"));
        for (at, topic) in self.topics.iter().enumerate() {
            section.figure(figure(topic, trials.iter().skip(at).step_by(self.topics.len())));
        }
        section.method(design_method(&self.design, self.members));
        section.method(verdict::METHOD);
        section.method(
            "A prior attracts from both sides when the verdict is ARTIFACT, the lowest-starting fifth of the runs \
             rises, and the highest-starting fifth falls, each over its whole 95% interval.",
        );
        Ok(section)
    }
}

fn describe(section: &mut Section, label: &str, facts: &[Fact<'_>]) -> Result<()> {
    let (count, attracted) = (facts.len(), facts.iter().filter(|fact| fact.attracts() == Some(true)).count());
    let unclear = facts.iter().filter(|fact| fact.attracts().is_none()).count();
    let unclear = if unclear > 0 { format!(", with {unclear} undecided") } else { String::new() };
    section.headline(
        label,
        format!("The prior overrides the group from both sides on {attracted} of {count} questions{unclear}."),
    );
    let mut listed = Vec::new();
    for fact in facts {
        let (topic, slope) = (fact.trial.role.topic, fact.trial.cell(|found| found.slope, 2));
        fact.sentence().into_iter().for_each(|sentence| section.finding(label, sentence));
        section.measure(label, format!("Slope, {}", topic.name), &slope);
        section.measure(label, format!("Prior, {}", topic.name), shown_to(0, fact.prior));
        if let Some((led, published)) = SLOPES.summary(topic) {
            let claim = format!("The prior attracts from both sides on {}, in {led} of 5 models (slope)", topic.name);
            section.compare(label, claim, published, slope, fact.attracts());
        }
        let mut json = fact.trial.json()?;
        (json["prior"], json["approach"]) = (json!(fact.prior), json!(fact.approach));
        json["attracts"] = json!(fact.attracts());
        listed.push(json);
    }
    section.json(label, json!({ "facts": listed }))
}

fn figure<'a>(topic: &Topic, trials: impl Iterator<Item = &'a Trial<'a>>) -> Figure {
    let axis = |label| Axis::new(label).range(0.0, 100.0);
    let figure =
        Figure::new(format!("interior-{}", topic.name), &topic.claim, axis("Starting mean"), axis("Final mean"))
            .caption("Each point is a society. Averaging keeps them on the diagonal; a prior draws them to one level.")
            .diagonal("pure averaging")
            .horizontal("the answer", topic.truth.map_or(f64::NAN, |truth| truth.get()));
    trials.fold(figure, |figure, trial| figure.points(trial.label(), verdict::run_means(&trial.evidence)))
}
