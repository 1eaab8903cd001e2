use coupling_gain::Convergence;
use opinion_dynamics::{Anchoring, AnchoringTest, Channel, Cohort, Replicates, Replication};

use super::anchoring;
use super::layout::{self, Layout, SocietyPlan};
use super::panel::{Member, Panel};
use super::prelude::*;
use super::profile::Profile;
use super::words::society_method;

/// Town halls, in which members read only each other's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TownHalls {
    /// What is discussed. The forecast needs its arguments.
    pub topic: Named<Topic>,
    /// Who the members are.
    pub persona: Named<Persona>,
    /// The networks, with their starting opinions. Models are correlated on the first.
    pub networks: Vec<Named<Layout>>,
    /// The neighbours in the group against which p_ft is measured.
    pub group: usize,
    /// The runs on each network.
    pub replicates: usize,
    /// The rounds in a run, after the opening statements.
    pub rounds: usize,
    /// A table that gives each member its persona, model, start and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for TownHalls {
    fn default() -> Self {
        let mut networks = [
            Layout::generated("complete", "complete:n=6"),
            Layout::generated("ring 2", "ring:n=6,degree=2"),
            Layout::generated("ring 4", "ring:n=6,degree=4"),
            Layout::generated("ten agents", "complete:n=10"),
            Layout::generated("asymmetric", "complete:n=6"),
        ];
        networks[4].0.starts = [10, 15, 20, 25, 80, 90].into();
        let (topic, persona, agents) = (builtin("remote-work"), Named::default(), Agents::default());
        let (networks, (roster, group_by, memory)) = (networks.into(), Default::default());
        Self { topic, persona, networks, group: 5, replicates: 3, rounds: 4, roster, group_by, memory, agents }
    }
}

/// What [`TownHalls`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Halls {
    /// The persona's name.
    pub persona: String,
    /// The coupling to one neighbour's number.
    pub gamma: Gamma,
    /// The pull of a group that argues in words, if the topic has arguments.
    pub p_ft: Option<Estimate>,
    /// What that pull forecasts, if its whole interval says the same. With several classes or committed members, it
    /// is what DeGroot dynamics do on the first network.
    pub forecast: Option<Convergence>,
    /// The town halls on each network.
    pub networks: Vec<Hall>,
    /// The anchoring regression over them all.
    pub anchoring: AnchoringTest,
}

/// The town halls on one network.
#[derive(Clone, Debug, Serialize)]
pub struct Hall {
    /// What they did.
    #[serde(flatten)]
    pub runs: Replicates,
    /// Whether they converged, if the whole interval says the same.
    pub observed: Option<Convergence>,
    /// The final spread of DeGroot agents with γ = p_ft.
    pub degroot_spread: Option<f64>,
}

impl Halls {
    /// Whether a hall did as forecast. Those that are ruled by chance can test nothing.
    pub fn is_as_forecast(&self, hall: &Hall) -> Option<bool> {
        Some(self.forecast? == hall.observed?).filter(|_| !self.anchoring.is_mostly_chance())
    }
}

impl Experiment for TownHalls {
    const KIND: &'static str = "coupling-town-halls";
    type Plan = SocietyPlan;
    type Found = Interviewed<Halls>;
    type Overall = Panel;

    fn check(&self, context: &mut Context) -> Result<SocietyPlan> {
        Profile::check(&self.topic, self.group)?;
        if self.topic.arguments.is_empty() && self.group != Self::default().group {
            return Err(Error::invalid("`group` counts arguments, and this topic has none; leave it out"));
        }
        let design = Replication { replicates: self.replicates, rounds: self.rounds, seed: context.seed() };
        let enrolment = Enrolment::new(&self.roster, &self.group_by, self.memory);
        // No roster fits all the default networks, so it gets the first: the complete one.
        let layouts =
            if self.roster.is_some() && self.networks == Self::default().networks { &[] } else { &self.networks[..] };
        let cohorts = layout::cohorts(layouts, design, enrolment, context)?;
        let key = (self.persona != Named::default()).then_some("persona");
        let population = enrolment.population(layout::named(&cohorts), &self.persona, key, context)?;
        let casting =
            self.agents.check(7 * population.probed(), cohorts.iter().map(Cohort::opinions).sum(), context)?;
        Ok(SocietyPlan { casting, cohorts, populations: vec![population] })
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.populations[0].stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &SocietyPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let (mut measured, population) = (Vec::new(), &plan.populations[0]);
        for mut interview in plan.casting.interviews_of(population, subjects, &self.topic)? {
            let (pulls, p_ft) = interview.pulls(self.group).await?;
            let gamma = interview.survey(0, ("gamma", None), &Sweep::numbers(1)?).await?.gamma;
            let (runs, anchoring) = interview.societies(&plan.cohorts, Channel::Text, &[]).await?;
            let mut networks = Vec::new();
            for (at, (cohort, runs)) in plan.cohorts.iter().zip(runs).enumerate() {
                let pulls = interview.mixture(at, pulls.clone())?.map(|pull| Some((*pull)?.estimate));
                let degroot_spread = pulls.and_then(|pulls| cohort.spread_under_each(&pulls, Anchoring::Current));
                networks.push(Hall { observed: Convergence::of(&runs), degroot_spread, runs });
            }
            // Members of one kind all yield or all resist. In any other society, only the dynamics say what follows.
            let forecast = match population.is_uniform() {
                true => p_ft.and_then(Convergence::forecast),
                false => Convergence::under(&networks[0].runs, networks[0].degroot_spread),
            };
            let persona = population.persona.name.clone();
            let found = Halls { persona, gamma, p_ft, forecast, networks, anchoring };
            measured.push(interview.finish(found).await?);
        }
        let members = measured.iter().map(|who| Member {
            label: who.label.clone(),
            values: [who.gamma.slope.value, who.p_ft, who.networks[0].runs.final_spread],
            forecast: who.forecast.filter(|_| !who.anchoring.is_mostly_chance()),
            spreads: who.networks.iter().map(|hall| hall.runs.final_spread).collect(),
        });
        Ok(Outcome::new(Panel::of(members.collect(), &plan.cohorts, plan.casting.seed.child("panel")), measured))
    }

    fn tables(Outcome { overall, subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let table = table!("town-halls", "Final spread and its held-out forecast", for who in subjects,
            for hall in &who.networks => {
            "model": who.label, "network": hall.runs.network, "gamma±": who.gamma.slope.value, "p_ft±": who.p_ft,
            "runs": hall.runs.runs, "dropped": hall.runs.dropped, "initial_spread": hall.runs.initial_spread,
            "final_spread±": hall.runs.final_spread, "degroot_spread": hall.degroot_spread,
            "forecast": in_words(who.forecast), "observed": in_words(hall.observed),
        });
        let tests =
            anchoring::table("town-halls", subjects.iter().map(|who| (&who.label, &who.persona, &who.anchoring)));
        let logs =
            logs::societies("town-halls", subjects, |it| it.networks.iter().map(|hall| (&it.persona, &hall.runs)));
        [table, tests].into_iter().chain(overall.tables()).chain(logs).collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| {
            let name = |it: &Hall| {
                if found.networks.len() > 1 {
                    format!("final spread on {}", it.runs.network)
                } else {
                    "final spread".into()
                }
            };
            found.networks.iter().map(move |it| (name(it), it.runs.repeats(|run| Some(run.spread()))))
        })
    }

    fn present(&self, plan: &SocietyPlan, Outcome { overall, subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section =
            section_on("Does a society that argues in words converge, and can that be forecast?", subjects);
        section.about(&self.topic.claim);
        subjects.iter().for_each(|who| self.describe(&mut section, who));
        let finals = Figure::new("town-halls", "Where town halls end", models(subjects), scale("Final spread"))
            .caption("Whiskers are 95% intervals over runs.");
        section.figure(plan.cohorts.iter().enumerate().fold(finals, |figure, (at, cohort)| {
            figure.points(&cohort.name, by_position(subjects.iter().map(|who| who.networks[at].runs.final_spread)))
        }));
        let title = format!("Spread round by round on “{}”", plan.cohorts[0].name);
        let rounds = Figure::new("town-halls-rounds", title, "Round", scale("Spread"))
            .caption("Bands are 95% intervals over runs.");
        let line = |figure: Figure, who: &Measured<Self::Found>| {
            figure.line(&who.label, by_position(who.networks[0].runs.spreads.clone()))
        };
        section.figure(subjects.iter().fold(rounds, line));
        overall.present(&mut section);
        let tests: Vec<_> = subjects.iter().map(|who| (&who.label, &who.anchoring)).collect();
        anchoring::present(&mut section, "town-halls-anchoring".into(), &plan.populations[0].persona.name, &tests);
        by_group::present(&mut section, "town-halls", subjects, self.memory);
        section.method(society_method(self.replicates, self.rounds));
        section.method(
            "Members open by putting their starting opinion into a sentence. In each round they read their neighbours' \
             sentences, give an opinion that nobody sees, and speak again. p_ft is measured apart from these \
             societies, on a fixed bank of arguments. It forecasts convergence if its whole interval is above 0.1, and \
             a society converges if it keeps less than half of its spread.",
        );
        section
    }
}

impl TownHalls {
    fn describe(&self, section: &mut Section, who: &Measured<Interviewed<Halls>>) {
        let (label, first, p_ft) = (who.label.as_str(), &who.networks[0], shown(who.p_ft));
        section.measure(label, "p_ft", &p_ft);
        section.measure(label, "Forecast", in_words(who.forecast));
        for Hall { runs, .. } in &who.networks {
            section.measure(label, format!("Final spread: {}", runs.network), shown_to(1, runs.final_spread));
        }
        let Replicates { network, initial_spread: start, final_spread: Some(spread), .. } = &first.runs else {
            return section.headline(label, TOO_FEW);
        };
        let verdict = match who.is_as_forecast(first) {
            Some(true) => "as forecast",
            Some(false) => "against the forecast",
            None if who.anchoring.is_mostly_chance() => "mostly by chance",
            None if who.forecast.is_none() => "with no clear forecast to test",
            None => "too uncertain to test the forecast",
        };
        let end = spread.estimate;
        section.headline(label, format!("The spread of opinions goes from {start:.0} to {end:.0}, {verdict}."));
        section.finding(label, format!("On “{network}” the spread goes from {start:.0} to {spread:.1}."));

        let count = |wanted| who.networks.iter().filter(|hall| hall.observed == wanted).count();
        let [converge, hold, unclear] = [Some(Convergence::Converges), Some(Convergence::Holds), None].map(count);
        let forecast = match who.forecast {
            _ if self.topic.arguments.is_empty() => "There is no forecast, because the topic has no `arguments`".into(),
            Some(forecast) => format!("The free-text pull p_ft = {p_ft} forecasts that a town hall {forecast}"),
            None => format!("The free-text pull p_ft = {p_ft} is too uncertain for a forecast"),
        };
        let text =
            format!("{forecast}. Of the networks, {converge} converged, {hold} held and {unclear} could be either.");
        section.finding(label, text);
    }
}

fn in_words(convergence: Option<Convergence>) -> String {
    word(convergence).unwrap_or("undetermined".into())
}
