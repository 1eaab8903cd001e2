//! Each subject's agents: measured in advance, read from files, or asked live.

use belief_kernel::{
    ANSWERING_FROM, Condition, Counting, Decision, Kernel, Level, Live, MeasuredKernel, Probe, Readout, Widen, simulate,
};
use netsim::{Rule, SimulationError};

use super::society::Society;
use crate::contagion::conditions::list_claims;
use crate::contagion::curves::{caution_about, file_name, is_answering, not_answering};
use crate::contagion::kernel::describe;
use crate::contagion::subjects::{grid_prompts, probes};
use crate::{Axis, Context, Error, Figure, Result, Section, TidyTable, row};

const WIDENED: &str = "Some probabilities are sampled or only bounds. Each simulation was repeated on the kernels \
    that spread a belief least and most within their intervals, and its own intervals cover both.";

/// The agents of one subject, for each claim that could be measured.
pub(super) struct Population<'a> {
    pub label: &'a str,
    /// At least one.
    pub claims: Vec<&'a Level>,
    society: &'a Society,
    agents: Vec<Agents<'a>>,
    measurements: Vec<MeasuredKernel>,
    subjects: usize,
}

enum Agents<'a> {
    /// One kernel for everyone, or one for each block.
    Measured(Vec<Kernel>),
    Live(Box<Live<'a>>),
}

/// The population of each subject. One whose prompts all fail gets a caution and no population.
pub(super) async fn populations<'a>(
    society: &'a Society,
    retention: bool,
    context: &'a Context,
    section: &mut Section,
) -> Result<Vec<Population<'a>>> {
    let settings = &society.settings;
    section.method(if settings.true_counts {
        "Each agent is told its true numbers of peers and of believers among them.".into()
    } else {
        format!("An agent's share of believing neighbours becomes the kernel's nearest count ({}).", settings.rounding)
    });
    if !settings.kernel_files.is_empty() {
        return Ok(vec![Population::from_files(society, retention, context, section)?]);
    }
    section.method(list_claims(&society.claims));
    for condition in society.conditions(&society.claims[0]) {
        section.method(describe(&Condition { claim: String::new(), ..condition }));
    }
    let probes = probes(context, &society.planted, &grid_prompts(&settings.prompts, settings.all_wordings), section)?;
    if context.is_planted() {
        section.method(format!(
            "Both planted thresholds rise evenly by {} peers from the first claim of the family or list to the last, \
             and by one peer with each block's persona.",
            settings.planted_kernel.claim_span
        ));
    }
    let mut populations = Vec::new();
    for (label, probe) in &probes {
        let mut population = Population::empty(society, label, probes.len());
        if settings.live || settings.true_counts {
            section.method("The run is live: each situation is put to the agent the first time that it arises.");
            population.go_live(probe);
        } else {
            population.measure(probe, retention, section).await?;
        }
        if population.claims.is_empty() {
            section.headline(*label, "The model gave no usable answers, so nothing was simulated.");
        } else {
            populations.push(population);
        }
    }
    Ok(populations)
}

impl<'a> Population<'a> {
    fn empty(society: &'a Society, label: &'a str, subjects: usize) -> Self {
        Self { label, claims: Vec::new(), society, agents: Vec::new(), measurements: Vec::new(), subjects }
    }

    fn add(&mut self, claim: &'a Level, agents: Agents<'a>) {
        self.claims.push(claim);
        self.agents.push(agents);
    }

    fn from_files(society: &'a Society, retention: bool, context: &Context, section: &mut Section) -> Result<Self> {
        let mut population = Self::empty(society, "saved kernels", 1);
        for (claim, path) in society.claims.iter().zip(&society.settings.kernel_files) {
            let (kernel, name) = (Kernel::load(context.input(path))?, &claim.name);
            if retention && kernel.retain().is_none() {
                return Err(Error::invalid(format!("{name} has no p_retain, which agents need to abandon a belief")));
            }
            if let Some(record) = kernel.record() {
                section.method(format!(
                    "{name} was measured on {}. {}",
                    record.model.name,
                    describe(&record.condition)
                ));
            }
            let retain = kernel.retain().filter(|_| retention).cloned();
            population.add(claim, Agents::Measured(vec![Kernel::new(kernel.adopt().clone(), retain)?]));
        }
        Ok(population)
    }

    fn go_live(&mut self, probe: &Probe<'a>) {
        let society = self.society;
        let counting =
            if society.settings.true_counts { Counting::True } else { Counting::Rounded(society.settings.rounding) };
        for claim in &society.claims {
            self.add(claim, Agents::Live(Box::new(Live::new(probe.clone(), society.conditions(claim), counting))));
        }
    }

    /// Measures every claim's kernels in one batch.
    async fn measure(&mut self, probe: &Probe<'_>, retention: bool, section: &mut Section) -> Result<()> {
        let society = self.society;
        let decisions = &[Decision::Adopt, Decision::Retain][..=usize::from(retention)];
        let conditions = society.claims.iter().flat_map(|claim| society.conditions(claim));
        let grid: Vec<_> =
            conditions.flat_map(|it| decisions.iter().map(move |&decision| (it.clone(), decision))).collect();
        let measurements = probe.measure(&grid).await?;
        for (claim, of_claim) in society.claims.iter().zip(measurements.chunks(grid.len() / society.claims.len())) {
            let kernel = |both: &[MeasuredKernel]| {
                Kernel::new(both[0].curve()?, both.get(1).map(MeasuredKernel::curve).transpose()?)
            };
            match of_claim.chunks(decisions.len()).map(kernel).collect() {
                Ok(kernels) => self.add(claim, Agents::Measured(kernels)),
                Err(error) => section.caution(self.label, format!("A claim is left out: {error}.")),
            }
        }
        self.measurements = measurements;
        Ok(())
    }

    /// Runs an experiment on the claim at this place in [`Self::claims`].
    pub async fn run<T: Widen>(
        &mut self,
        claim: usize,
        experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
    ) -> Result<T> {
        Ok(match &mut self.agents[claim] {
            Agents::Measured(kernels) => simulate(kernels, self.society.settings.rounding, experiment)?,
            Agents::Live(live) => live.run(experiment).await?,
        })
    }

    /// Runs an experiment on every claim.
    pub async fn run_each<T: Widen>(
        &mut self,
        experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
    ) -> Result<Vec<(&'a Level, T)>> {
        let mut outcomes = Vec::new();
        for at in 0..self.claims.len() {
            outcomes.push((self.claims[at], self.run(at, &experiment).await?));
        }
        Ok(outcomes)
    }

    /// An empty figure. On the paper's kind of network, `panel` names the panel of Figure 2 that it stands for.
    pub fn figure(&self, panel: Option<char>, stem: &str, title: &str, x: Axis, y: Axis) -> Figure {
        let (stem, title) = match panel.filter(|_| self.society.is_small_world()) {
            Some(letter) => (format!("figure-2{letter}"), format!("2{letter}. {title}")),
            None => (stem.to_owned(), title.to_owned()),
        };
        Figure::new(file_name(&stem, self.label, self.subjects), format!("{title}: {}", self.label), x, y)
    }

    pub fn claims_axis(&self) -> Axis {
        Axis::new("Claim, from the most plausible").categories(self.claims.iter().map(|claim| &claim.name))
    }

    /// Gives the headline, unless the model is not answering, and adds the cautions and the kernels behind the results.
    pub fn conclude(&self, section: &mut Section, headline: String, kernels: &mut TidyTable) {
        let (mut masses, mut is_exact) = (Vec::new(), true);
        for (claim, agents) in self.claims.iter().zip(&self.agents) {
            let mut add =
                |block: Option<usize>, decision: Decision, believers, peers, chance: belief_kernel::Chance| {
                    is_exact &= chance.readout() == Readout::Exact;
                    let situation = row![self.label, claim.name, block, decision.as_str(), believers, peers];
                    kernels.push([situation, row![chance.interval(), chance.readout().as_str()]].concat());
                };
            let block = |class: usize| Some(class).filter(|_| !self.society.settings.block_personas.is_empty());
            match agents {
                Agents::Measured(kernels) => {
                    for (class, kernel) in kernels.iter().enumerate() {
                        for (decision, curve) in
                            [(Decision::Adopt, Some(kernel.adopt())), (Decision::Retain, kernel.retain())]
                        {
                            for (believers, &chance) in curve.iter().flat_map(|curve| curve.chances()).enumerate() {
                                add(block(class), decision, believers, kernel.peers(), chance);
                            }
                        }
                    }
                }
                Agents::Live(live) => {
                    for (asked, reading) in live.readings() {
                        add(block(asked.class), asked.decision, asked.believers, asked.peers, reading.chance);
                        masses.push(reading.answer_mass);
                    }
                }
            }
        }
        if is_answering(&self.measurements) && study_stats::mean(&masses).is_none_or(|mass| mass >= ANSWERING_FROM) {
            section.headline(self.label, headline);
        } else {
            not_answering(section, self.label);
        }
        caution_about(section, self.label, &self.measurements);
        if !is_exact {
            section.caution(self.label, WIDENED);
        }
        section.findings.sort_by_key(|finding| finding.caution);
    }
}

/// The table that [`Population::conclude`] fills.
pub(super) fn kernels_table(kind: &str) -> TidyTable {
    TidyTable::new(
        format!("{kind}-kernels"),
        "The chance of each decision that the agents were given",
        ["model", "claim", "block", "decision", "believers", "peers", "p", "p_low", "p_high", "readout"],
    )
}
