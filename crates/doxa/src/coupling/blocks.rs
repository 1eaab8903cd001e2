//! Two blocks that start far apart, of ordinary agents and of agents with a confirmation bias.

use std::sync::Arc;

use coupling_gain::{Measurement, Starts, paired_difference};
use opinion_dynamics::{AnchoringTest, Channel, Cohort, GapForecast, Replicates, Replication, Society, gap_retention};
use social_graph::{Graph, GraphSource};
use study_report::words::p_value;
use study_stats::{Seed, TTest};

use super::layout::{self, Layout, SocietyPlan};
use super::prelude::*;
use super::words::{ending, regime, society_method};

/// Whether two communities meet, stay apart or drive each other away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Blocks {
    /// What is discussed.
    #[default(builtin("remote-work"))]
    pub topic: Named<Topic>,
    /// The ordinary agents.
    pub baseline: Named<Persona>,
    /// The agents that are set against them.
    #[default(builtin("confirmation-bias"))]
    pub biased: Named<Persona>,
    /// A generator of two blocks, or a file.
    #[default(builtin::<Layout>("sbm:sizes=4+4,p_in=0.9,p_out=0.3").0.graph)]
    pub graph: GraphSource,
    /// Whether a file's row means only that the source influences the target.
    pub directed: bool,
    /// The nodes of the first block, if the network has no blocks of its own. The rest form the second.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first_block: Vec<String>,
    /// Where the members of each block start.
    #[default([[10, 20].into(), [80, 90].into()])]
    pub block_starts: [Starts; 2],
    /// The runs of each persona.
    #[default(10)]
    pub replicates: usize,
    /// The rounds in a run.
    #[default(4)]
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

/// What [`Blocks`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Gaps {
    /// The ordinary agents.
    pub baseline: Arm,
    /// The agents that are set against them.
    pub biased: Arm,
    /// The second's gap retention minus the first's, paired over runs.
    pub difference: Option<Estimate>,
}

/// The two blocks of one persona.
#[derive(Clone, Debug, Serialize)]
pub struct Arm {
    /// The persona's name.
    pub persona: String,
    /// What the societies did.
    #[serde(flatten)]
    pub observed: Replicates,
    /// Whether that mostly shows how much replies vary by chance.
    pub by_chance: bool,
    /// What γ and β forecast.
    #[serde(flatten)]
    pub expected: GapForecast,
    /// The coupling to as many neighbours as members have.
    pub group_gamma: Gamma,
    /// The response to a distant neighbour, over the pairwise γ. With several classes, each has its own in the census.
    pub beta: Option<Estimate>,
    /// That response, as a share of the gap.
    pub recoil: Option<Estimate>,
    /// The anchoring regression.
    pub anchoring: AnchoringTest,
}

/// What [`Blocks`] finds across subjects.
#[derive(Clone, Debug, Serialize)]
pub struct GapTest {
    /// The bias's effect on gap retention, paired over two subjects or more.
    pub paired_test: Option<TTest>,
}

impl GapTest {
    pub(crate) fn in_words(&self) -> Option<String> {
        let TTest { difference, t, degrees_of_freedom, p_value: p } = self.paired_test?;
        Some(format!("{difference}, t({degrees_of_freedom}) = {t:.1}, {}", p_value(p)))
    }
}

impl Gaps {
    /// The baseline, and then the biased agents.
    pub fn arms(&self) -> [&Arm; 2] {
        [&self.baseline, &self.biased]
    }
}

impl Experiment for Blocks {
    const KIND: &'static str = "coupling-blocks";
    type Plan = SocietyPlan;
    type Found = Interviewed<Gaps>;
    type Overall = GapTest;

    fn check(&self, context: &mut Context) -> Result<SocietyPlan> {
        check_names("personas", [&self.baseline.name, &self.biased.name])?;
        let design = Replication { replicates: self.replicates, rounds: self.rounds, seed: context.seed() };
        let networks = layout::networks(&self.graph, self.directed, design, context)?;
        let networks = networks.into_iter().map(|network| self.divided(network)).collect::<Result<_>>()?;
        let mut cohort = design.cohort(self.graph.to_string(), networks, |network, seed| self.deal(network, seed));
        let enrolment = Enrolment::new(&self.roster, &self.group_by, self.memory);
        if let Some(roster) = enrolment.roster_on(&cohort.societies[0].network, context)? {
            roster.refuse("persona", "this experiment gives everyone `baseline` and then `biased`")?;
            roster.refuse("start", "this experiment deals `block_starts`")?;
            cohort.commit(roster.committed());
        }
        enrolment.check_memory(self.rounds, cohort.members(), cohort.heard())?;
        cohort.memory = self.memory;
        let gap = |one: &Society| gap_retention(&one.starts, &one.starts, one.network.blocks()?);
        let problem = "the two blocks start level; set `block_starts` apart, as [[10, 20], [80, 90]]";
        refuse_if(cohort.societies.iter().any(|one| gap(one).is_none()), problem)?;
        let (opinions, cohorts) = (cohort.opinions(), vec![cohort]);
        let enrol = |persona: &Named<Persona>| enrolment.population(layout::named(&cohorts), persona, None, context);
        let populations: Vec<_> = [&self.baseline, &self.biased].into_iter().map(enrol).collect::<Result<_>>()?;
        // Each class gets two sweeps of five points, and four encounters.
        let classes: usize = populations.iter().map(Population::probed).sum();
        Ok(SocietyPlan { casting: self.agents.check(14 * classes, 2 * opinions, context)?, cohorts, populations })
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.populations[0].stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &SocietyPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let (mut measured, mut pairs) = (Vec::new(), Vec::new());
        for mut interview in plan.casting.interviews_of(&plan.populations[0], subjects, &self.topic)? {
            let baseline = Arm::measure(&mut interview, &plan.cohorts).await?;
            interview.enrol(&plan.populations[1]);
            let biased = Arm::measure(&mut interview, &plan.cohorts).await?;
            pairs.push([&biased, &baseline].map(|arm| Some(arm.observed.gap_retention?.estimate)).into());
            let difference = biased.observed.retention_beyond(&baseline.observed);
            measured.push(interview.finish(Gaps { baseline, biased, difference }).await?);
        }
        Ok(Outcome::new(GapTest { paired_test: paired_difference(&pairs).ok() }, measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let table = table!("blocks", "Gap retention and its forecast",
            for who in subjects, for arm in who.arms(), for forecast in [arm.expected.forecast.as_ref()] => {
            "model": who.label, "persona": arm.persona, "runs": arm.observed.runs, "dropped": arm.observed.dropped,
            "gap_retention±": arm.observed.gap_retention, "group_gamma±": arm.group_gamma.slope.value,
            "beta±": arm.beta, "recoil±": arm.recoil, "forecast_retention": arm.expected.forecast_retention,
            "regime": word(forecast.map(|it| it.regime)), "robust": forecast.map(|it| it.robust),
        });
        let logs = logs::societies("blocks", subjects, |found| found.arms().map(|arm| (&arm.persona, &arm.observed)));
        [table].into_iter().chain(logs).collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let kept = |arm: &Arm, whose: &str| {
            (format!("gap retention of the {whose} agents"), arm.observed.repeats(|run| run.gap_retention()))
        };
        outcome.sampled(|it| [kept(&it.baseline, "baseline"), kept(&it.biased, "biased")])
    }

    fn present(&self, _: &SocietyPlan, Outcome { overall, subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Do two opposed communities meet, or stay apart?", subjects);
        section.about(&self.topic.claim);
        subjects.iter().for_each(|who| describe(&mut section, &who.label, who));
        if let Some(test) = overall.in_words() {
            section.finding(None, format!("Paired across models, the bias changes gap retention by {test}."));
        }
        let Some(first) = subjects.first() else { return section };
        let retention = Axis::new("Gap retention").range(0.0, 1.2);
        let mut kept = Figure::new("blocks", "The gap between two blocks", models(subjects), retention)
            .caption("0 means that the blocks met. Whiskers are 95% intervals over runs.");
        let mut paths =
            Figure::new("blocks-paths", format!("One run of each persona: {}", first.label), "Round", scale("Opinion"))
                .caption("Each line is a member of the first complete run, up to 30 of them.");
        for (at, Arm { persona, observed, .. }) in first.arms().into_iter().enumerate() {
            kept = kept.points(persona, by_position(subjects.iter().map(|who| who.arms()[at].observed.gap_retention)));
            let Some(run) = observed.complete().next() else { continue };
            for member in (0..run.starts().len()).step_by(run.starts().len().div_ceil(30)) {
                paths = paths.trace(persona, (0..).map(f64::from).zip(run.opinions.iter().map(|round| round[member])));
            }
        }
        section.figure(kept.horizontal("frozen", 1.0));
        section.figure(paths);
        by_group::present(&mut section, "blocks", subjects, self.memory);
        section.method(society_method(self.replicates, self.rounds));
        section.method(
            "Gap retention is the final gap between the blocks' mean opinions over the starting gap. Both personas get \
             the same networks and starts. The forecast is signed dynamics with the group γ and with β measured \
             against a distant neighbour who, as in the societies, is not called hostile.",
        );
        section
    }
}

impl Blocks {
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

impl Arm {
    async fn measure(interview: &mut Interview<'_>, cohorts: &[Cohort]) -> Result<Self> {
        let (mut runs, test) = interview.societies(cohorts, Channel::Numbers, &[]).await?;
        let pairwise = interview.survey(0, ("gamma", None), &Sweep::numbers(1)?).await?.gammas;
        let group = interview.survey(0, ("group gamma", None), &Sweep::matching(&cohorts[0])?).await?;
        let (mut recoils, mut classes, mut betas) = (Vec::new(), Vec::new(), Vec::new());
        for (class, (pairwise, group)) in pairwise.classes().iter().zip(group.gammas.classes()).enumerate() {
            let backfire = interview.play(class).backfire(Framing::Person).await?;
            interview.note("beta", backfire.beta(pairwise));
            betas.push(backfire.beta(pairwise));
            classes.push(group.coupling().zip(backfire.hostility(pairwise)));
            recoils.push(backfire.recoil);
        }
        let anchoring = test.anchoring.unwrap_or(interview.invited_anchoring());
        let classes = interview.mixture(0, classes)?.map(|measured| *measured);
        Ok(Self {
            persona: interview.condition().name.clone(),
            observed: runs.swap_remove(0),
            by_chance: test.is_mostly_chance(),
            expected: classes.map(|classes| cohorts[0].forecast_gap_each(&classes, anchoring)).unwrap_or_default(),
            group_gamma: group.gamma,
            beta: betas[0].filter(|_| betas.len() == 1),
            recoil: Measurement::mean(interview.sizes().zip(&recoils)).and_then(|recoil| recoil.value),
            anchoring: test,
        })
    }
}

fn describe(section: &mut Section, label: &str, found @ Gaps { baseline, biased, difference }: &Gaps) {
    if let (Some(first), Some(second)) = (baseline.observed.gap_retention, biased.observed.gap_retention) {
        let (ordinary, other, ending) =
            (&baseline.persona, &biased.persona, ending(baseline.by_chance && biased.by_chance));
        let [kept, with_bias] = [first, second].map(|retention| 100.0 * retention.estimate);
        let answer = format!(
            "The blocks keep {kept:.0}% of their gap as {ordinary} agents, and {with_bias:.0}% as {other} \
             agents{ending}"
        );
        section.headline(label, answer);
        let text = format!(
            "Gap retention, the share of their gap that the blocks keep, is {first} for {ordinary} agents and {second} \
             for {other} agents, a difference of {}.",
            shown(*difference)
        );
        section.finding(label, text);
    } else {
        section.headline(label, TOO_FEW);
    }
    for Arm { persona, observed, expected, anchoring, .. } in found.arms() {
        if let Some(text) = super::anchoring::past_in_words(anchoring) {
            section.finding(label, format!("{text} (Persona: {persona}.)"));
        }
        section.measure(label, format!("Gap retention: {persona}"), shown(observed.gap_retention));
        section.measure(label, format!("Retention forecast: {persona}"), shown(expected.forecast_retention));
        section.measure(label, format!("Regime forecast: {persona}"), regime(&expected.forecast));
    }
}
