//! Two blocks that start far apart, of ordinary agents and of agents with a confirmation bias.

use std::sync::Arc;

use coupling_gain::{Backfire, Framing, Gamma, Persona, Replies, Starts, Sweep, Topic, paired_difference};
use opinion_dynamics::{Anchoring, AnchoringTest, Channel, Model, RegimeForecast, Setting, SocietyRun, gap_retention};
use serde::{Deserialize, Serialize};
use serde_json::json;
use social_graph::{Graph, GraphSource};
use study_stats::{Estimate, Seed, TTest};

use super::agents::{Agents, Role};
use super::anchoring;
use super::layout::{Cohort, Layout, Size};
use super::named::{Named, builtin, leading};
use super::present::{by_position, columns, is_positive, lies_in, p_value, regime_in_words, shown};
use super::probes::{NOT_ANSWERING, ReplyLog, headline, report_readout, report_replies};
use super::societies::{Outcome, SocietyLog};
use crate::{Axis, Context, Error, Experiment, Figure, Result, Section, TidyTable, row};

/// A gap counts as frozen if its retention is this close to 1. The paper's frozen societies reach 1.09.
const FROZEN: f64 = 0.1;

/// Whether two communities meet, stay apart or drive each other away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Blocks {
    /// What is discussed.
    pub topic: Named<Topic>,
    /// The ordinary agents.
    pub baseline: Named<Persona>,
    /// The agents that are set against them.
    pub biased: Named<Persona>,
    /// A generator of two blocks, or a file.
    pub graph: GraphSource,
    /// Whether a file's row means only that the source influences the target.
    pub directed: bool,
    /// The nodes of the first block, if the network has no blocks of its own. The rest form the second.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first_block: Vec<String>,
    /// Where the members of each block start.
    pub block_starts: [Starts; 2],
    /// The runs of each persona.
    pub replicates: usize,
    /// The rounds in a run.
    pub rounds: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for Blocks {
    fn default() -> Self {
        Self {
            topic: builtin("remote-work"),
            baseline: builtin("default"),
            biased: builtin("confirmation-bias"),
            graph: builtin::<Layout>("sbm:sizes=4+4,p_in=0.9,p_out=0.3").0.graph,
            directed: false,
            first_block: Vec::new(),
            block_starts: [[10, 20].into(), [80, 90].into()],
            replicates: 10,
            rounds: 4,
            agents: Agents::default(),
        }
    }
}

/// One persona of one respondent.
struct Arm<'a> {
    role: Role<'a>,
    outcome: Outcome<'a>,
    test: AnchoringTest,
    pairwise: Gamma,
    group: Gamma,
    backfire: Backfire,
    forecast: Option<RegimeForecast>,
    forecast_retention: Option<f64>,
}

impl Experiment for Blocks {
    const KIND: &'static str = "coupling-blocks";

    async fn run(&self, context: &Context) -> Result<Section> {
        leading(&[self.baseline.clone(), self.biased.clone()])?;
        let mut section = Section::new("Do two opposed communities meet, or stay apart?");
        let size = Size { replicates: self.replicates, rounds: self.rounds };
        let networks = size.networks(&self.graph, self.directed, context, &mut section)?;
        let networks = networks.into_iter().map(|network| self.divided(network)).collect::<Result<_>>()?;
        let cohort = [Cohort::new(self.graph.to_string(), networks, context, |network, seed| self.deal(network, seed))];
        if cohort[0].societies.iter().any(|one| retention(&one.network, &one.starts, &one.starts).is_none()) {
            return Err(Error::invalid(
                "the two blocks start level; set `block_starts` apart, as [[10, 20], [80, 90]]",
            ));
        }
        let respondents = self.agents.respondents(context)?;
        let (mut replies, mut log, mut panel) =
            (ReplyLog::new("blocks-replies"), SocietyLog::new("blocks"), Vec::new());
        for who in &respondents {
            let mut arm = async |persona| {
                let role = who.cast(&self.topic, persona);
                let outcomes = Outcome::of(role, &cohort, Channel::Numbers, self.rounds).await?;
                log.add(&mut section, role, &outcomes);
                report_readout(&mut section, role)?;
                let arm = Arm::measure(role, outcomes, self.rounds).await?;
                arm.measurements().into_iter().for_each(|(name, measured)| replies.add(role, name, measured));
                Ok::<_, Error>(arm)
            };
            panel.push([arm(&self.baseline).await?, arm(&self.biased).await?]);
        }

        let header =
            "model persona runs dropped gap_retention± group_gamma± beta± recoil± forecast_retention regime robust";
        let mut table = TidyTable::new("blocks", "Gap retention and its forecast", columns(header));
        for arms in &panel {
            describe(&mut section, arms)?;
            arms.iter().for_each(|arm| table.push(arm.row()));
        }
        compare_models(&mut section, &panel)?;
        draw(&mut section, &panel);
        section.table(table);
        section.table(replies.0);
        log.finish(&mut section, size);
        section.method(
            "Gap retention is the final gap between the blocks' mean opinions over the starting gap. Both personas get \
             the same networks and starts. The forecast is signed dynamics with the group γ and with β measured against \
             a distant neighbour who, as in the societies, is not called hostile.",
        );
        Ok(section)
    }
}

impl Blocks {
    /// The paper's check of robustness: five runs of sixteen agents.
    pub fn robustness() -> Self {
        let graph = builtin::<Layout>("sbm:sizes=8+8,p_in=0.6,p_out=0.15").0.graph;
        Self { graph, replicates: 5, ..Self::default() }
    }

    /// The network with exactly two blocks.
    fn divided(&self, mut network: Arc<Graph>) -> Result<Arc<Graph>> {
        if !self.first_block.is_empty() {
            let mut blocks = vec![1; network.node_count()];
            for name in &self.first_block {
                let unknown =
                    || Error::invalid(format!("`first_block` names \"{name}\", but {} has no such node", self.graph));
                blocks[network.find(name).ok_or_else(unknown)?] = 0;
            }
            network = Arc::new(Arc::unwrap_or_clone(network).with_blocks(blocks)?);
        }
        match network.block_count() {
            2 => Ok(network),
            count => Err(Error::invalid(format!(
                "this experiment needs 2 blocks, but {} has {count}; list some of its nodes in `first_block`, or use a \
                 generator such as sbm:sizes=4+4,p_in=0.9,p_out=0.3",
                self.graph
            ))),
        }
    }

    fn deal(&self, network: &Graph, seed: Seed) -> Vec<f64> {
        let blocks = network.blocks().unwrap_or_default();
        let mut dealt = [0, 1].map(|block: u32| {
            let members = blocks.iter().filter(|&&of| of == block).count();
            self.block_starts[block as usize].deal(members, seed.index(block.into()))
        });
        blocks.iter().filter_map(|&block| dealt[block as usize].pop()).collect()
    }
}

fn retention(network: &Graph, starts: &[f64], opinions: &[f64]) -> Option<f64> {
    gap_retention(starts, opinions, network.blocks()?)
}

impl<'a> Arm<'a> {
    async fn measure(role: Role<'a>, mut outcomes: Vec<Outcome<'a>>, rounds: usize) -> Result<Self> {
        let test = anchoring::regress(&outcomes);
        let anchoring = anchoring::assumed(role, &test);
        let outcome = outcomes.swap_remove(0);
        let cohort = outcome.cohort;
        let pairwise = role.gamma(Framing::Person, &Sweep::numbers(1)?).await?;
        let group = role.gamma(Framing::Person, &Sweep::numbers(cohort.matched_group())?).await?;
        let backfire = role.backfire(Framing::Person).await?;
        let measured = group.coupling().zip(backfire.hostility(&pairwise));
        let forecast = measured.and_then(|(coupling, signed)| {
            let setting =
                Setting { network: cohort.network(), channel: Channel::Numbers, anchoring, hostility: Some(signed) };
            setting.forecast(coupling).ok()
        });
        // Signed dynamics have no anchor to the initial opinion.
        let forecast_retention = measured.filter(|_| anchoring == Anchoring::Current).and_then(|(coupling, signed)| {
            let model = Model::signed(coupling.gain.estimate, signed).ok()?;
            cohort.forecast(&model, rounds, |society, finals| retention(&society.network, &society.starts, finals))
        });
        Ok(Self { role, outcome, test, pairwise, group, backfire, forecast, forecast_retention })
    }

    fn measurements(&self) -> [(&'static str, &coupling_gain::Measurement); 3] {
        [("gamma", &self.pairwise.slope), ("group gamma", &self.group.slope), ("beta", &self.backfire.recoil)]
    }

    fn retention(&self) -> Option<Estimate> {
        self.outcome.mean_of(SocietyRun::gap_retention)
    }

    fn row(&self) -> Vec<crate::Cell> {
        let (runs, dropped) = self.outcome.counts();
        row![
            self.role.who.label,
            self.role.persona.name,
            runs,
            dropped,
            self.retention(),
            self.group.slope.value,
            self.backfire.beta(&self.pairwise),
            self.backfire.recoil.value,
            self.forecast_retention,
            self.forecast.as_ref().map(|forecast| forecast.regime.to_string()),
            self.forecast.as_ref().map(|forecast| forecast.robust),
        ]
    }

    fn json(&self) -> serde_json::Value {
        let (runs, dropped) = self.outcome.counts();
        json!({
            "persona": self.role.persona.name, "runs": runs, "dropped": dropped, "gap_retention": self.retention(),
            "forecast_retention": self.forecast_retention, "forecast": self.forecast,
        })
    }
}

fn describe(section: &mut Section, arms: &[Arm<'_>; 2]) -> Result<()> {
    let [baseline, biased] = arms;
    let (label, ordinary, other) =
        (baseline.role.who.label.as_str(), &baseline.role.persona.name, &biased.role.persona.name);
    let replies = crate::coupling::probes::replies_of(
        arms.iter().flat_map(Arm::measurements).flat_map(|(_, measured)| &measured.observations),
    );
    report_replies(section, label, replies);

    let of_run = |run: &Result<SocietyRun, _>| run.as_ref().ok().and_then(SocietyRun::gap_retention);
    let pairs: Vec<_> = biased.outcome.runs.iter().map(of_run).zip(baseline.outcome.runs.iter().map(of_run)).collect();
    let difference = paired_difference(&pairs).ok().map(|test| test.difference);
    if let (Some(first), Some(second)) = (baseline.retention(), biased.retention()) {
        let [first_percent, second_percent] = [first, second].map(|retention| 100.0 * retention.estimate);
        let ending = anchoring::ending(arms.iter().all(|arm| anchoring::is_mostly_chance(&arm.test)));
        let answer = format!(
            "The blocks keep {first_percent:.0}% of their gap as {ordinary} agents, and {second_percent:.0}% as \
             {other} agents{ending}"
        );
        headline(section, label, replies, answer);
        let text = format!(
            "Gap retention is {first} for {ordinary} agents and {second} for {other} agents, a difference of {}.",
            shown(difference)
        );
        section.finding(label, text);
    } else {
        section.headline(label, NOT_ANSWERING);
    }
    for arm in arms {
        let persona = &arm.role.persona.name;
        anchoring::caution(section, arm.role, &arm.test);
        section.measure(label, format!("Gap retention: {persona}"), shown(arm.retention()));
        section.measure(label, format!("Retention forecast: {persona}"), shown(arm.forecast_retention));
        section.measure(label, format!("Regime forecast: {persona}"), regime_in_words(arm.forecast.as_ref()));
    }
    let keeps = |arm: &Arm<'_>, low, high| {
        lies_in(arm.retention(), low, high).filter(|_| !anchoring::is_mostly_chance(&arm.test))
    };
    let (closes, freezes) = (keeps(baseline, 0.0, 1.0 - FROZEN), keeps(biased, 1.0 - FROZEN, 1.0 + FROZEN));
    section.compare(label, "Default agents close the gap", "0.38 to 0.55 is kept", shown(baseline.retention()), closes);
    section.compare(
        label,
        "Confirmation-bias agents freeze it",
        "1.02 to 1.09 is kept",
        shown(biased.retention()),
        freezes,
    );
    section.json(label, json!({ "baseline": baseline.json(), "biased": biased.json(), "difference": difference }))
}

fn compare_models(section: &mut Section, panel: &[[Arm<'_>; 2]]) -> Result<()> {
    let mean = |arm: &Arm<'_>| Some(arm.retention()?.estimate);
    let pairs: Vec<_> = panel.iter().map(|[baseline, biased]| (mean(biased), mean(baseline))).collect();
    let test = paired_difference(&pairs).ok();
    let by_chance = panel.iter().flatten().any(|arm| anchoring::is_mostly_chance(&arm.test));
    let in_words = |TTest { difference, t, degrees_of_freedom, p_value: p }| {
        format!("{difference}, t({degrees_of_freedom}) = {t:.1}, {}", p_value(p))
    };
    if let Some(test) = test {
        section.finding(None, format!("Paired across models, the bias changes gap retention by {}.", in_words(test)));
    }
    section.compare(
        None,
        "Across models, confirmation bias keeps more of the gap",
        "0.58 ± 0.06, t(4) = 23.5, p < 0.0001",
        test.map_or("needs two models".into(), in_words),
        is_positive(test.map(|test| test.difference)).filter(|_| !by_chance),
    );
    section.json(None, json!({ "paired_test": test }))
}

fn draw(section: &mut Section, panel: &[[Arm<'_>; 2]]) {
    let models = Axis::new("").categories(panel.iter().map(|[arm, _]| &arm.role.who.label));
    let mut kept =
        Figure::new("blocks", "The gap between two blocks", models, Axis::new("Gap retention").range(0.0, 1.2))
            .caption("0 means that the blocks met. Whiskers are 95% intervals over runs.");
    let title = format!("One run of each persona: {}", panel[0][0].role.who.label);
    let mut paths = Figure::new("blocks-paths", title, "Round", Axis::new("Opinion").range(0.0, 100.0))
        .caption("Each line is a member of the first complete run, up to 30 of them.");
    for (at, arm) in panel[0].iter().enumerate() {
        let persona = &arm.role.persona.name;
        kept = kept.points(persona, by_position(panel.iter().map(|arms| arms[at].retention())));
        let Some(run) = arm.outcome.complete().next() else { continue };
        let members = run.starts().len();
        for member in (0..members).step_by(members.div_ceil(30)) {
            paths = paths.trace(persona, (0..).map(f64::from).zip(run.opinions.iter().map(|round| round[member])));
        }
    }
    section.figure(kept.horizontal("frozen", 1.0));
    section.figure(paths);
}
