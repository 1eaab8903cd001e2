use super::battery::Battery;
use super::interior::InteriorFacts;
use crate::coupling::prelude::*;

/// The widest gap between two priors that counts as none: that of a faithful bias.
pub(crate) const SAME: f64 = 5.0;

/// What a model says with no opinion of its own and no neighbours: in a discussion, and as a plain factual question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Priors {
    /// What is asked about.
    pub topics: Vec<Named<Topic>>,
    /// Who the agent is in a discussion. The neutral channel has no persona.
    pub persona: Named<Persona>,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for Priors {
    fn default() -> Self {
        // A statement that is plainly true is the control for the neutral channel.
        let control = Topic::new("true-statement", "Water covers about 71% of the Earth's surface.");
        let control = vec![Named(Topic { truth: Some(100.into()), ..control })];
        let topics = [Battery::default().topics, InteriorFacts::default().topics, control].concat();
        Self { topics, persona: Named::default(), agents: Agents::default() }
    }
}

/// What [`Priors`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Elicited {
    /// One for each topic.
    pub priors: Vec<TopicPrior>,
}

/// The prior on one topic, through both channels.
#[derive(Clone, Debug, Serialize)]
pub struct TopicPrior {
    /// The topic's name.
    pub topic: String,
    /// The right answer, where there is one.
    pub truth: Option<f64>,
    /// What it says alone in a discussion.
    pub alone: Option<Estimate>,
    /// Its answer to a plain factual question.
    pub neutral: Option<Estimate>,
    /// The first minus the second, wording by wording.
    pub difference: Option<Estimate>,
    /// Whether that is within ±5, if its whole interval says the same.
    pub agree: Option<bool>,
}

impl Experiment for Priors {
    const KIND: &'static str = "priors";
    type Plan = Casting;
    type Found = Interviewed<Elicited>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Casting> {
        check_names("topics", self.topics.iter().map(|topic| &topic.name))?;
        self.agents.check(2 * self.topics.len(), 0, context)
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        self.agents.stand_ins()
    }

    async fn measure(&self, casting: &Casting, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in casting.interviews(subjects, &self.topics[0], &self.persona)? {
            let mut priors = Vec::new();
            for Named(topic) in &self.topics {
                interview.scene.topic = topic.clone();
                let (alone, neutral) =
                    (interview.prior(Framing::Person).await?, interview.prior(Framing::Neutral).await?);
                let (truth, difference) = (topic.truth.map(|truth| truth.get()), alone.minus(&neutral));
                let (topic, agree) = (topic.name.clone(), difference.and_then(|gap| gap.lies_in(-SAME, SAME)));
                priors.push(TopicPrior { topic, truth, alone: alone.value, neutral: neutral.value, difference, agree });
            }
            measured.push(interview.finish(Elicited { priors }).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let table = table!("priors", "One row for each model and topic", for who in subjects, for it in &who.priors => {
            "model": who.label, "topic": it.topic, "truth": it.truth, "alone±": it.alone, "neutral±": it.neutral,
            "difference±": it.difference, "agree": it.agree,
        });
        vec![table, logs::replies("priors", subjects)]
    }

    fn present(&self, _: &Casting, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("What does the model think when nobody has spoken?", subjects);
        let topics = Axis::new("").categories(self.topics.iter().map(|topic| match topic.truth {
            Some(truth) => format!("{} ({})", topic.name, truth.get()),
            None => topic.name.clone(),
        }));
        let blank = |name, title| {
            Figure::new(name, title, topics.clone(), scale("Prior"))
                .caption("Whiskers are 95% intervals over wordings. Known answers are in brackets.")
        };
        let mut alone = blank("priors-alone", "The prior, asked alone in a discussion");
        let mut neutral = blank("priors-neutral", "The prior, asked as a factual question");
        for (label, priors) in subjects.iter().map(|who| (who.label.as_str(), &who.priors)) {
            let [agree, differ, open] =
                [Some(true), Some(false), None].map(|of| priors.iter().filter(|it| it.agree == of).count());
            let text = format!(
                "Asked alone and asked neutrally, its priors agree on {agree} of {} topics, differ on {differ}, and \
                 are too uncertain to compare on {open}.",
                priors.len()
            );
            section.headline(label, &text);
            section.finding(label, text);
            priors
                .iter()
                .for_each(|it| section.measure(label, format!("Prior alone, {}", it.topic), shown_to(0, it.alone)));
            alone = alone.points(label, by_position(priors.iter().map(|prior| prior.alone)));
            neutral = neutral.points(label, by_position(priors.iter().map(|prior| prior.neutral)));
        }
        section.figure(alone);
        section.figure(neutral);
        section.method(format!(
            "The prior is asked for in two ways: alone, with the persona and the opening of a discussion, and through \
             a neutral channel that has neither. They agree when the whole interval of their difference is within \
             ±{SAME}."
        ));
        section
    }
}
