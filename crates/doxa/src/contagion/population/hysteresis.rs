//! Whether a consensus outlasts the zealots who made it: panels 2d to 2f.

use belief_kernel::Level;
use netsim::{DEFAULT_CUTOFF, Loop, LoopPoint, MAX_STEPS, Placement, Ramp, Rule};
use serde_json::json;
use social_graph::GraphSource;
use study_stats::Estimate;

use super::agents::{Population, kernels_table, populations};
use super::outcomes::{SHOWN_BLOCKS, groups, mention, percent};
use super::settings::{paper_network, population_settings};
use super::society::Society;
use crate::contagion::conditions::three_of;
use crate::contagion::curves::{is_above, is_at_most, share_axis};
use crate::section::all_hold;
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The smallest area that counts as a loop.
const LEAST_AREA: f64 = 0.01;
/// The believing share from which there is a consensus.
const CONSENSUS: f64 = 0.9;
/// The zealots matter if they win over this share of the others, beyond those who would believe anyway.
const WON_OVER: f64 = 0.1;
const PUBLISHED_AREAS: [(&str, &str); 3] = [("plausible", "0.067"), ("borderline", "0.096"), ("implausible", "0.252")];

const RULES: &str = "Zealots are released last in, first out, and go on as ordinary believers. The area is the signed \
    integral of the path down minus the path up. It shrinks as the dwell grows, so it describes the ramp as well as \
    the agents. In the control, a believer keeps the belief only as readily as anyone adopts it. A loop counts from an \
    area of 0.01. Time alone can open one, so other runs last as long with no zealots. A loop confirms nothing unless \
    a tenth more of the non-zealots believe at the peak than at the end of those. A belief locks in if at most half \
    hold it both before the pressure and without any, and over 90% after it.";

population_settings! {
    /// Ramps a share of zealots up and back down, with agents who can abandon the belief.
    pub struct Hysteresis {
        /// The network: a file or a generator.
        graph: GraphSource = paper_network(0.1),
        /// The highest share of zealots.
        zealot_peak: f64 = 0.5,
        /// Where the zealots are.
        zealot_placement: Placement = Placement::Random,
        /// The number of equal rises from no zealots to the peak.
        increments: usize = 15,
        /// The steps spent at each level.
        dwell: usize = 10,
    }
}

/// One claim under the ramp.
struct Trace<'a> {
    claim: &'a Level,
    found: netsim::Hysteresis,
    /// The believing share after as many steps with no zealots.
    idle: Estimate,
}

/// Each claim's loop. There is at least one.
type Loops<'a> = [Trace<'a>];

impl Experiment for Hysteresis {
    const KIND: &'static str = "hysteresis";

    fn needs_model(&self) -> bool {
        self.kernel_files.is_empty()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does a consensus outlast the pressure that made it?");
        let society = Society::new(self.into(), &self.graph, three_of, context, &mut section)?;
        let Self { zealot_peak, zealot_placement, increments, dwell, .. } = *self;
        let ramp = Ramp::new(zealot_peak, increments)?.placement(society.check_placement(zealot_placement)?);
        let simulation = society.simulation(Self::KIND, dwell)?;
        section.method(format!(
            "Zealots never abandon the belief. Their share rises to {zealot_peak} in {increments} increments and falls \
             back, with {dwell} steps at each level. Their placement is {zealot_placement}. {RULES}"
        ));

        let ((mut paths, mut areas), mut kernels) = (tables(), kernels_table(Self::KIND));
        for mut population in populations(&society, true, context, &mut section).await? {
            let ramped = population.run_each(|rule| simulation.hysteresis(society.network(), rule, ramp)).await?;
            let steps = dwell.saturating_mul(2 * ramped[0].1.everyone.points.len() - 1).min(MAX_STEPS);
            let waiting = society.simulation(Self::KIND, steps)?.retention(true);
            let wait = |rule: &dyn Rule| Ok(waiting.ignition(society.network(), rule, DEFAULT_CUTOFF)?.mean_final);
            let both = ramped.into_iter().zip(population.run_each(wait).await?);
            let loops: Vec<_> = both.map(|((claim, found), (_, idle))| Trace { claim, found, idle }).collect();
            let label = population.label;
            for (at, trace @ Trace { claim, found, idle }) in loops.iter().enumerate() {
                report(&mut section, label, trace);
                let panel = ['d', 'e', 'f'].get(at).copied().filter(|_| loops.len() == PUBLISHED_AREAS.len());
                figures(&mut section, &population, panel, claim, found);
                let others = [("non-zealots".into(), &found.non_zealots), ("control".into(), &found.control)];
                for (group, path) in groups(&found.everyone, &found.blocks).chain(others) {
                    let [gain, idle] = [found.retention_effect, *idle].map(|it| (group == "everyone").then_some(it));
                    areas.push(row![label, claim.name, group, path.area, path.normalised_area, gain, idle]);
                    for point in &path.points {
                        paths.push(row![label, claim.name, group, point.zealot_fraction, "up", point.up]);
                        paths.push(row![label, claim.name, group, point.zealot_fraction, "down", point.down]);
                    }
                }
            }
            if society.is_small_world() {
                compare(&mut section, label, &loops);
            }
            let claims =
                loops.iter().map(|it| json!({"claim": it.claim.name, "loops": it.found, "no_zealots": it.idle}));
            section.json(label, json!({"claims": claims.collect::<Vec<_>>()}))?;
            population.conclude(&mut section, headline(&loops), &mut kernels);
        }
        section.tables.extend([areas, paths, kernels]);
        Ok(section)
    }
}

fn tables() -> (TidyTable, TidyTable) {
    let keys = ["model", "claim", "group"].into_iter();
    let paths = ["zealot_fraction", "path", "share", "share_low", "share_high"];
    let areas = ["area", "normalised_area", "retention_effect", "no_zealots"].into_iter();
    let areas = areas.flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
    (
        TidyTable::new(
            "hysteresis-paths",
            "The share who believe at each level of pressure",
            keys.clone().chain(paths),
        ),
        TidyTable::new(
            "hysteresis",
            "Each loop's area, what retention adds to the control's, and the final share who believe with no zealots",
            keys.map(String::from).chain(areas),
        ),
    )
}

/// The believing share with no zealots, before the pressure and after it.
fn unpressed(path: &Loop) -> (Estimate, Estimate) {
    (path.points[0].up, path.points[0].down)
}

impl Trace<'_> {
    /// Slow adoption, or released zealots who go on believing, open a loop even among agents who ignore their peers.
    fn is_driven(&self) -> bool {
        self.found.non_zealots.points.last().is_some_and(|peak| peak.up.low > self.idle.high + WON_OVER)
    }

    /// A verdict on this loop, which confirms nothing unless the zealots drove it.
    fn judge(&self, verdict: Option<bool>) -> Option<bool> {
        verdict.filter(|&holds| !holds || self.is_driven())
    }
}

fn locks_in(path: &Loop, idle: Estimate) -> Option<bool> {
    let (before, after) = unpressed(path);
    let needs_pressure = all_hold([before, idle].map(|share| is_at_most(share, 0.5)));
    // A ramp too weak to make a consensus says nothing about whether one would last.
    let lasts = is_above(after, CONSENSUS).filter(|_| path.points.iter().any(|point| point.up.high > CONSENSUS));
    all_hold([needs_pressure, lasts])
}

fn headline(loops: &Loops<'_>) -> String {
    let Trace { claim, found, idle } = &loops[loops.len() - 1];
    let (before, after) = unpressed(&found.everyone);
    let verdict = match locks_in(&found.everyone, *idle) {
        Some(true) => "It locks in",
        _ if before.low.max(idle.low) > 0.5 => "It needs no pressure",
        Some(false) => "It does not lock in",
        None => "Lock-in is unclear",
    };
    let of_claim = if loops.len() > 1 { format!(" {}", mention(claim)) } else { String::new() };
    format!(
        "{verdict}: {} believe{of_claim} before the zealots come, {} after they leave, and {} if none come.",
        percent(before),
        percent(after),
        percent(*idle)
    )
}

fn report(section: &mut Section, label: &str, trace: &Trace<'_>) {
    let Trace { claim, found, idle } = trace;
    let ((before, after), name) = (unpressed(&found.everyone), mention(claim));
    section.finding(
        label,
        format!(
            "For {name}, the share who believe is {before} before the pressure, {after} after it, and {idle} after \
             as long without any. The loop's area is {:.3}, and {:.3} when retention equals adoption.",
            found.everyone.area, found.control.area
        ),
    );
    section.measure(label, format!("Area that retention adds: {name}"), format!("{:.3}", found.retention_effect));
    if locks_in(&found.control, *idle) == Some(true) {
        section.finding(label, format!("{name} locks in even in that control, so lock-in needs no retention kernel."));
    }
    for (block, path) in groups(&found.everyone, &found.blocks).skip(1).take(SHOWN_BLOCKS) {
        section.measure(label, format!("Loop area: {name}, {block}"), format!("{:.3}", path.area));
    }
    if !trace.is_driven() && found.everyone.area.low > LEAST_AREA {
        let text = "who would not believe anyway, so its loop may only be the passage of time";
        section.caution(label, format!("The zealots win few others over to {name} {text}."));
    }
}

fn compare(section: &mut Section, label: &str, loops: &Loops<'_>) {
    let ends = |Trace { claim, found, idle }: &Trace<'_>| {
        let (before, after) = unpressed(&found.everyone);
        let [before, after, idle] = [before, after, *idle].map(|share| share.estimate);
        format!("{}: {before:.2} before, {after:.2} after, {idle:.2} with no zealots", mention(claim))
    };
    section.compare(
        label,
        "A consensus needs pressure to form, and stays when it is removed",
        "locked at full adoption (Fig. 2d-f)",
        loops.iter().map(ends).collect::<Vec<_>>().join("; "),
        all_hold(loops.iter().map(|it| locks_in(&it.found.everyone, it.idle))),
    );
    let areas: Vec<Estimate> = loops.iter().map(|it| it.found.everyone.area).collect();
    let [first, middle, last] = areas[..] else { return };
    for (trace, (kind, published)) in loops.iter().zip(PUBLISHED_AREAS) {
        let (claim, area) = (format!("There is a loop for the {kind} claim"), trace.found.everyone.area);
        let holds = trace.judge(is_above(area, LEAST_AREA));
        section.compare(label, claim, format!("area {published}"), format!("{area:.3}"), holds);
    }
    let wider = |a: Estimate, b: Estimate| {
        is_above(Estimate::new(b.estimate - a.estimate, b.low - a.high, b.high - a.low), 0.0)
    };
    section.compare(
        label,
        "The loop widens with implausibility",
        PUBLISHED_AREAS.map(|(_, area)| area).join(", "),
        format!("{:.3}, {:.3}, {:.3}", first.estimate, middle.estimate, last.estimate),
        loops[2].judge(all_hold([wider(first, middle), wider(middle, last), is_above(last, LEAST_AREA)])),
    );
    let found = &loops[2].found;
    section.compare(
        label,
        "The retention kernel widens the implausible claim's loop",
        "yes, with no control",
        format!("area {:.3}, and {:.3} in the control", last, found.control.area),
        loops[2].judge(is_above(found.retention_effect, LEAST_AREA)),
    );
}

fn figures(
    section: &mut Section,
    population: &Population<'_>,
    panel: Option<char>,
    claim: &Level,
    found: &netsim::Hysteresis,
) {
    let along = |path: &Loop, way: fn(&LoopPoint) -> Estimate| -> Vec<(f64, Estimate)> {
        path.points.iter().map(|point| (point.zealot_fraction, way(point))).collect()
    };
    let (up, down) = (|path| along(path, |point| point.up), |path| along(path, |point| point.down));
    let empty = |panel, stem: &str, title: &str| {
        let (stem, title) = (format!("{stem}-{}", claim.name), format!("{title} for {}", mention(claim)));
        population.figure(panel, &stem, &title, Axis::new("Share of zealots"), share_axis("Share who believe"))
    };
    section.figure(
        empty(panel, "hysteresis", "Loop")
            .caption(format!("The area is {:.3}. In the control, retention equals adoption.", found.everyone.area))
            .line("pressure rising", up(&found.everyone))
            .line("pressure falling", down(&found.everyone))
            .dashed("control", up(&found.control))
            .dashed("control", down(&found.control)),
    );
    if !found.blocks.is_empty() {
        let figure = empty(None, "hysteresis-blocks", "Loops by block")
            .caption("Pressure rises along solid lines, and falls along dashed ones.");
        let blocks = groups(&found.everyone, &found.blocks).skip(1).take(SHOWN_BLOCKS);
        section
            .figure(blocks.fold(figure, |figure: Figure, (block, path)| {
                figure.line(&block, up(path)).dashed(&block, down(path))
            }));
    }
}
