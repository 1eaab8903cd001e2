//! Final spread over γ and the density of the network, with the regimes that γ forecasts.

use std::collections::BTreeMap;

use opinion_dynamics::{Anchoring, AnchoringTest, Channel, Cohort, Replicates, Replication, SpreadForecast};

use super::anchoring;
use super::layout::{self, Layout, SocietyPlan};
use super::prelude::*;
use super::words::{ending, regime, society_method};
use crate::roster::Roster;

const NETWORKS: [(&str, &str); 3] =
    [("ring 2", "ring:n=6,degree=2"), ("ring 4", "ring:n=6,degree=4"), ("complete", "complete:n=6")];

/// Societies that exchange numbers, on networks from sparse to dense.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Regimes {
    /// What is discussed.
    #[default(builtin("remote-work"))]
    pub topic: Named<Topic>,
    /// Each has societies of its own. The first gives the headline.
    #[default(["default", "stubborn"].map(builtin).into())]
    pub personas: Vec<Named<Persona>>,
    /// The networks, with their starting opinions.
    #[default(NETWORKS.map(|(name, generator)| Layout::generated(name, generator)).into())]
    pub networks: Vec<Named<Layout>>,
    /// The runs of each persona on each network.
    #[default(10)]
    pub replicates: usize,
    /// The rounds in a run.
    #[default(4)]
    pub rounds: usize,
    /// Whether to probe the agent at 10 and at 90 too, and forecast with its prior.
    #[default(true)]
    pub forecast_with_prior: bool,
    /// A table that gives each member its persona, model, start and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

/// What [`Regimes`] finds for one subject.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spreads {
    /// Each persona on each network, from the sparsest.
    pub cells: Vec<RegimeCell>,
    /// The anchoring regression of each persona, by its name.
    pub anchoring: BTreeMap<String, AnchoringTest>,
}

/// One persona on one network.
#[derive(Clone, Debug, Serialize)]
pub struct RegimeCell {
    /// The persona's name.
    pub persona: String,
    /// How many neighbours a member hears, on average.
    pub mean_degree: f64,
    /// The coupling to that many, on average over the members.
    pub gamma: Gamma,
    /// The anchoring that the regime assumes.
    pub anchoring: Anchoring,
    /// What the societies did.
    #[serde(flatten)]
    pub observed: Replicates,
    /// What γ forecasts.
    #[serde(flatten)]
    pub expected: SpreadForecast,
    /// The final spread that its mean replies forecast, which has the prior and its pull too.
    pub prior_spread: Option<f64>,
    /// The final spread at each γ from 0 to 1, under the anchoring that the persona invites.
    #[serde(skip)]
    pub theory: Vec<(f64, f64)>,
}

impl Spreads {
    /// The cells of each persona.
    pub fn by_persona(&self) -> impl Iterator<Item = &[RegimeCell]> {
        self.cells.chunk_by(|a, b| a.persona == b.persona)
    }
}

impl Experiment for Regimes {
    const KIND: &'static str = "coupling-regimes";
    type Plan = SocietyPlan;
    type Found = Interviewed<Spreads>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<SocietyPlan> {
        check_names("personas", self.personas.iter().map(|persona| &persona.name))?;
        let design = Replication { replicates: self.replicates, rounds: self.rounds, seed: context.seed() };
        let enrolment = Enrolment::new(&self.roster, &self.group_by, self.memory);
        let mut cohorts = layout::cohorts(&self.networks, design, enrolment, context)?;
        cohorts.sort_by(|a, b| a.mean_degree().total_cmp(&b.mean_degree()));
        let (key, mut populations) = ((self.personas != Self::default().personas).then_some("personas"), Vec::new());
        for Named(persona) in &self.personas {
            let population = enrolment.population(layout::named(&cohorts), persona, key, context)?;
            // The default personas give way to a roster that has one for every member.
            if populations.is_empty() || !population.roster().is_some_and(Roster::overrides_persona) {
                populations.push(population);
            }
        }
        let (classes, opinions) = (
            populations.iter().map(Population::probed).sum::<usize>(),
            cohorts.iter().map(Cohort::opinions).sum::<usize>(),
        );
        let casting = self.agents.check(17 * cohorts.len() * classes, opinions * populations.len(), context)?;
        Ok(SocietyPlan { casting, cohorts, populations })
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.populations[0].stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &SocietyPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in plan.casting.interviews_of(&plan.populations[0], subjects, &self.topic)? {
            let mut found = Spreads::default();
            for population @ Population { persona, .. } in &plan.populations {
                interview.enrol(population);
                let mut surveys = Vec::new();
                for (at, cohort) in plan.cohorts.iter().enumerate() {
                    let [gamma, response] = ["gamma", "response"].map(|name| format!("{name} for {}", cohort.name));
                    let names = (gamma.as_str(), self.forecast_with_prior.then_some(response.as_str()));
                    surveys.push(interview.survey(at, names, &Sweep::matching(cohort)?).await?);
                }
                let responses: Vec<_> = surveys.iter().map(|survey| survey.responses.as_ref()).collect();
                let (runs, test) = interview.societies(&plan.cohorts, Channel::Numbers, &responses).await?;
                let anchoring = test.anchoring.unwrap_or(interview.invited_anchoring());
                for ((cohort, Survey { gamma, gammas, responses }), observed) in
                    plan.cohorts.iter().zip(surveys).zip(runs)
                {
                    let expected = cohort.forecast_spread_each(gammas.map(Gamma::coupling).as_ref(), anchoring);
                    let prior_spread = responses.and_then(|responses| cohort.spread_with_each(&responses));
                    let missed =
                        observed.final_spread.filter(|&spread| found.anchoring.is_empty() && expected.misses(spread));
                    interview.caution(missed.map(|_| OpinionCaution::ForecastsMiss { network: cohort.name.clone() }));
                    let grid = (0..=20).map(|step| f64::from(step) / 20.0);
                    let theory = grid
                        .filter_map(|at| Some((at, cohort.spread_under(at, interview.invited_anchoring())?)))
                        .collect();
                    let (persona, mean_degree) = (persona.name.clone(), cohort.mean_degree());
                    found.cells.push(RegimeCell {
                        persona,
                        mean_degree,
                        gamma,
                        anchoring,
                        observed,
                        expected,
                        prior_spread,
                        theory,
                    });
                }
                found.anchoring.insert(persona.name.clone(), test);
            }
            measured.push(interview.finish(found).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let table = table!("regimes", "Final spread and its forecasts", for who in subjects, for cell in &who.cells,
            for (seen, forecast) in [(&cell.observed, cell.expected.forecast.as_ref())] => {
            "model": who.label, "persona": cell.persona, "network": seen.network, "mean_degree": cell.mean_degree,
            "gamma±": cell.gamma.slope.value, "runs": seen.runs, "dropped": seen.dropped,
            "initial_spread": seen.initial_spread, "final_spread±": seen.final_spread,
            "fj_spread": cell.expected.fj_spread, "degroot_spread": cell.expected.degroot_spread,
            "anchoring": word(cell.anchoring), "regime": word(forecast.map(|it| it.regime)),
            "robust": forecast.map(|it| it.robust), "rate": forecast.map(|it| it.rate),
            "prior_spread": cell.prior_spread,
        });
        let tests = subjects.iter().flat_map(|who| {
            who.by_persona().map(|cells| (&who.label, &cells[0].persona, &who.anchoring[&cells[0].persona]))
        });
        let logs = logs::societies("regimes", subjects, |found| {
            found.cells.iter().map(|cell| (&cell.persona, &cell.observed))
        });
        [table, anchoring::table("regimes", tests)].into_iter().chain(logs).collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| {
            let name = |it: &RegimeCell| match (found.by_persona().count(), found.cells.len()) {
                (_, 1) => "final spread".into(),
                (1, _) => format!("final spread on {}", it.observed.network),
                (personas, cells) if personas == cells => format!("final spread as {}", it.persona),
                _ => format!("final spread as {} on {}", it.persona, it.observed.network),
            };
            found.cells.iter().map(move |it| (name(it), it.observed.repeats(|run| Some(run.spread()))))
        })
    }

    fn present(&self, plan: &SocietyPlan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Do coupling and network density decide whether a society agrees?", subjects);
        section.about(&self.topic.claim);
        for (at, Population { persona, .. }) in plan.populations.iter().enumerate() {
            let panel: Vec<_> = subjects.iter().filter_map(|who| Some((who, who.by_persona().nth(at)?))).collect();
            panel.iter().for_each(|(who, cells)| describe(&mut section, who, cells, at == 0));
            draw(&mut section, persona, models(subjects), &Vec::from_iter(panel.iter().map(|(_, cells)| *cells)));
            let tests: Vec<_> = subjects.iter().map(|who| (&who.label, &who.anchoring[&persona.name])).collect();
            let name = if at == 0 { "regimes-anchoring".into() } else { format!("regimes-anchoring-{}", persona.name) };
            anchoring::present(&mut section, name, &persona.name, &tests);
        }
        by_group::present(&mut section, "regimes", subjects, self.memory);
        section.method(society_method(self.replicates, self.rounds));
        section.method(
            "γ is measured apart from the societies, against as many neighbours as their members have on average. The \
             Friedkin-Johnsen (FJ) and DeGroot forecasts of spread use only that γ. The one with the prior uses the \
             mean reply from 10, 50 and 90, and leaves out noise. The regime is the long-run one of the first \
             replicate's network, under the anchoring that the regression finds or else the one that the persona \
             invites. It is marked uncertain if an end of γ's interval gives another.",
        );
        section
    }
}

/// Describes one persona's sparsest and densest network.
fn describe(section: &mut Section, who: &Measured<Interviewed<Spreads>>, cells: &[RegimeCell], leads: bool) {
    let (label, mut brief) = (who.label.as_str(), Vec::new());
    for (at, RegimeCell { persona, gamma, observed, expected, prior_spread, .. }) in cells.iter().enumerate() {
        let Replicates { network, initial_spread: start, final_spread, .. } = observed;
        section.measure(label, format!("Final spread: {persona}, {network}"), shown_to(1, *final_spread));
        section.measure(label, format!("Regime forecast: {persona}, {network}"), regime(&expected.forecast));
        let Some(spread) = final_spread.filter(|_| at == 0 || at + 1 == cells.len()) else { continue };
        brief.push(format!("from {start:.0} to {:.0} on “{network}”", spread.estimate));
        let text = format!(
            "With the {persona} persona on “{network}”, the spread goes from {start:.0} to {spread:.1}. From the \
             coupling gain γ = {}, Friedkin-Johnsen forecasts {} and DeGroot {}, with a long-run regime of {}. With \
             the prior too, the forecast is {}.",
            shown(gamma.slope.value),
            shown_to(1, expected.fj_spread),
            shown_to(1, expected.degroot_spread),
            regime(&expected.forecast),
            shown_to(1, *prior_spread)
        );
        section.finding(label, text);
    }
    if leads {
        let ending = ending(who.anchoring[&cells[0].persona].is_mostly_chance());
        let answer = format!("The spread of opinions goes {}{ending}", brief.join(", and "));
        section.headline(label, if brief.is_empty() { TOO_FEW } else { &answer });
    }
}

fn draw(section: &mut Section, persona: &Persona, models: Axis, panel: &[&[RegimeCell]]) {
    let (name, theory) = (&persona.name, if persona.recalls_initial { "Friedkin-Johnsen" } else { "DeGroot" });
    let title = format!("Spread over coupling, {name} persona");
    let mut over_gamma =
        Figure::new(format!("spread-gamma-{name}"), title, Axis::share("Coupling gain γ"), scale("Final spread"))
            .caption(format!("Each point is a model, with its 95% interval. Dashed lines are {theory} dynamics."));
    let title = format!("Spread over density, {name} persona");
    let mut over_density = Figure::new(format!("spread-density-{name}"), title, models, scale("Final spread"))
        .caption("Networks run from the sparsest to the densest. Whiskers are 95% intervals over runs.");
    for (at, first) in panel.first().copied().into_iter().flatten().enumerate() {
        let (cells, network) = (|| panel.iter().map(|cells| &cells[at]), &first.observed.network);
        let measured = cells().filter_map(|cell| Some((cell.gamma.slope.value?.estimate, cell.observed.final_spread?)));
        over_gamma = over_gamma.points(network, measured).dashed(network, first.theory.iter().copied());
        over_density = over_density.points(network, by_position(cells().map(|cell| cell.observed.final_spread)));
    }
    section.figure(over_gamma);
    section.figure(over_density);
}
