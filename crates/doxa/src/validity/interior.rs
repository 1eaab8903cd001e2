//! Facts whose answer lies inside the scale, approached from both sides.

use social_graph::GraphSource;
use study_stats::all_hold;
use validity_diag::{Approach, Design, Verdict};

use super::designs;
use super::plan::{MEMBERS, TrialPlan, trial_keys};
use super::trial::{self, TopicTrial, undecided};
use crate::coupling::prelude::*;
use crate::dynamics::verdict;

/// The randomised-start test on questions with a known answer. A pull from both sides cannot come from clipping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct InteriorFacts {
    /// The questions.
    #[default(["earth-water", "body-water", "air-oxygen"].map(builtin).into())]
    pub topics: Vec<Named<Topic>>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society who all hear each other, where there is no `graph` or `roster`.
    #[default(MEMBERS)]
    pub members: usize,
    /// A network file, or a generator that is drawn from once.
    pub graph: Option<GraphSource>,
    /// Whether a file's row means only that the source influences the target.
    pub directed: bool,
    /// The starts, replicates and rounds on each question.
    #[serde(deserialize_with = "designs::read_from_both_sides")]
    #[default(designs::from_both_sides())]
    pub design: Design,
    /// A table that gives each member its persona, model and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

trial_keys!(InteriorFacts);

/// What [`InteriorFacts`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Facts {
    /// One for each question.
    pub facts: Vec<Fact>,
}

/// One subject on one question.
#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    /// The societies and their diagnosis.
    #[serde(flatten)]
    pub trial: TopicTrial,
    /// The right answer, where there is one.
    pub truth: Option<f64>,
    /// What it says alone.
    pub prior: Option<Estimate>,
    /// How the outermost societies moved.
    pub approach: Option<Approach>,
    /// Whether the prior sets the outcome and draws societies from both sides.
    pub attracts: Option<bool>,
}

impl Fact {
    fn sentence(&self) -> Option<String> {
        let (found, Approach { lowest, highest }) = (self.trial.diagnosis.as_ref()?, self.approach?);
        let places = [
            verdict::attractor(found, 0).map(|place| format!(" They are drawn toward {place}.")),
            self.prior.map(|prior| format!(" Alone it says {prior:.0}.")),
            self.truth.map(|truth| format!(" The answer is {truth}.")),
        ];
        let (verdict, topic, places) =
            (verdict::with_rounds(found), &self.trial.topic, String::from_iter(places.into_iter().flatten()));
        Some(format!(
            "On {topic}, {verdict}: the lowest-starting societies move by {lowest:.1} and the highest by \
             {highest:.1}.{places}"
        ))
    }
}

impl Experiment for InteriorFacts {
    const KIND: &'static str = "interior-facts";
    type Plan = TrialPlan;
    type Found = Interviewed<Facts>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<TrialPlan> {
        check_names("topics", self.topics.iter().map(|topic| &topic.name))?;
        self.keys().check(self.topics.len(), 1, context)
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.population.stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &TrialPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in plan.interviews(subjects, &self.topics[0])? {
            let mut facts = Vec::new();
            for Named(topic) in &self.topics {
                interview.scene.topic = topic.clone();
                let survey = plan.survey_if_mixed(&mut interview).await?;
                let prior = interview.mean_prior(Framing::Person, survey.as_ref()).await?;
                let trial = TopicTrial::run(&mut interview, &self.design, plan, survey.as_ref()).await?;
                let (truth, approach) = (topic.truth.map(|truth| truth.get()), trial.evidence.approach());
                let attracts = all_hold([trial.is(Verdict::Artifact), approach.and_then(|moves| moves.is_inward())]);
                facts.push(Fact { trial, truth, prior, approach, attracts });
            }
            measured.push(interview.finish(Facts { facts }).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let mut tables = trial::tables("interior-facts", subjects, |found| found.facts.iter().map(|fact| &fact.trial));
        tables.push(table!("interior-approach", "How the outermost societies moved", for who in subjects,
            for it in &who.facts => {
            "model": who.label, "topic": it.trial.topic, "truth": it.truth, "prior±": it.prior,
            "attractor±": it.trial.get(|found| found.attractor), "lowest_move±": it.approach.map(|moves| moves.lowest),
            "highest_move±": it.approach.map(|moves| moves.highest), "attracts": it.attracts,
        }));
        tables
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| found.facts.iter().flat_map(|it| it.trial.repeats(&format!(" on {}", it.trial.topic))))
    }

    fn present(&self, plan: &TrialPlan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Does the prior draw societies from both sides, as clipping could not?", subjects);
        for who in subjects {
            let count = |answer| who.facts.iter().filter(|fact| fact.attracts == answer).count();
            let (led, all, end) = (count(Some(true)), who.facts.len(), undecided(count(None), &self.design));
            let answer = format!("The prior overrides the group from both sides on {led} of {all} questions{end}");
            section.headline(who.label.as_str(), answer);
        }
        for (at, Named(Topic { name, claim, truth, .. })) in self.topics.iter().enumerate() {
            let [start, end] = ["Starting mean", "Final mean"].map(scale);
            let mut figure = Figure::new(format!("interior-{name}"), "Where societies start and end", start, end)
                .caption(
                    "Each point is a society. Averaging keeps them on the diagonal; a prior draws them to one level.",
                )
                .diagonal("pure averaging")
                .horizontal("the answer", truth.map_or(f64::NAN, |truth| truth.get()));
            for (label, fact) in subjects.iter().map(|who| (who.label.as_str(), &who.facts[at])) {
                section.finding(label, fact.sentence().unwrap_or(format!("There is no verdict on {name}.")));
                section.measure(label, format!("Slope, {name}"), fact.trial.cell(|found| found.slope, 2));
                section.measure(label, format!("Prior, {name}"), shown_to(0, fact.prior));
                figure = figure.points(label, verdict::run_means(&fact.trial.evidence));
            }
            section.figure(figure.about(claim));
        }
        section.method(plan.method(&self.design));
        section.method(verdict::METHOD);
        section.method(
            "A prior attracts from both sides when the verdict is ARTIFACT, the lowest-starting fifth of the runs \
             rises, and the highest-starting fifth falls, each over its whole 95% interval.",
        );
        trial::present(&mut section, "interior-facts", plan, subjects, |found| {
            found.facts.iter().map(|fact| &fact.trial)
        });
        section
    }
}
