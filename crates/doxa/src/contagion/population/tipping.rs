//! Where a population can rest, and how many seeds tip it.

use netsim::{CriticalSeeds, MeanField, Randomness, Stability};
use study_stats::all_hold;

use super::agents::populations;
use super::prelude::*;

const RULES: &str = "The mean field keeps the network's degrees, and lets each neighbour believe independently. It \
    leaves out clustering, chance and any horizon, and its seeds are random. Two stable fixed points mean bistability. \
    Where wordings differ, that must hold in two thirds of them, and the fixed points are those of their mean kernel. \
    The simulated critical fraction is the fewest seeds that ignite half of the runs, found by bisection, which \
    assumes that more seeds never hurt.";

const MIXED: &str = "In the mean field each member keeps its kernel, degree and commitment, but is as likely to be tied \
    to any other. Critical fractions are shares of all members, beyond those who believe by the roster.";

population_settings! {
    /// Finds the mean field's fixed points, and the critical seed fraction in it and in simulation.
    ///
    /// Under repeated trials believers may abandon the belief, since everyone would otherwise adopt in the end. Under
    /// persistent thresholds they never do.
    pub struct Tipping {
        /// The network: a file or a generator.
        graph: GraphSource = small_world(0.1),
        /// The number of steps of each simulated run.
        steps: usize = 20,
        /// Where the simulated seeds are.
        seed_placement: Placement = Placement::Random,
        /// The group of the roster that seeds are drawn from: a value of `group_by`, or columns with their values.
        seed_group: Option<SeedGroup> = None,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// What tips a population toward one claim.
#[derive(Clone, Debug, Serialize)]
pub struct TippingPoint {
    /// The claim.
    #[serde(serialize_with = "by_name")]
    pub claim: Level,
    /// In a large, well-mixed population.
    pub mean_field: Stability,
    /// On the network, within the steps.
    pub simulated: CriticalSeeds,
    /// Where each group of a roster ends with the critical number of seeds, or with the most if none is enough.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<netsim::Ignition>,
}

impl ByClaim<TippingPoint> {
    /// Whether the mean field is bistable for some claim, if that can be told.
    pub fn any_bistable(&self) -> Option<bool> {
        all_hold(self.claims.iter().map(|it| Some(!it.mean_field.bistable?))).map(|none_is| !none_is)
    }
}

impl Experiment for Tipping {
    const KIND: &'static str = "tipping";
    type Plan = (Society, Simulation);
    type Found = ByClaim<TippingPoint>;
    type Overall = ();

    population_subjects!();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        check_cutoff(self.cutoff)?;
        let (graph, retention) = (&self.graph, self.chance == Randomness::RepeatedTrials);
        let society = Society::new(
            self.common(),
            graph,
            self.seed_group.as_ref(),
            retention,
            |all| all.iter().collect(),
            context,
        )?;
        if society.network.graph.edge_count() == 0 {
            return Err(Error::invalid(format!("a mean field needs a network with edges, and {graph} has none")));
        }
        society.check_placement(self.seed_placement)?;
        let simulation = society.simulation(Self::KIND, self.steps)?;
        if let Some(members) = society.members() {
            members.check_room(1, "seed", Self::KIND)?;
            society.check_rows(society.claims.len(), self.replicates)?;
        }
        Ok((society, simulation))
    }

    async fn measure(&self, (society, simulation): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let (network, nodes) = (society.network(), society.nodes());
        let both = |rule: &dyn Rule| {
            let stability =
                Stability::of(rule, self.cutoff, |it| MeanField::of(simulation, &society.network.graph, it))?;
            Ok((stability, simulation.critical_seed_fraction(network, rule, self.seed_placement, self.cutoff)?))
        };
        let mut each = Vec::new();
        for mut population in populations(society, subjects).await? {
            let mut claims = Vec::new();
            for at in 0..population.claims.len() {
                let ((mean_field, simulated), mut blocks) = (population.run(at, both).await?, Vec::new());
                if self.group_by.is_some() {
                    let critical = simulated.fraction.map(|it| Selection::Fraction(it.estimate, self.seed_placement));
                    let most = Selection::Count(simulation.most_seeds(nodes), self.seed_placement);
                    let seeded = simulation.clone().seeds(critical.unwrap_or(most));
                    blocks = population.run(at, |rule| seeded.ignition(network, rule, self.cutoff)).await?.blocks;
                }
                claims.push(TippingPoint { claim: population.claims[at].0.clone(), mean_field, simulated, blocks });
            }
            each.push(population.finish(|basis| ByClaim { claims, basis }));
        }
        Ok(Outcome::each(each))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let seeds = table!("tipping", "The critical seed fraction, which is empty where no number of seeds is enough",
            for who in subjects, for it in &who.claims => {
                "model": who.label, "claim": it.claim.name, "bistable": it.mean_field.bistable,
                "mean_field±": it.mean_field.critical_seed_fraction, "simulated±": it.simulated.fraction,
        });
        let fixed_points = table!("tipping-fixed-points", "The mean field's fixed points",
            for who in subjects, for it in &who.claims, for point in &it.mean_field.fixed_points => {
                "model": who.label, "claim": it.claim.name,
                "share": point.fraction, "exposure": point.exposure, "stable": point.stable,
        });
        let groups = table!("tipping-groups",
            "Each group's final share with the critical number of seeds, or with the most where none is enough",
            for who in subjects, for it in &who.claims, for within in &it.blocks => {
                "model": who.label, "claim": it.claim.name, "group": within.group,
                "ignition±": within.probability, "final±": within.mean_final,
        });
        let groups = Vec::from_iter(Some(groups).filter(|table| !table.rows.is_empty()));
        [vec![seeds, fixed_points], groups, basis_tables(Self::KIND, subjects, |found| &found.basis)].concat()
    }

    fn present(&self, (society, _): &Self::Plan, outcome: &OutcomeOf<Self>) -> Section {
        let Self { steps, seed_placement, cutoff, .. } = self;
        let mut section = society.section("How many believers tip the population?");
        section.method(format!(
            "A run has {seed_placement} seeds, and ignites if a share of {cutoff} or more believes after {steps} \
             steps. {RULES}"
        ));
        if society.members().is_some() {
            section.method(MIXED);
        }
        for (canvas, found) in reported(&mut section, &outcome.subjects, |it| &it.basis) {
            report(&mut section, canvas, found, society.nodes());
        }
        section
    }
}

/// How many stable states the mean field has, as a predicate.
pub(crate) fn describe_states(found: &ByClaim<TippingPoint>) -> String {
    let bistable = found.claims.iter().filter(|it| it.mean_field.bistable == Some(true));
    match found.any_bistable() {
        Some(true) => format!("has two stable states for {}", Level::list(bistable.map(|it| &it.claim))),
        Some(false) => "has one stable state for every claim".into(),
        None => "may have one stable state or two, by wording or within the kernels' intervals".into(),
    }
}

fn report(section: &mut Section, canvas: Canvas<'_>, found: &ByClaim<TippingPoint>, nodes: usize) {
    let (points, claims) = (&found.claims[..], || found.claims.iter().map(|it| &it.claim));
    let needs = |point: &TippingPoint| match point.simulated.fraction.map(|seeds| seeds.estimate * nodes as f64) {
        Some(0.0) => "takes hold with no seeds".into(),
        Some(seeds) => format!("needs {seeds:.0} of {nodes} agents as seeds"),
        None => "never takes hold".to_owned(),
    };
    let headline = match points {
        [first, .., last] => format!("{} {}, and {} {}.", first.claim, needs(first), last.claim, needs(last)),
        _ => format!("The belief {}.", needs(&points[0])),
    };
    section.about(from_to(claims()));
    section.headline(canvas.label, &headline);
    section.finding(canvas.label, headline);
    let seeds =
        |of: fn(&TippingPoint) -> Option<Estimate>| in_order(points).filter_map(move |(x, it)| Some((x, of(it)?)));
    section.figure(
        canvas
            .figure("tipping", "Critical seed fraction", claims_axis(claims()), Axis::share("Share of seeds needed"))
            .caption("A claim has no point where no number of seeds is enough.")
            .points("simulated", seeds(|it| it.simulated.fraction))
            .points("mean field", seeds(|it| it.mean_field.critical_seed_fraction)),
    );

    section.finding(canvas.label, format!("The mean field {}.", describe_states(found)));
    let all = || in_order(points).flat_map(|(x, it)| it.mean_field.fixed_points.iter().map(move |point| (x, point)));
    let resting = |stable| all().filter(move |it| it.1.stable == stable).map(|(x, point)| (x, point.fraction));
    section.figure(
        canvas
            .figure("tipping-fixed-points", "Fixed points", claims_axis(claims()), Axis::share("Share who believe"))
            .caption("In the mean field, a population moves away from an unstable point and toward a stable one.")
            .points("stable", resting(true))
            .points("unstable", resting(false)),
    );

    // Enough to show a single seed.
    let digits = (nodes.ilog10() as usize + 1).max(2);
    let shown = |seeds: Option<Estimate>| match seeds {
        Some(seeds) if seeds.low < seeds.high => format!("{seeds:.digits$}"),
        Some(seeds) => format!("{:.digits$}", seeds.estimate),
        None => "none is enough".into(),
    };
    for TippingPoint { claim, mean_field, simulated, blocks } in points {
        let both = format!("{} (mean field: {})", shown(simulated.fraction), shown(mean_field.critical_seed_fraction));
        section.measure(canvas.label, format!("Critical seed fraction: {claim}"), both);
        for (group, within) in shown_blocks(blocks) {
            section.measure(
                canvas.label,
                format!("Final share in {group} from those seeds: {claim}"),
                within.mean_final,
            );
        }
    }
}
