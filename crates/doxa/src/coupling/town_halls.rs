//! Societies that argue in words, and the held-out forecast of whether they converge.

use coupling_gain::{Convergence, Framing, Gamma, Measurement, Persona, Sweep, Topic};
use opinion_dynamics::{Anchoring, AnchoringTest, Channel};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::Estimate;

use super::agents::{Agents, Role};
use super::anchoring;
use super::layout::{Cohort, Layout, Size};
use super::named::{Named, builtin};
use super::panel::{self, Member};
use super::present::{by_position, columns, shown, shown_to};
use super::probes::{NOT_ANSWERING, ReplyLog, headline, report_readout, report_replies};
use super::societies::{Outcome, SocietyLog};
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The paper's conditions: a name, a generator, and the final spreads of its yielders and of its resisters.
const CONDITIONS: [(&str, &str, &str); 5] = [
    ("complete", "complete:n=6", "3.0 and 4.6; 59 to 76"),
    ("ring 2", "ring:n=6,degree=2", "35 and 36; 64 to 72"),
    ("ring 4", "ring:n=6,degree=4", "8.6 and 7.6; 57 to 75"),
    ("ten agents", "complete:n=10", "4.4 and 11; 66 to 76"),
    ("asymmetric", "complete:n=6", "2.0 and 7.4; 41 to 68"),
];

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
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for TownHalls {
    fn default() -> Self {
        Self {
            topic: builtin("remote-work"),
            persona: Named::default(),
            networks: papers_networks().into(),
            group: 5,
            replicates: 3,
            rounds: 4,
            agents: Agents::default(),
        }
    }
}

fn papers_networks() -> [Named<Layout>; 5] {
    let mut networks = CONDITIONS.map(|(name, generator, _)| Layout::generated(name, generator));
    networks[4].0.starts = [10, 15, 20, 25, 80, 90].into();
    networks
}

/// Everything measured on one respondent.
struct Results<'a> {
    role: Role<'a>,
    gamma: Gamma,
    /// `None` when the topic has no arguments.
    pull: Option<Measurement>,
    outcomes: Vec<Outcome<'a>>,
    test: AnchoringTest,
}

impl Experiment for TownHalls {
    const KIND: &'static str = "coupling-town-halls";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does a society that argues in words converge, and can that be forecast?");
        let size = Size { replicates: self.replicates, rounds: self.rounds };
        let cohorts = Cohort::each(&self.networks, size, context, &mut section)?;
        let respondents = self.agents.respondents(context)?;
        let (mut replies, mut log) = (ReplyLog::new("town-halls-replies"), SocietyLog::new("town-halls"));
        let mut all = Vec::new();
        for who in &respondents {
            let role = who.cast(&self.topic, &self.persona);
            let pull = role.free_text_pull(self.group).await?;
            let gamma = role.gamma(Framing::Person, &Sweep::numbers(1)?).await?;
            let outcomes = Outcome::of(role, &cohorts, Channel::Text, self.rounds).await?;
            let results = Results { role, gamma, pull, test: anchoring::regress(&outcomes), outcomes };
            results.measurements().for_each(|(name, measured)| replies.add(role, name, measured));
            log.add(&mut section, role, &results.outcomes);
            report_readout(&mut section, role)?;
            results.describe(&mut section);
            all.push(results);
        }

        self.tabulate(&mut section, &all)?;
        self.draw(&mut section, &cohorts, &all);
        let members: Vec<_> = all.iter().map(Results::member).collect();
        panel::present(&mut section, &cohorts, &members, context.seed().child("panel"))?;
        let tests: Vec<_> = all.iter().map(|results| (results.role, &results.test)).collect();
        anchoring::present(&mut section, "town-halls", &self.persona.name, &tests);
        section.table(replies.0);
        log.finish(&mut section, size);
        section.method(
            "Members open by putting their starting opinion into a sentence. In each round they read their neighbours' \
             sentences, give an opinion that nobody sees, and speak again. p_ft is measured apart from these societies, \
             on a fixed bank of arguments. It forecasts convergence if its whole interval is above 0.1, and a society \
             converges if it keeps less than half of its spread.",
        );
        Ok(section)
    }
}

impl TownHalls {
    /// The paper's five runs on each network, and its 30 replies a point.
    pub fn full() -> Self {
        Self { replicates: 5, agents: Agents::full(), ..Self::default() }
    }

    fn tabulate(&self, section: &mut Section, all: &[Results<'_>]) -> Result<()> {
        let header =
            "model network gamma± p_ft± runs dropped initial_spread final_spread± degroot_spread forecast observed";
        let mut table = TidyTable::new("town-halls", "Final spread and its held-out forecast", columns(header));
        let papers = papers_networks();
        for results in all {
            let (label, p_ft, forecast) = (results.role.who.label.as_str(), results.p_ft(), results.forecast());
            section.measure(label, "p_ft", shown(p_ft));
            section.measure(label, "Forecast", in_words(forecast));
            let mut json = Vec::new();
            for (layout, outcome) in self.networks.iter().zip(&results.outcomes) {
                let (network, spread, (runs, dropped)) =
                    (&outcome.cohort.name, outcome.final_spread(), outcome.counts());
                let degroot = p_ft
                    .and_then(|p_ft| outcome.cohort.forecast_spread(p_ft.estimate, Anchoring::Current, self.rounds));
                let observed = observed(outcome);
                table.push(row![
                    label,
                    network,
                    results.gamma.slope.value,
                    p_ft,
                    runs,
                    dropped,
                    outcome.initial_spread(),
                    spread,
                    degroot,
                    in_words(forecast),
                    in_words(observed),
                ]);
                json.push(json!({
                    "network": network, "runs": runs, "dropped": dropped, "final_spread": spread,
                    "degroot_spread": degroot, "observed": observed,
                }));
                section.measure(label, format!("Final spread: {network}"), shown_to(1, spread));
                if let Some(at) = papers.iter().position(|published| published == layout) {
                    section.compare(
                        label,
                        format!("Yielders converge and resisters hold: {network}"),
                        format!("spread {}", CONDITIONS[at].2),
                        format!("{}, forecast: {}", shown_to(1, spread), in_words(forecast)),
                        results.is_as_forecast(outcome),
                    );
                }
            }
            let gamma = results.gamma.slope.value;
            section.json(
                label,
                json!({ "gamma": gamma, "p_ft": p_ft, "forecast": forecast, "networks": json, "anchoring": results.test }),
            )?;
        }
        section.table(table);
        Ok(())
    }

    fn draw(&self, section: &mut Section, cohorts: &[Cohort], all: &[Results<'_>]) {
        let spread = |label| Axis::new(label).range(0.0, 100.0);
        let models = Axis::new("").categories(all.iter().map(|results| &results.role.who.label));
        let finals = Figure::new("town-halls", "Where town halls end", models, spread("Final spread"))
            .caption("Whiskers are 95% intervals over runs.");
        section.figure(cohorts.iter().enumerate().fold(finals, |figure, (at, cohort)| {
            figure.points(&cohort.name, by_position(all.iter().map(|results| results.outcomes[at].final_spread())))
        }));
        let title = format!("Spread round by round on “{}”", cohorts[0].name);
        let rounds = Figure::new("town-halls-rounds", title, "Round", spread("Spread"))
            .caption("Bands are 95% intervals over runs.");
        section.figure(all.iter().fold(rounds, |figure, results| {
            let spreads = (0..=self.rounds).map(|round| results.outcomes[0].spread_after(round));
            figure.line(&results.role.who.label, by_position(spreads))
        }));
    }
}

impl Results<'_> {
    fn p_ft(&self) -> Option<Estimate> {
        self.pull.as_ref()?.value
    }

    fn forecast(&self) -> Option<Convergence> {
        Convergence::forecast(self.p_ft()?)
    }

    fn is_as_forecast(&self, outcome: &Outcome<'_>) -> Option<bool> {
        let agrees = self.forecast()? == observed(outcome)?;
        (!anchoring::is_mostly_chance(&self.test)).then_some(agrees)
    }

    fn measurements(&self) -> impl Iterator<Item = (&'static str, &Measurement)> {
        self.pull.iter().map(|pull| ("p_ft", pull)).chain([("gamma", &self.gamma.slope)])
    }

    fn member(&self) -> Member<'_> {
        Member {
            label: &self.role.who.label,
            gamma: self.gamma.slope.value,
            p_ft: self.p_ft(),
            spreads: self.outcomes.iter().map(Outcome::final_spread).collect(),
            by_chance: anchoring::is_mostly_chance(&self.test),
        }
    }

    fn describe(&self, section: &mut Section) {
        let (label, first) = (self.role.who.label.as_str(), &self.outcomes[0]);
        let replies =
            crate::coupling::probes::replies_of(self.measurements().flat_map(|(_, measured)| &measured.observations));
        report_replies(section, label, replies);
        let Some(spread) = first.final_spread() else { return section.headline(label, NOT_ANSWERING) };
        let (network, start) = (&first.cohort.name, first.initial_spread());
        section.finding(label, format!("On “{network}” the spread goes from {start:.0} to {spread:.1}."));
        let verdict = match self.is_as_forecast(first) {
            Some(true) => "as forecast",
            Some(false) => "against the forecast",
            None if anchoring::is_mostly_chance(&self.test) => "mostly by chance",
            None if self.forecast().is_none() => "with no clear forecast to test",
            None => "too uncertain to test the forecast",
        };
        let answer = format!("The spread of opinions goes from {start:.0} to {:.0}, {verdict}.", spread.estimate);
        headline(section, label, replies, answer);

        let count = |wanted| self.outcomes.iter().filter(|outcome| observed(outcome) == wanted).count();
        let [converge, hold, unclear] = [Some(Convergence::Converges), Some(Convergence::Holds), None].map(count);
        let forecast = match (self.forecast(), &self.pull) {
            (_, None) => "There is no forecast, because the topic has no `arguments`".into(),
            (Some(forecast), _) => format!("p_ft = {} forecasts that a town hall {forecast}", shown(self.p_ft())),
            (None, _) => format!("p_ft = {} is too uncertain for a forecast", shown(self.p_ft())),
        };
        let text =
            format!("{forecast}. Of the networks, {converge} converged, {hold} held and {unclear} could be either.");
        section.finding(label, text);
    }
}

fn observed(outcome: &Outcome<'_>) -> Option<Convergence> {
    let start = Some(outcome.initial_spread()).filter(|&start| start > 0.0)?;
    Convergence::observed(outcome.final_spread()?.map(|spread| spread / start))
}

fn in_words(convergence: Option<Convergence>) -> String {
    convergence.map_or("undetermined".into(), |convergence| convergence.to_string())
}
