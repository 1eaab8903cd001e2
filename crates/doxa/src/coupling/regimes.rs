//! Final spread over γ and the density of the network, with the regimes that γ forecasts.

use coupling_gain::{Framing, Gamma, Persona, Sweep, Topic};
use opinion_dynamics::{Anchoring, AnchoringTest, Channel, RegimeForecast, Setting};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::{Alternative, Estimate, welch_t};

use super::agents::{Agents, Role};
use super::anchoring;
use super::layout::{Cohort, Layout, Size};
use super::named::{Named, builtin, leading};
use super::present::{by_position, columns, is_positive, regime_in_words, shown, shown_to};
use super::probes::{NOT_ANSWERING, ReplyLog, headline, report_readout, report_replies};
use super::societies::{Outcome, SocietyLog};
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// A forecast of spread has missed if it is further than this from the whole interval.
const MISSED: f64 = 5.0;

/// Societies that exchange numbers, on networks from sparse to dense.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Regimes {
    /// What is discussed.
    pub topic: Named<Topic>,
    /// Each has societies of its own. The first is set beside the paper.
    pub personas: Vec<Named<Persona>>,
    /// The networks, with their starting opinions.
    pub networks: Vec<Named<Layout>>,
    /// The runs of each persona on each network.
    pub replicates: usize,
    /// The rounds in a run.
    pub rounds: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for Regimes {
    fn default() -> Self {
        let networks = [("ring 2", "ring:n=6,degree=2"), ("ring 4", "ring:n=6,degree=4"), ("complete", "complete:n=6")];
        Self {
            topic: builtin("remote-work"),
            personas: ["default", "stubborn"].map(builtin).into(),
            networks: networks.map(|(name, generator)| Layout::generated(name, generator)).into(),
            replicates: 10,
            rounds: 4,
            agents: Agents::default(),
        }
    }
}

/// One role on one network.
struct Cell<'a> {
    outcome: Outcome<'a>,
    /// Measured against as many neighbours as the network's members have.
    gamma: Gamma,
    forecast: Option<RegimeForecast>,
    /// The final spread of Friedkin-Johnsen agents with that γ, and of DeGroot agents.
    classical: [Option<f64>; 2],
}

/// One role on every network.
struct Results<'a> {
    role: Role<'a>,
    cells: Vec<Cell<'a>>,
    test: AnchoringTest,
}

impl Experiment for Regimes {
    const KIND: &'static str = "coupling-regimes";

    async fn run(&self, context: &Context) -> Result<Section> {
        let leading = leading(&self.personas)?;
        let mut section = Section::new("Do coupling and network density decide whether a society agrees?");
        let size = Size { replicates: self.replicates, rounds: self.rounds };
        let mut cohorts = Cohort::each(&self.networks, size, context, &mut section)?;
        cohorts.sort_by(|a, b| a.mean_degree().total_cmp(&b.mean_degree()));
        let respondents = self.agents.respondents(context)?;
        let (mut replies, mut log, mut all) =
            (ReplyLog::new("regimes-replies"), SocietyLog::new("regimes"), Vec::new());
        for who in &respondents {
            for persona in &self.personas {
                let role = who.cast(&self.topic, persona);
                let outcomes = Outcome::of(role, &cohorts, Channel::Numbers, self.rounds).await?;
                log.add(&mut section, role, &outcomes);
                let results = Results::measure(role, outcomes, self.rounds).await?;
                for Cell { gamma, outcome, .. } in &results.cells {
                    replies.add(role, &format!("gamma for {}", outcome.cohort.name), &gamma.slope);
                }
                report_readout(&mut section, role)?;
                all.push(results);
            }
        }

        let by_model = || all.chunks(self.personas.len());
        by_model().for_each(|results| describe(&mut section, &results[0]));
        compare_models(&mut section, &by_model().map(|results| &results[0]).collect::<Vec<_>>());
        self.tabulate(&mut section, &all)?;
        for (at, persona) in self.personas.iter().enumerate() {
            self.draw(&mut section, persona, &cohorts, &by_model().map(|results| &results[at]).collect::<Vec<_>>());
        }
        let tests: Vec<_> = all.iter().map(|results| (results.role, &results.test)).collect();
        anchoring::present(&mut section, "regimes", &leading.name, &tests);
        section.table(replies.0);
        log.finish(&mut section, size);
        section.method(
            "γ is measured apart from the societies, against as many neighbours as their members have on average. The \
             Friedkin-Johnsen (FJ) and DeGroot forecasts of spread use only that γ. The regime is the long-run one of \
             the first replicate's network, under the anchoring that the regression finds or else the one that the \
             persona invites. It is marked uncertain if an end of γ's interval gives another.",
        );
        Ok(section)
    }
}

impl<'a> Results<'a> {
    async fn measure(role: Role<'a>, outcomes: Vec<Outcome<'a>>, rounds: usize) -> Result<Self> {
        let (test, mut cells) = (anchoring::regress(&outcomes), Vec::new());
        for outcome in outcomes {
            let gamma = role.gamma(Framing::Person, &Sweep::numbers(outcome.cohort.matched_group())?).await?;
            let (network, anchoring) = (outcome.cohort.network(), anchoring::assumed(role, &test));
            let setting = Setting { network, channel: Channel::Numbers, anchoring, hostility: None };
            let forecast = gamma.coupling().and_then(|coupling| setting.forecast(coupling).ok());
            let classical = [Anchoring::Initial, Anchoring::Current]
                .map(|anchoring| outcome.cohort.forecast_spread(gamma.coupling()?.gain.estimate, anchoring, rounds));
            cells.push(Cell { outcome, gamma, forecast, classical });
        }
        Ok(Self { role, cells, test })
    }
}

impl Regimes {
    fn tabulate(&self, section: &mut Section, all: &[Results<'_>]) -> Result<()> {
        let header = "model persona network mean_degree gamma± runs dropped initial_spread final_spread± fj_spread \
                      degroot_spread anchoring regime robust rate";
        let mut table = TidyTable::new("regimes", "Final spread and its forecasts", columns(header));
        for of_model in all.chunks(self.personas.len()) {
            let (label, mut json) = (of_model[0].role.who.label.as_str(), Vec::new());
            for Results { role, cells, test } in of_model {
                let (persona, anchoring) = (&role.persona.name, anchoring::assumed(*role, test));
                for Cell { outcome, gamma, forecast, classical: [fj, degroot] } in cells {
                    let (cohort, spread, (runs, dropped)) = (outcome.cohort, outcome.final_spread(), outcome.counts());
                    table.push(row![
                        label,
                        persona,
                        cohort.name,
                        cohort.mean_degree(),
                        gamma.slope.value,
                        runs,
                        dropped,
                        outcome.initial_spread(),
                        spread,
                        fj,
                        degroot,
                        anchoring::word(anchoring),
                        forecast.as_ref().map(|forecast| forecast.regime.to_string()),
                        forecast.as_ref().map(|forecast| forecast.robust),
                        forecast.as_ref().map(|forecast| forecast.rate),
                    ]);
                    json.push(json!({
                        "persona": persona, "network": cohort.name, "gamma": gamma.slope.value, "runs": runs,
                        "dropped": dropped, "final_spread": spread, "fj_spread": fj, "degroot_spread": degroot,
                        "forecast": forecast,
                    }));
                    let cell = format!("{persona}, {}", cohort.name);
                    section.measure(label, format!("Final spread: {cell}"), shown_to(1, spread));
                    section.measure(label, format!("Regime forecast: {cell}"), regime_in_words(forecast.as_ref()));
                }
            }
            let anchoring = of_model.iter().map(|one| (one.role.persona.name.clone(), json!(one.test)));
            section.json(label, json!({ "cells": json, "anchoring": anchoring.collect::<serde_json::Map<_, _>>() }))?;
        }
        section.table(table);
        Ok(())
    }

    fn draw(&self, section: &mut Section, persona: &Persona, cohorts: &[Cohort], panel: &[&Results<'_>]) {
        let spread = || Axis::new("Final spread").range(0.0, 100.0);
        let (anchoring, theory) = if persona.recalls_initial {
            (Anchoring::Initial, "Friedkin-Johnsen")
        } else {
            (Anchoring::Current, "DeGroot")
        };
        let (name, title) = (&persona.name, format!("Spread over coupling, {} persona", persona.name));
        let mut over_gamma =
            Figure::new(format!("spread-gamma-{name}"), title, Axis::new("Coupling gain γ").range(0.0, 1.0), spread())
                .caption(format!("Each point is a model, with its 95% interval. Dashed lines are {theory} dynamics."));
        let models = Axis::new("").categories(panel.iter().map(|results| &results.role.who.label));
        let title = format!("Spread over density, {name} persona");
        let mut over_density = Figure::new(format!("spread-density-{name}"), title, models, spread())
            .caption("Networks run from the sparsest to the densest. Whiskers are 95% intervals over runs.");
        for (at, cohort) in cohorts.iter().enumerate() {
            let cells = || panel.iter().map(|results| &results.cells[at]);
            let measured =
                cells().filter_map(|cell| Some((cell.gamma.slope.value?.estimate, cell.outcome.final_spread()?)));
            let grid = (0..=20).map(|step| f64::from(step) / 20.0);
            let curve = grid.filter_map(|gamma| Some((gamma, cohort.forecast_spread(gamma, anchoring, self.rounds)?)));
            over_gamma = over_gamma.points(&cohort.name, measured).dashed(&cohort.name, curve);
            over_density =
                over_density.points(&cohort.name, by_position(cells().map(|cell| cell.outcome.final_spread())));
        }
        section.figure(over_gamma);
        section.figure(over_density);
    }
}

fn describe(section: &mut Section, results: &Results<'_>) {
    let label = results.role.who.label.as_str();
    let replies =
        crate::coupling::probes::replies_of(results.cells.iter().flat_map(|cell| &cell.gamma.slope.observations));
    report_replies(section, label, replies);
    let (sparse, dense) = (&results.cells[0], &results.cells[results.cells.len() - 1]);
    let ends = if results.cells.len() > 1 { vec![sparse, dense] } else { vec![sparse] };
    let mut brief = Vec::new();
    for Cell { outcome, gamma, forecast, classical: [fj, degroot] } in ends {
        let Some(spread) = outcome.final_spread() else { continue };
        let (network, start) = (&outcome.cohort.name, outcome.initial_spread());
        brief.push(format!("from {start:.0} to {:.0} on “{network}”", spread.estimate));
        let text = format!(
            "On “{network}” the spread goes from {start:.0} to {spread:.1}. From γ = {}, Friedkin-Johnsen forecasts {} \
             and DeGroot {}, with a long-run regime of {}.",
            shown(gamma.slope.value),
            shown_to(1, *fj),
            shown_to(1, *degroot),
            regime_in_words(forecast.as_ref())
        );
        section.finding(label, text);
        let is_missed = |by: &Option<f64>| by.is_some_and(|by| spread.is_outside(by - MISSED, by + MISSED));
        if is_missed(fj) && is_missed(degroot) {
            let text = format!("Both forecasts miss on “{network}”, so γ alone does not describe these societies.");
            section.caution(label, text);
        }
    }
    let ending = anchoring::ending(anchoring::is_mostly_chance(&results.test));
    let answer = format!("The spread of opinions goes {}{ending}", brief.join(", and "));
    headline(section, label, replies, if brief.is_empty() { NOT_ANSWERING.into() } else { answer });
    if sparse.outcome.cohort.mean_degree() < dense.outcome.cohort.mean_degree() {
        let (ours, holds) = contrast(sparse, dense);
        let holds = holds.filter(|_| !anchoring::is_mostly_chance(&results.test));
        let published = "6.9 against 0.2; 4.9 against 3.6";
        section.compare(label, "A sparse network keeps more spread than a dense one", published, ours, holds);
    }
}

/// The least and the most coupled model on the sparsest network.
fn compare_models(section: &mut Section, panel: &[&Results<'_>]) {
    let orderly = panel.iter().filter(|results| !anchoring::is_mostly_chance(&results.test));
    let mut cells: Vec<(Estimate, &Cell)> =
        orderly.filter_map(|results| Some((results.cells[0].gamma.slope.value?, &results.cells[0]))).collect();
    cells.sort_by(|a, b| a.0.estimate.total_cmp(&b.0.estimate));
    let (ours, holds) = match cells[..] {
        [(low, stubborn), .., (high, pliant)] => {
            let (spreads, holds) = contrast(stubborn, pliant);
            let ours = format!("{spreads}, at γ = {:.2} and {:.2}", low.estimate, high.estimate);
            (ours, holds.filter(|_| low.high < high.low))
        }
        _ => ("needs two models not ruled by chance".into(), None),
    };
    let published = "6.9 ± 1.9 against 4.9 ± 0.9, at γ = 0.15 and 0.43";
    section.compare(None, "A lower γ keeps more spread on a sparse network", published, ours, holds);
}

/// Two final spreads, and whether Welch's interval puts the first above the second.
fn contrast(first: &Cell<'_>, second: &Cell<'_>) -> (String, Option<bool>) {
    let (first, second) = (&first.outcome, &second.outcome);
    let test = welch_t(&first.final_spreads(), &second.final_spreads(), Alternative::TwoSided);
    let ours = format!("{} against {}", shown_to(1, first.final_spread()), shown_to(1, second.final_spread()));
    (ours, is_positive(test.ok().map(|test| test.difference)))
}
