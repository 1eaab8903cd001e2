use serde::Serialize;
use study_stats::{Estimate, all_hold};

use crate::engine::Population;
use crate::error::{check_count, pool, require};
use crate::members::Roles;
use crate::variants::Pooling;
use crate::{MAX_STEPS, Network, Placement, Result, RetentionAsAdoption, Rule, Selection, Simulation};

const MAX_INCREMENTS: usize = 10_000;
/// The smallest area that counts as a loop.
pub const LEAST_AREA: f64 = 0.01;
/// Pressure has lasted if this share believe after it, beyond those who would believe anyway.
const LASTING: f64 = 0.2;
/// The zealots matter if they win over this share of the others, beyond those who would believe anyway.
const WON_OVER: f64 = 0.1;

/// A share of zealots that rises from zero to a peak in equal increments, and falls back.
///
/// Zealots are nested: each level adds to the last, and they are released last in, first out, as ordinary believers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp {
    peak: f64,
    increments: usize,
    placement: Placement,
}

impl Ramp {
    /// A ramp of randomly placed zealots. The peak must be above 0 and below 1.
    pub fn new(peak: f64, increments: usize) -> Result<Self> {
        require(peak > 0.0 && peak < 1.0, || format!("the peak zealot fraction must be between 0 and 1, not {peak}"))?;
        check_count("the number of increments", increments, 1..=MAX_INCREMENTS)?;
        Ok(Self { peak, increments, placement: Placement::Random })
    }

    /// Places the zealots in another way.
    #[must_use]
    pub fn placement(self, placement: Placement) -> Self {
        Self { placement, ..self }
    }

    /// The distinct numbers of zealots, from 0 up.
    fn levels(&self, nodes: usize) -> Vec<usize> {
        let share = |level| self.peak * (level as f64 / self.increments as f64);
        let count = |level| Selection::Fraction(share(level), self.placement).count(nodes);
        let mut levels: Vec<_> = (0..=self.increments).map(count).collect();
        levels.dedup();
        levels
    }
}

/// The believing share at one level of pressure. Both paths share their measurement at the peak.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LoopPoint {
    /// The zealots' share of the whole population, after rounding to whole agents.
    pub zealot_fraction: f64,
    /// On the way up.
    pub up: Estimate,
    /// On the way down.
    pub down: Estimate,
}

/// The paths up and down, with t intervals over replicates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Loop {
    /// The name of the [group](Simulation::groups) that this is about, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// One point for each level, from no zealots up. The first point's `down` is the belief that outlasts all pressure.
    pub points: Vec<LoopPoint>,
    /// The signed area ∫(down − up) dz, by the trapezoidal rule.
    pub area: Estimate,
    /// The area divided by the range of z.
    pub normalised_area: Estimate,
    /// Each replicate's area.
    pub areas: Vec<f64>,
}

/// Whether a consensus outlasts the pressure that made it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hysteresis {
    /// The believing share of all agents.
    pub everyone: Loop,
    /// The believing share of the agents who are neither zealots at each level nor committed by their roles.
    pub non_zealots: Loop,
    /// The believing share of each of the simulation's groups, or else of the network's blocks.
    pub blocks: Vec<Loop>,
    /// The believing share of all agents when retention equals adoption, which can lock a belief in too.
    pub control: Loop,
    /// The area that retention adds to the control's, paired by replicate.
    pub retention_effect: Estimate,
    /// The believing share after as many steps with no zealots, since time alone can open a loop.
    pub no_zealots: Estimate,
    /// The same among the agents who are not committed by their roles.
    #[serde(skip)]
    pub others_without_zealots: Estimate,
    /// The share who believe after the zealots have left, less `no_zealots`, paired by replicate.
    pub lasting_gain: Estimate,
    /// The share of the others who believe at the peak, less `others_without_zealots`, paired by replicate.
    pub won_over: Estimate,
    /// How many [variants](crate::Variants) of the rule the replicates took in turn.
    pub variants: usize,
}

impl Hysteresis {
    /// Whether the zealots won over a tenth of the others, beyond those who would believe anyway.
    ///
    /// Slow adoption, or released zealots who go on believing, open a loop even among agents who ignore their peers.
    pub fn is_driven(&self) -> bool {
        self.won_over.low > WON_OVER
    }

    /// Whether most believe before the pressure, or after as long without any.
    pub fn needs_no_pressure(&self) -> bool {
        self.everyone.points[0].up.low.max(self.no_zealots.low) > 0.5
    }

    /// Whether most believe after the zealots have left, and a fifth more than if none had come.
    ///
    /// It cannot be told from a ramp that wins few others over.
    pub fn locks_in(&self) -> Option<bool> {
        let lasts = all_hold([self.everyone.points[0].down.is_above(0.5), self.lasting_gain.is_above(LASTING)]);
        lasts.filter(|&lasts| self.is_driven() || (!lasts && self.needs_no_pressure()))
    }

    /// Whether the belief locks in even when retention equals adoption.
    pub fn control_locks_in(&self) -> bool {
        self.is_driven() && self.control.points[0].down.low > (self.no_zealots.high + LASTING).max(0.5)
    }

    /// How much larger its area is than that of another rule under the same simulation, paired by replicate.
    pub fn wider_than(&self, other: &Self) -> Result<Estimate> {
        let (pooling, ours, theirs) =
            (Pooling::new(self.variants.max(other.variants)), &self.everyone, &other.everyone);
        // An area's interval may have been stretched beyond what its replicates give.
        let stretch = |it: &Loop| pooling.mean(&it.areas).map(|raw| (it.area.half_width() - raw.half_width()).max(0.0));
        let paired = pooling.difference(&ours.areas, &theirs.areas)?;
        Ok(Estimate::plus_or_minus(paired.estimate, paired.half_width() + stretch(ours)? + stretch(theirs)?))
    }
}

/// One replicate's believing shares, as `[up, down]` for each level.
type Path = Vec<[f64; 2]>;

impl Simulation {
    /// Checks the settings of [`Simulation::hysteresis`] for a population of `nodes`.
    pub fn check_ramp(&self, nodes: usize, ramp: Ramp) -> Result<()> {
        self.check_intervals()?;
        let levels = ramp.levels(nodes);
        let peak = levels[levels.len() - 1];
        require((1..nodes).contains(&peak), || {
            format!("a peak of {} makes {peak} of {nodes} agents zealots; it must be some but not all", ramp.peak)
        })?;
        let Roles { zealots, sceptics, settled, .. } = *self.roles;
        let most = nodes.saturating_sub(settled.max(zealots + sceptics + 1));
        require(peak <= most, || {
            format!("a peak of {} needs {peak} zealots, but the agents' starts leave room for {most}", ramp.peak)
        })?;
        self.check_recorded("points of loops", 8 * levels.len())?;
        self.check_updates(nodes, 4 * levels.len())
    }

    /// Ramps zealots up and down, carrying the population's state forward, and runs both controls.
    ///
    /// The simulation's steps are the dwell at each level. Retention is on, and the ramp replaces any other zealots.
    /// The area depends on the dwell: under repeated trials it vanishes if the dwell is long enough.
    pub fn hysteresis<'a>(&self, network: impl Into<Network<'a>>, rule: &dyn Rule, ramp: Ramp) -> Result<Hysteresis> {
        let network = network.into();
        let nodes = network.node_count();
        self.check_ramp(nodes, ramp)?;
        let levels = ramp.levels(nodes);
        let peak = levels[levels.len() - 1];
        let ramped = self.clone().retention(true).zealots(Selection::Count(peak, ramp.placement));
        let trace = |rule: &dyn Rule| {
            let batches = ramped.tally(network, rule, |traces: &mut Vec<Vec<Path>>, _, population| {
                ramped.trace(population, &levels).map(|paths| traces.push(paths))
            })?;
            Ok(batches.into_iter().flatten().collect::<Vec<_>>())
        };
        let traces = pool([trace(rule), trace(&RetentionAsAdoption(rule))])?;

        let pressures: Vec<f64> = levels.iter().map(|&count| count as f64 / nodes as f64).collect();
        let pooling = Pooling::new(self.variant_count(rule));
        let loop_of = |traces: &[Vec<Path>], group: usize| {
            Loop::new(pooling, &pressures, &traces.iter().map(|paths| &paths[group]).collect::<Vec<_>>())
        };
        let (everyone, control) = (loop_of(&traces[0], 0)?, loop_of(&traces[1], 0)?);
        let steps = self.steps.saturating_mul(2 * levels.len() - 1).min(MAX_STEPS);
        let waiting = Self { steps, ..ramped.zealots(Selection::NOBODY) };
        let idle = waiting.run(network, rule)?.final_fractions();
        let [always, never] = [self.roles.zealots, self.roles.sceptics].map(|count| count as f64 / nodes as f64);
        let idle_others: Vec<_> = idle.iter().map(|share| (share - always) / (1.0 - always - never)).collect();
        let beyond = |idle: &[f64], share: &dyn Fn(&Vec<Path>) -> f64| {
            pooling.difference(&traces[0].iter().map(share).collect::<Vec<_>>(), idle)
        };
        let block = |at| Ok(Loop { group: self.group_names().get(at).cloned(), ..loop_of(&traces[0], 2 + at)? });
        Ok(Hysteresis {
            no_zealots: pooling.share(&idle)?,
            others_without_zealots: pooling.share(&idle_others)?,
            lasting_gain: beyond(&idle, &|paths| paths[0][0][1])?,
            won_over: beyond(&idle_others, &|paths| paths[1][levels.len() - 1][0])?,
            variants: pooling.variants,
            non_zealots: loop_of(&traces[0], 1)?,
            blocks: (0..traces[0][0].len() - 2).map(block).collect::<Result<_>>()?,
            retention_effect: pooling.difference(&everyone.areas, &control.areas)?,
            everyone,
            control,
        })
    }

    /// The paths of everyone, of the non-zealots, and of each block.
    fn trace(&self, mut population: Population, levels: &[usize]) -> Result<Vec<Path>> {
        let nodes = population.plan.audience.node_count() as f64;
        let sizes = self.group_sizes(&population.plan.audience);
        self.check_recorded("points of loops", 4 * levels.len() * (2 + sizes.len()))?;
        let mut paths = vec![vec![[0.0; 2]; levels.len()]; 2 + sizes.len()];
        let top = levels.len() - 1;
        for (level, rising) in (0..=top).map(|level| (level, true)).chain((0..top).rev().map(|level| (level, false))) {
            population.activate_zealots(levels[level]);
            (0..self.steps).try_for_each(|_| population.step())?;
            let (believers, zealots) = (f64::from(population.believers()), (levels[level] + self.roles.zealots) as f64);
            let others = nodes - zealots - self.roles.sceptics as f64;
            let in_blocks = population.block_believers().into_iter().zip(&sizes);
            let shares = [believers / nodes, (believers - zealots) / others].into_iter();
            let shares = shares.chain(in_blocks.map(|(count, &size)| f64::from(count) / f64::from(size)));
            for (path, share) in paths.iter_mut().zip(shares) {
                path[level] = [if rising { share } else { path[level][0] }, share];
            }
        }
        Ok(paths)
    }
}

impl Loop {
    fn new(pooling: Pooling, pressures: &[f64], paths: &[&Path]) -> Result<Self> {
        let point = |(level, &zealot_fraction): (usize, &f64)| {
            let mean = |way: usize| pooling.share(&paths.iter().map(|path| path[level][way]).collect::<Vec<_>>());
            Ok(LoopPoint { zealot_fraction, up: mean(0)?, down: mean(1)? })
        };
        let area_of = |path: &&Path| {
            let gap = |level: usize| path[level][1] - path[level][0];
            let trapezoid =
                |level: usize| (pressures[level] - pressures[level - 1]) * gap(level).midpoint(gap(level - 1));
            (1..pressures.len()).map(trapezoid).sum()
        };
        let points = pressures.iter().enumerate().map(point).collect::<Result<_>>()?;
        let areas: Vec<f64> = paths.iter().map(area_of).collect();
        let area = pooling.mean(&areas)?;
        let normalised_area = area.map(|area| area / pressures[pressures.len() - 1]);
        Ok(Self { group: None, points, area, normalised_area, areas })
    }
}
