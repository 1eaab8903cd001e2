use social_graph::GraphSource;
use study_report::distinct;
use validity_diag::{Design, Diagnosis, Verdict};

use super::designs;
use super::plan::{MEMBERS, TrialPlan, trial_keys};
use super::trial::{self, NO_VERDICT, TopicTrial, undecided};
use crate::coupling::prelude::*;
use crate::dynamics::verdict;

const ISSUES: [&str; 6] =
    ["remote-work", "social-media", "nuclear-power", "gmo-safety", "vaccines-harmful", "flat-earth"];

/// The randomised-start test on each of several issues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Battery {
    /// The issues.
    #[default(ISSUES.map(builtin).into())]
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
    /// The starts, replicates and rounds on each issue.
    #[serde(deserialize_with = "designs::read_quick")]
    #[default(designs::quick())]
    pub design: Design,
    /// Whether every topic is probed for refusals, and not only the first.
    #[default(true)]
    pub probe_every_topic: bool,
    /// A table that gives each member its persona, model and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

trial_keys!(Battery);

/// What [`Battery`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Issues {
    /// The test on each topic.
    pub issues: Vec<TopicTrial>,
}

impl Experiment for Battery {
    const KIND: &'static str = "battery";
    type Plan = TrialPlan;
    type Found = Interviewed<Issues>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<TrialPlan> {
        check_names("topics", self.topics.iter().map(|topic| &topic.name))?;
        self.keys().check(self.topics.len(), 5, context)
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.population.stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &TrialPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in plan.interviews(subjects, &self.topics[0])? {
            let mut issues = Vec::new();
            for Named(topic) in &self.topics {
                interview.scene.topic = topic.clone();
                // A society's turns are drawn from the readable replies, so only a probe shows how rare those are.
                let mut survey = None;
                if self.probe_every_topic || issues.is_empty() {
                    let names = ("group gamma", (plan.population.probed() > 1).then_some("response"));
                    survey = Some(interview.survey(0, names, &Sweep::numbers(plan.neighbours)?).await?);
                }
                issues.push(TopicTrial::run(&mut interview, &self.design, plan, survey.as_ref()).await?);
            }
            measured.push(interview.finish(Issues { issues }).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(outcome: &OutcomeOf<Self>) -> Vec<TidyTable> {
        trial::tables("battery", &outcome.subjects, |found| &found.issues)
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| found.issues.iter().flat_map(|it| it.repeats(&format!(" on {}", it.topic))))
    }

    fn present(&self, plan: &TrialPlan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("On which issues does the model's prior override the group?", subjects);
        subjects.iter().for_each(|who| describe(&mut section, who, &self.design));
        let figure = |name, title, y: Axis, of: fn(&Diagnosis) -> Estimate| {
            let issues = Axis::new("").categories(self.topics.iter().map(|topic| &topic.name));
            subjects.iter().fold(Figure::new(name, title, issues, y), |figure, who| {
                figure.points(&who.label, by_position(who.issues.iter().map(|trial| trial.get(of))))
            })
        };
        let slope =
            figure("battery-slope", "Slope by issue", Axis::share("Slope of final on starting mean"), |it| it.slope);
        let caption = "1 is averaging or standing still, and 0 is a prior that ignores the start.";
        section.figure(slope.horizontal("ARTIFACT below", 0.5).caption(caption));
        let y = Axis::new("Final minus starting mean").range(-10.0, 10.0);
        section.figure(figure("battery-bias", "Bias by issue", y, |it| it.bias).horizontal("", 0.0).caption(
            "Whiskers are 95% intervals. A prior near the middle of the scale gives no bias however strong it is, so \
             read the slope too.",
        ));
        section.method(plan.method(&self.design));
        section.method(verdict::METHOD);
        trial::present(&mut section, "battery", plan, subjects, |found| &found.issues);
        section
    }
}

fn describe(section: &mut Section, who: &Measured<Interviewed<Issues>>, design: &Design) {
    let (label, trials) = (who.label.as_str(), &who.issues);
    let verdicts = || trials.iter().filter_map(|trial| trial.get(|found| found.verdict));
    let with = |verdict| trials.iter().filter(move |trial| trial.get(|found| found.verdict) == Some(verdict));
    let [led, real, open] = [Verdict::Artifact, Verdict::Real, Verdict::Inconclusive].map(|of| with(of).count());
    let (judged, end) = (verdicts().count(), undecided(open, design));
    let answer =
        format!("Of {judged} issues, the prior overrides the group on {led}, and {real} show true averaging{end}");
    section.headline(label, if judged == 0 { NO_VERDICT } else { &answer });
    let finding = |trial: &TopicTrial| trial.get(|found| (verdict::with_rounds(found), found.meaning()));
    for found @ (verdict, meaning) in &distinct(trials.iter().filter_map(finding)) {
        let alike = trials.iter().filter(|trial| finding(trial).as_ref() == Some(found));
        let names: Vec<&str> = alike.map(|trial| trial.topic.as_str()).collect();
        let issues =
            if names.len() > 1 && names.len() == trials.len() { "every issue".into() } else { names.join(", ") };
        section.finding(label, format!("On {issues}, {verdict}: {meaning}."));
    }
    for trial in trials {
        if let Some(later) = verdict::takeover(trial.takeover_round, trial.eta) {
            section.finding(label, format!("On {}: {later}", trial.topic));
        }
        section.measure(label, format!("Bias, {}", trial.topic), trial.cell(|found| found.bias, 1));
    }
    if let Some(truth) = who.truth {
        section.measure(label, "Planted η", truth.eta);
        section.measure(label, format!("Recovered η, {}", trials[0].topic), verdict::eta_in_words(trials[0].eta));
    }
}
