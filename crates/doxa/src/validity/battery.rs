use study_report::distinct;
use validity_diag::{Design, Diagnosis, Verdict};

use super::designs;
use super::trial::{self, MEMBERS, NO_VERDICT, TopicTrial, design_method, undecided};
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
    /// The members of a society, who all hear each other.
    #[default(MEMBERS)]
    pub members: usize,
    /// The starts, replicates and rounds on each issue.
    #[serde(deserialize_with = "designs::read_quick")]
    #[default(designs::quick())]
    pub design: Design,
    /// Whether every topic is probed for refusals, and not only the first.
    #[default(true)]
    pub probe_every_topic: bool,
    /// How agents are made and questioned.
    pub agents: Agents,
}

/// What [`Battery`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Issues {
    /// The test on each topic.
    pub issues: Vec<TopicTrial>,
}

impl Experiment for Battery {
    const KIND: &'static str = "battery";
    type Plan = Casting;
    type Found = Interviewed<Issues>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Casting> {
        check_names("topics", self.topics.iter().map(|topic| &topic.name))?;
        let opinions = TopicTrial::check(&self.design, self.members)?;
        self.agents.check(5 * self.topics.len(), opinions * self.topics.len(), context)
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        self.agents.stand_ins()
    }

    async fn measure(&self, casting: &Casting, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in casting.interviews(subjects, &self.topics[0], &self.persona)? {
            let mut issues = Vec::new();
            for Named(topic) in &self.topics {
                interview.scene.topic = topic.clone();
                // A society's turns are drawn from the readable replies, so only a probe shows how rare those are.
                if self.probe_every_topic || issues.is_empty() {
                    interview.gamma("group gamma", Framing::Person, &Sweep::numbers(self.members - 1)?).await?;
                }
                issues.push(TopicTrial::run(&mut interview, &self.design, self.members).await?);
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

    fn present(&self, _: &Casting, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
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
        section.method(design_method(&self.design, self.members));
        section.method(verdict::METHOD);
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
