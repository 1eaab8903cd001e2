use std::path::PathBuf;
use std::sync::Arc;

use opinion_dynamics::{
    Anchoring, Channel, DynamicsError, Laplacian, Model, Setting, Signed, Susceptibility, balanced_camps,
    perron_vector, spread,
};
use serde::{Deserialize, Serialize};
use social_graph::{Graph, GraphSource};
use study_stats::Repeats;
use study_stats::mean;
use validity_diag::Scale;

use super::settled::{ClassicalRule, GroupMeans, MAX_SHOWN_NODES, NodeValues, Settled};
use super::starts::Starts;
use crate::Sample;
use crate::caution::OpinionCaution;
use crate::roster::Groups;
use crate::{Context, Error, Experiment, Outcome, OutcomeOf, Result, Section, Subject, TidyTable};

/// The most rounds that are drawn one by one.
const MAX_SHOWN_ROUNDS: usize = 200;
/// The most nodes for which the spectrum takes no noticeable time.
const MAX_ANALYSED_NODES: usize = 300;
const DEFAULT_RADIUS: f64 = 20.0;
/// The results, and the mirror image on which signed dynamics are solved, take several times the network's memory.
const MAX_NODES: usize = 10_000_000;
const MAX_EDGES: usize = 30_000_000;

/// Classical opinion dynamics on a network, from a table of starting opinions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Classical {
    /// An edge list or GraphML file, or a generator such as ws:n=30,degree=6,p=0.1
    #[cfg_attr(feature = "cli", arg(long, value_name = "G", required = true))]
    pub graph: Option<GraphSource>,
    /// Read each row source,target,weight as the source influencing the target
    #[cfg_attr(feature = "cli", arg(long))]
    pub directed: bool,
    /// A table of node,opinion and optionally gamma, on any scale
    #[cfg_attr(feature = "cli", arg(long, value_name = "X.csv", required_unless_present = "roster"))]
    #[cfg_attr(feature = "cli", arg(default_value = "", hide_default_value = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = str::parse::<PathBuf>))]
    pub opinions: PathBuf,
    /// In its place, a table of node,start and optionally committed, gamma and attributes
    #[cfg_attr(feature = "cli", arg(long, value_name = "R.csv"))]
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values to give results
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub group_by: Option<String>,
    /// How nodes update
    #[cfg_attr(feature = "cli", arg(long))]
    pub rule: ClassicalRule,
    /// The weight on the neighbours, from 0 to 1, for nodes with none in the table
    #[cfg_attr(feature = "cli", arg(long))]
    pub gamma: Option<f64>,
    /// Stop after this many rounds, instead of finding the limit
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub rounds: Option<usize>,
    /// fj, degroot: the weight on a prior that all share
    #[cfg_attr(feature = "cli", arg(long))]
    pub eta: Option<f64>,
    /// fj, degroot: the opinion that `eta` pulls toward
    #[cfg_attr(feature = "cli", arg(long))]
    pub prior: Option<f64>,
    /// bounded: how far a neighbour may be and still be heard. Default 20
    #[cfg_attr(feature = "cli", arg(long, visible_alias = "epsilon"))]
    pub radius: Option<f64>,
    /// signed: the response to a hostile tie; -1 attracts, 0 is inert, above 0 repels. Default 1
    #[cfg_attr(feature = "cli", arg(long))]
    pub beta: Option<f64>,
    /// signed: move away from a hostile neighbour (repelling, the default), or to its mirror image (altafini)
    #[cfg_attr(feature = "cli", arg(long))]
    pub laplacian: Option<Laplacian>,
    /// signed: the opinion that the Laplacian altafini mirrors about. Default 0
    #[cfg_attr(feature = "cli", arg(long))]
    pub neutral: Option<f64>,
    /// signed: clip opinions to this range after each round
    #[cfg_attr(feature = "cli", arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true))]
    pub clip: Option<Scale>,
}

/// The checked inputs of [`Classical`].
#[derive(Clone, Debug)]
pub struct ClassicalPlan {
    network: Arc<Graph>,
    starts: Vec<f64>,
    gamma: Susceptibility,
    model: Model,
    is_led: bool,
    groups: Option<Groups>,
}

impl Experiment for Classical {
    const KIND: &'static str = "dynamics";
    type Plan = ClassicalPlan;
    type Found = ();
    type Overall = Settled;

    fn needs_model(&self) -> bool {
        false
    }

    fn check(&self, context: &mut Context) -> Result<ClassicalPlan> {
        let source = self.check_keys()?;
        if let GraphSource::Generated(topology) = source {
            check_size(topology.node_count(), topology.expected_edge_count())?;
        }
        let network = context.weighted_network(source, self.directed)?.graph;
        check_size(network.node_count(), network.edge_count())?;
        let Starts { network, starts, gammas, is_led, groups } = match &self.roster {
            Some(roster) => Starts::of_roster(roster, self.group_by.as_deref(), network, context)?,
            None => Starts::of_table(&self.opinions, network, context)?,
        };
        if self.rule == ClassicalRule::Bounded && self.radius.is_none() && spread(&starts) <= DEFAULT_RADIUS {
            return Err(Error::invalid(format!(
                "all opinions start within the default radius of {DEFAULT_RADIUS}, which is meant for a scale of 0 to \
                 100; give --radius for this scale"
            )));
        }
        if self.laplacian == Some(Laplacian::Altafini) && self.neutral.is_none() && starts.iter().all(|&x| x >= 0.0) {
            context.caution(OpinionCaution::MirroredAboutZero);
        }
        let gamma = self.gamma(&network, &gammas)?;
        Ok(ClassicalPlan { model: self.model(gamma.clone())?, network, starts, gamma, is_led, groups })
    }

    async fn measure(&self, plan: &ClassicalPlan, _: &[Subject]) -> Result<OutcomeOf<Self>> {
        let ClassicalPlan { network, starts, gamma, model, is_led, groups } = plan;
        let is_small = starts.len() <= MAX_SHOWN_NODES && self.rounds.is_some_and(|rounds| rounds <= MAX_SHOWN_ROUNDS);
        let mut history = vec![starts.clone()];
        let keep = |round, now: &[f64]| history.extend((is_small && round > 0).then(|| now.to_vec()));
        let values = match self.rounds {
            Some(rounds) => model.follow(network, starts, rounds, keep),
            None => model.limit(network, starts),
        };
        let values = values.map_err(|error| self.with_remedy(error))?;

        let is_linear = self.rule != ClassicalRule::Bounded && self.eta.is_none() && !is_led;
        let is_analysed = is_linear && matches!(gamma, Susceptibility::Shared(_)) && starts.len() <= MAX_ANALYSED_NODES;
        let hostility = (self.rule == ClassicalRule::Signed).then(|| self.signed());
        let setting = Setting { network, channel: Channel::Numbers, anchoring: self.anchoring(), hostility };
        // Without a stated γ there is a limit but no pace.
        let (regime, rate) = self.gamma.filter(|_| is_analysed).map(|gamma| setting.regime(gamma)).transpose()?.unzip();
        let has_shares = is_analysed && self.rule == ClassicalRule::Degroot;
        Ok(Outcome::of(Settled {
            rule: self.rule,
            rounds: self.rounds,
            mean: mean(&values).unwrap_or_default(),
            spread: spread(&values),
            groups: groups.as_ref().map_or(Vec::new(), |groups| GroupMeans::of(groups, starts, &values)),
            finals: NodeValues { network: network.clone(), values },
            initial_mean: mean(starts).unwrap_or_default(),
            initial_spread: spread(starts),
            balanced: hostility.filter(|_| is_analysed).map(|_| balanced_camps(network).is_some()),
            regime,
            rate,
            influence: has_shares.then(|| perron_vector(network).ok()).flatten(),
            history,
        }))
    }

    fn tables(outcome: &OutcomeOf<Self>) -> Vec<TidyTable> {
        outcome.overall.tables()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let sample =
            |measure: &str, value| Sample { subject: None, measure: measure.into(), repeats: Repeats::new([value], 1) };
        vec![sample("final spread", outcome.overall.spread), sample("final mean", outcome.overall.mean)]
    }

    fn present(&self, _: &ClassicalPlan, outcome: &OutcomeOf<Self>) -> Section {
        let (radius, Signed { laplacian, beta, .. }) = (self.radius.unwrap_or(DEFAULT_RADIUS), self.signed());
        let (name, equation) = match self.rule {
            ClassicalRule::Fj => ("Friedkin-Johnsen", "x ← γWx + (1 − γ − η)x⁰ + η·prior".to_owned()),
            ClassicalRule::Degroot => ("DeGroot", "x ← γWx + (1 − γ − η)x + η·prior".to_owned()),
            ClassicalRule::Signed => {
                ("signed", format!("x ← (I − γL)x, with the {laplacian:?} Laplacian and β = {beta}"))
            }
            ClassicalRule::Bounded => (
                "bounded-confidence",
                format!("each moves a share γ toward the mean of itself and its neighbours within {radius}"),
            ),
        };
        let mut section = outcome.overall.present(name);
        section.method(format!(
            "All nodes update at once: {equation}. Each node's incoming weights, any on itself among them, are scaled \
             to sum to one, and a node with none holds still."
        ));
        section
    }
}

fn check_size(nodes: usize, edges: usize) -> Result<()> {
    if nodes <= MAX_NODES && edges <= MAX_EDGES {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the network is too large: the limits for classical dynamics are {MAX_NODES} nodes and {MAX_EDGES} edges"
    )))
}

impl Classical {
    /// Refuses settings that the rule would ignore.
    fn check_keys(&self) -> Result<&GraphSource> {
        let is_signed = self.beta.is_some() || self.laplacian.is_some() || self.clip.is_some();
        let problem = if self.opinions.as_os_str().is_empty() == self.roster.is_none() {
            "name either a table of node,opinion in `opinions`, or a `roster`"
        } else if self.group_by.is_some() && self.roster.is_none() {
            "`group_by` names a column of a roster; give a `roster`, or leave it out"
        } else if self.eta.is_some() != self.prior.is_some() {
            "`eta` and `prior` go together; give both or neither"
        } else if self.eta.is_some() && !matches!(self.rule, ClassicalRule::Fj | ClassicalRule::Degroot) {
            "`eta` and `prior` belong to the rules fj and degroot; leave them out"
        } else if self.radius.is_some() && self.rule != ClassicalRule::Bounded {
            "`radius` belongs to the rule bounded; leave it out"
        } else if is_signed && self.rule != ClassicalRule::Signed {
            "`beta`, `laplacian` and `clip` belong to the rule signed; leave them out"
        } else if self.neutral.is_some() && self.laplacian != Some(Laplacian::Altafini) {
            "`neutral` belongs to the Laplacian altafini; leave it out"
        } else {
            return self.graph.as_ref().ok_or_else(|| Error::invalid("name a network file or generator in `graph`"));
        };
        Err(Error::invalid(problem))
    }

    fn gamma(&self, network: &Graph, listed: &[Option<f64>]) -> Result<Susceptibility> {
        if listed.iter().any(Option::is_some) {
            let of = |(node, gamma): (usize, &Option<f64>)| {
                let fix = "fill it in, or give --gamma for such nodes";
                let missing = || Error::invalid(format!("node {:?} has no gamma; {fix}", network.label(node)));
                gamma.or(self.gamma).ok_or_else(missing)
            };
            return Ok(Susceptibility::Each(listed.iter().enumerate().map(of).collect::<Result<_>>()?));
        }
        let default = match self.rule {
            ClassicalRule::Bounded => Some(1.0),
            // Without a prior, every γ that is small enough to have a limit has the same one.
            ClassicalRule::Degroot if self.rounds.is_none() && self.eta.is_none() => Some(0.5),
            ClassicalRule::Signed if self.rounds.is_none() && self.clip.is_none() => {
                Some(0.5 / self.signed().beta.abs().max(1.0))
            }
            _ => None,
        };
        let missing =
            "the result depends on γ, the weight on the neighbours; give --gamma, or a gamma column with the opinions";
        self.gamma.or(default).map(Susceptibility::Shared).ok_or_else(|| Error::invalid(missing))
    }

    fn anchoring(&self) -> Anchoring {
        if self.rule == ClassicalRule::Fj { Anchoring::Initial } else { Anchoring::Current }
    }

    fn signed(&self) -> Signed {
        let default = Signed::default();
        Signed {
            laplacian: self.laplacian.unwrap_or(default.laplacian),
            beta: self.beta.unwrap_or(default.beta),
            neutral: self.neutral.unwrap_or(default.neutral),
            clip: self.clip.map(|scale| (scale.low(), scale.high())),
        }
    }

    fn model(&self, gamma: Susceptibility) -> Result<Model, DynamicsError> {
        match self.rule {
            ClassicalRule::Fj | ClassicalRule::Degroot => {
                Model::averaging(gamma, self.anchoring(), self.eta.unwrap_or_default(), self.prior.unwrap_or_default())
            }
            ClassicalRule::Signed => Model::signed(gamma, self.signed()),
            ClassicalRule::Bounded => Model::bounded(gamma, self.radius.unwrap_or(DEFAULT_RADIUS)),
        }
    }

    fn with_remedy(&self, error: DynamicsError) -> Error {
        let remedy = match error {
            DynamicsError::Oscillates { .. } => "lower gamma, or stop after some --rounds",
            DynamicsError::Unbounded if self.laplacian == Some(Laplacian::Altafini) => "lower gamma or beta",
            DynamicsError::Unbounded => {
                "stop after a few --rounds, keep opinions on a scale with --clip 0,100, or use --laplacian altafini"
            }
            DynamicsError::TooSlow { .. } => "stop after some --rounds",
            DynamicsError::NegativeWeight => "use --rule signed",
            _ => return error.into(),
        };
        Error::invalid(format!("{error}; {remedy}"))
    }
}
