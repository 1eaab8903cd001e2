//! Whether a consensus outlasts the zealots who made it.

use netsim::{LEAST_AREA, Loop, LoopPoint, Ramp};

use super::outcomes::groups;
use super::prelude::*;
use crate::Figure;
use crate::contagion::conditions::three_of;

const RULES: &str = "Zealots are released last in, first out, and go on as ordinary believers. The area is the signed \
    integral of the path down minus the path up. It shrinks as the dwell grows, so it describes the ramp as well as \
    the agents. In the control, a believer keeps the belief only as readily as anyone adopts it. A loop counts from an \
    area of 0.01. Time alone can open one, so other runs last as long with no zealots. A loop confirms nothing unless \
    a tenth more of the non-zealots believe at the peak than at the end of those. A belief locks in if most \
    hold it after the zealots have left, and a fifth of all agents more than if none had come.";

population_settings! {
    /// Ramps a share of zealots up and back down, with agents who can abandon the belief.
    pub struct Hysteresis {
        /// The network: a file or a generator.
        graph: GraphSource = small_world(0.1),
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
#[derive(Clone, Debug, Serialize)]
pub struct Loops {
    /// The claim.
    #[serde(serialize_with = "by_name")]
    pub claim: Level,
    /// The paths up and down, with their controls.
    pub loops: netsim::Hysteresis,
    /// The believing share after as many steps with no zealots.
    pub no_zealots: Estimate,
}

impl Loops {
    fn groups(&self) -> impl Iterator<Item = (String, &Loop)> {
        let netsim::Hysteresis { everyone, blocks, non_zealots, control, .. } = &self.loops;
        groups(everyone, blocks).chain([("non-zealots".into(), non_zealots), ("control".into(), control)])
    }
}

impl Experiment for Hysteresis {
    const KIND: &'static str = "hysteresis";
    type Plan = (Society, Simulation, Ramp);
    type Found = ByClaim<Loops>;
    type Overall = ();

    population_subjects!();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        let mut society = Society::new(self.common(), &self.graph, None, true, three_of, context)?;
        society.classes.open_undecided();
        let ramp =
            Ramp::new(self.zealot_peak, self.increments)?.placement(society.check_placement(self.zealot_placement)?);
        let simulation = society.simulation(Self::KIND, self.dwell)?;
        let peak = Selection::Fraction(self.zealot_peak, self.zealot_placement).count(society.nodes());
        society.members().map_or(Ok(()), |members| members.check_room(peak, "zealot", "zealot_peak"))?;
        simulation.check_ramp(society.nodes(), ramp)?;
        // Everyone has three loops. Each has an area for every run, and two rows, a figure and JSON for every level.
        society.check_rows(3 * society.claims.len(), self.replicates + 6 * (self.increments + 1))?;
        Ok((society, simulation, ramp))
    }

    async fn measure(&self, (society, simulation, ramp): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let ramped = |rule: &dyn Rule| simulation.hysteresis(society.network(), rule, *ramp);
        let keep = |claim, loops: netsim::Hysteresis| Loops { claim, no_zealots: loops.no_zealots, loops };
        let cautions = |all: &[Loops]| {
            let undriven = all.iter().filter(|it| !it.loops.is_driven() && it.loops.everyone.area.low > LEAST_AREA);
            undriven.map(|it| BeliefCaution::NotDriven { claim: it.claim.clone() }).collect()
        };
        Ok(Outcome::each(by_claim(society, subjects, ramped, keep, cautions).await?))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let areas = table!("hysteresis",
            "Each loop's area, what retention adds to the control's, and the final share who believe with no zealots",
            for who in subjects, for it in &who.claims, for (group, path) in it.groups() => {
                "model": who.label, "claim": it.claim.name, "group": group,
                "area±": path.area, "normalised_area±": path.normalised_area,
                "retention_effect±": (group == "everyone").then_some(it.loops.retention_effect),
                "no_zealots±": (group == "everyone").then_some(it.no_zealots),
        });
        let paths = table!("hysteresis-paths", "The share who believe at each level of pressure",
            for who in subjects, for it in &who.claims, for (group, path) in it.groups(), for point in &path.points,
            for (way, share) in [("up", point.up), ("down", point.down)] => {
                "model": who.label, "claim": it.claim.name, "group": group,
                "zealot_fraction": point.zealot_fraction, "path": way, "share±": share,
        });
        [vec![areas, paths], basis_tables(Self::KIND, subjects, |found| &found.basis)].concat()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let areas = |loops: &netsim::Hysteresis| Repeats::new(loops.everyone.areas.iter().copied(), loops.variants);
        outcome.sampled(|found| found.repeats("area of the loop", |it| (&it.claim, areas(&it.loops))))
    }

    fn present(&self, (society, ..): &Self::Plan, outcome: &OutcomeOf<Self>) -> Section {
        let Self { zealot_peak, zealot_placement, increments, dwell, .. } = self;
        let mut section = society.section("Does a consensus outlast the pressure that made it?");
        section.method(format!(
            "Zealots never abandon the belief. Their share rises to {zealot_peak} in {increments} increments and falls \
             back, with {dwell} steps at each level. Their placement is {zealot_placement}. {RULES}"
        ));
        for (canvas, found) in reported(&mut section, &outcome.subjects, |it| &it.basis) {
            section.headline(canvas.label, headline(&found.claims));
            found.claims.iter().for_each(|it| report(&mut section, canvas, it));
        }
        section
    }
}

fn headline(claims: &[Loops]) -> String {
    let Loops { claim, loops, no_zealots } = &claims[claims.len() - 1];
    let LoopPoint { up, down, .. } = loops.everyone.points[0];
    let verdict = match loops.locks_in() {
        Some(true) => "It locks in",
        _ if loops.needs_no_pressure() => "It needs no pressure",
        Some(false) => "It does not lock in",
        None => "Lock-in is unclear",
    };
    let of_claim = if claims.len() > 1 { format!(" {claim}") } else { String::new() };
    let [before, after, idle] = [up, down, *no_zealots].map(|share| percent(share.estimate));
    format!(
        "{verdict}: {before} believe{of_claim} before zealots come, {after} after they leave, and {idle} without them."
    )
}

fn report(section: &mut Section, canvas: Canvas<'_>, Loops { claim, loops, no_zealots }: &Loops) {
    let netsim::Hysteresis { everyone, control, blocks, retention_effect, .. } = loops;
    let (label, LoopPoint { up: before, down: after, .. }) = (canvas.label, everyone.points[0]);
    section.finding(label, format!(
        "For {claim}, the share who believe is {before} before the pressure, {after} after it, and {no_zealots} after \
         as long without any. The loop's area is {:.3}, and {:.3} when retention equals adoption.",
        everyone.area, control.area
    ));
    if loops.control_locks_in() {
        section.finding(label, format!("{claim} locks in even in that control, so lock-in needs no retention kernel."));
    }
    section.measure(label, format!("Share that the zealots leave behind: {claim}"), loops.lasting_gain);
    section.measure(label, format!("Area that retention adds: {claim}"), format!("{retention_effect:.3}"));

    let up = |path: &Loop| path.points.iter().map(|it| (it.zealot_fraction, it.up)).collect::<Vec<_>>();
    let down = |path: &Loop| path.points.iter().map(|it| (it.zealot_fraction, it.down)).collect::<Vec<_>>();
    let empty = |stem: &str, title: &str| {
        let (stem, title) = (format!("{stem}-{}", claim.name), format!("{title} for {claim}"));
        canvas.figure(&stem, &title, "Share of zealots", Axis::share("Share who believe")).about(quoted([claim]))
    };
    section.figure(
        empty("hysteresis", "Loop")
            .caption("Zealots never abandon the belief. In the control, retention equals adoption.")
            .line("pressure rising", up(everyone))
            .line("pressure falling", down(everyone))
            .dashed("control", up(control))
            .dashed("control", down(control)),
    );
    if !blocks.is_empty() {
        let areas: Vec<_> = shown_blocks(blocks).map(|(block, path)| format!("{:.3} in {block}", path.area)).collect();
        section.finding(label, format!("The area for {claim} is {}.", areas.join(", ")));
        let figure =
            empty("hysteresis-blocks", if blocks[0].group.is_some() { "Loops by group" } else { "Loops by block" })
                .caption("Pressure rises along solid lines, and falls along dashed ones.");
        let add = |figure: Figure, (block, path)| figure.line(&block, up(path)).dashed(block, down(path));
        section.figure(shown_blocks(blocks).fold(figure, add));
    }
}
