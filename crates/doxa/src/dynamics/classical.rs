//! `doxa dynamics`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use opinion_dynamics::{
    Anchoring, Channel, DynamicsError, Laplacian, Model, Opinions, Setting, Signed, Susceptibility, balanced_camps,
    perron_vector, spread,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;
use social_graph::{Direction, Graph, GraphSource};
use study_stats::mean;
use validity_diag::Scale;

use super::{decimals, thinned};
use crate::{Context, Error, Experiment, Figure, Result, Section, TidyTable, row};

/// The most nodes whose opinions are printed, and drawn round by round.
const MAX_SHOWN_NODES: usize = 40;
/// The most rounds that are drawn one by one.
const MAX_SHOWN_ROUNDS: usize = 200;
/// The most nodes for which the spectrum takes no noticeable time.
const MAX_ANALYSED_NODES: usize = 300;
const DEFAULT_RADIUS: f64 = 20.0;

/// A classical rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ClassicalRule {
    /// Friedkin-Johnsen: average with the neighbours, anchored to the initial opinion
    #[default]
    Fj,
    /// DeGroot: average with the neighbours, anchored to the current opinion
    Degroot,
    /// As DeGroot, but negative ties and ties between blocks are hostile
    Signed,
    /// Bounded confidence: average only with the neighbours within a radius
    Bounded,
}

/// Classical opinion dynamics on a network, from a table of starting opinions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Classical {
    /// The network: a file or a generator.
    pub graph: Option<GraphSource>,
    /// Whether each row of the network's file runs one way.
    pub directed: bool,
    /// The table of `node,opinion` and optionally `gamma`.
    pub opinions: PathBuf,
    /// The rule.
    pub rule: ClassicalRule,
    /// The γ of every node that has none in the table.
    pub gamma: Option<f64>,
    /// The rounds to run. Without it, the limit is found.
    pub rounds: Option<usize>,
    /// The weight on the prior, under `fj` and `degroot`.
    pub eta: Option<f64>,
    /// The opinion that `eta` pulls toward.
    pub prior: Option<f64>,
    /// How far a neighbour may be and still be heard, under `bounded`. Default 20.
    pub radius: Option<f64>,
    /// The response to a hostile tie, under `signed`. Default 1.
    pub beta: Option<f64>,
    /// The Laplacian, under `signed`. Default `repelling`.
    pub laplacian: Option<Laplacian>,
    /// The opinion that Altafini's Laplacian mirrors about. Default 0.
    pub neutral: Option<f64>,
    /// The range that opinions are clipped to after each round, under `signed`.
    pub clip: Option<Scale>,
}

impl Experiment for Classical {
    const KIND: &'static str = "dynamics";

    fn needs_model(&self) -> bool {
        false
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let source = self.check()?;
        let mut section = Section::new("Where do opinions end up?");
        let direction = if self.directed { Direction::Directed } else { Direction::Undirected };
        let network = crate::network::load(context, source, direction, &mut section)?;
        let table = study_tables::Table::read(context.input(&self.opinions))?;
        let Opinions { opinions: starts, gammas } = Opinions::read(&table, &network)?;
        let gamma = self.gamma(&network, &gammas)?;
        let model = self.model(gamma.clone())?;

        let is_small = starts.len() <= MAX_SHOWN_NODES && self.rounds.is_some_and(|rounds| rounds <= MAX_SHOWN_ROUNDS);
        let mut history = Vec::new();
        let finals = match self.rounds {
            Some(rounds) => {
                model.follow(&network, &starts, rounds, |_, now| history.extend(is_small.then(|| now.to_vec())))
            }
            None => model.limit(&network, &starts),
        };
        let finals = finals.map_err(|error| self.with_remedy(error))?;

        self.describe(&mut section, &starts, &finals)?;
        if let (Susceptibility::Shared(gamma), true) = (gamma, starts.len() <= MAX_ANALYSED_NODES) {
            self.analyse(&mut section, &network, gamma)?;
        }
        let mut table =
            TidyTable::new("opinions", "Each node's starting and final opinion", ["node", "initial", "final"]);
        for (node, (start, last)) in starts.iter().zip(&finals).enumerate() {
            table.push(row![*network.label(node), start, last]);
        }
        section.json(None, BTreeMap::from([("final", ByNode(&network, &finals))]))?;
        section.table(if starts.len() <= MAX_SHOWN_NODES { table.shown() } else { table });
        section.figure(figure(&starts, &finals, &history));
        Ok(section)
    }
}

impl Classical {
    /// Refuses settings that the rule would ignore.
    fn check(&self) -> Result<&GraphSource> {
        let (averages, signed) =
            (matches!(self.rule, ClassicalRule::Fj | ClassicalRule::Degroot), self.rule == ClassicalRule::Signed);
        let mistakes = [
            (self.opinions.as_os_str().is_empty(), "name a table of node,opinion in `opinions`"),
            (self.eta.is_some() != self.prior.is_some(), "`eta` and `prior` go together; give both or neither"),
            (self.eta.is_some() && !averages, "`eta` and `prior` belong to the rules fj and degroot; leave them out"),
            (
                self.radius.is_some() && self.rule != ClassicalRule::Bounded,
                "`radius` belongs to the rule bounded; leave it out",
            ),
            (
                (self.beta.is_some() || self.laplacian.is_some() || self.clip.is_some()) && !signed,
                "`beta`, `laplacian` and `clip` belong to the rule signed; leave them out",
            ),
            (
                self.neutral.is_some() && self.laplacian != Some(Laplacian::Altafini),
                "`neutral` belongs to the Laplacian altafini; leave it out",
            ),
        ];
        if let Some((_, mistake)) = mistakes.into_iter().find(|(made, _)| *made) {
            return Err(Error::invalid(mistake));
        }
        self.graph.as_ref().ok_or_else(|| Error::invalid("name a network file or generator in `graph`"))
    }

    fn gamma(&self, network: &Graph, listed: &[Option<f64>]) -> Result<Susceptibility> {
        if listed.iter().any(Option::is_some) {
            let of = |(node, gamma): (usize, &Option<f64>)| {
                gamma.or(self.gamma).ok_or_else(|| {
                    Error::invalid(format!(
                        "node {:?} has no gamma; fill it in, or give --gamma for such nodes",
                        network.label(node)
                    ))
                })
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

    fn describe(&self, section: &mut Section, starts: &[f64], finals: &[f64]) -> Result<()> {
        let radius = self.radius.unwrap_or(DEFAULT_RADIUS);
        let (name, equation) = match self.rule {
            ClassicalRule::Fj => ("Friedkin-Johnsen", "x ← γWx + (1 − γ − η)x⁰ + η·prior".to_owned()),
            ClassicalRule::Degroot => ("DeGroot", "x ← γWx + (1 − γ − η)x + η·prior".to_owned()),
            ClassicalRule::Signed => (
                "signed",
                format!(
                    "x ← (I − γL)x, with the {:?} Laplacian and β = {}",
                    self.signed().laplacian,
                    self.signed().beta
                ),
            ),
            ClassicalRule::Bounded => (
                "bounded-confidence",
                format!("each moves a share γ toward the mean of itself and its neighbours within {radius}"),
            ),
        };
        let when = self.rounds.map_or("In the limit".to_owned(), |rounds| format!("After round {rounds}"));
        let [before, after] = [starts, finals].map(|opinions| (mean(opinions).unwrap_or_default(), spread(opinions)));
        let digits = decimals(before.1);
        section.finding(None, format!(
            "{when} of {name} dynamics, the mean opinion has gone from {:.digits$} to {:.digits$}, and the spread from \
             lowest to highest from {:.digits$} to {:.digits$}.",
            before.0, after.0, before.1, after.1
        ));
        if starts.len() > MAX_SHOWN_NODES {
            section.finding(None, "Each node's opinion is in the JSON (--json) and in the result folder (--out).");
        }
        if self.rule == ClassicalRule::Bounded && self.radius.is_none() && before.1 <= radius {
            section.caution(None, "All opinions start within the default radius of 20, so no neighbour is ever ignored. Give --radius for this scale.");
        }
        if self.laplacian == Some(Laplacian::Altafini)
            && self.neutral.is_none()
            && starts.iter().all(|&start| start >= 0.0)
        {
            section.caution(None, "Hostile opinions are mirrored about 0, but none starts below it. For a scale of 0 to 100, give --neutral 50.");
        }
        section.method(format!(
            "All nodes update at once: {equation}. Each node's incoming weights are scaled to sum to one, and a node \
             with none holds still."
        ));
        section.json(None, json!({ "rule": self.rule, "rounds": self.rounds, "mean": after.0, "spread": after.1 }))
    }

    /// What the network's spectrum says about a linear rule without a prior.
    fn analyse(&self, section: &mut Section, network: &Graph, gamma: f64) -> Result<()> {
        if self.rule == ClassicalRule::Bounded || self.eta.is_some() {
            return Ok(());
        }
        let hostility = (self.rule == ClassicalRule::Signed).then(|| self.signed());
        if hostility.is_some() {
            let balanced = balanced_camps(network).is_some();
            section.measure(None, "Structurally balanced", if balanced { "yes" } else { "no" });
            section.json(None, json!({ "balanced": balanced }))?;
        }
        // Without a stated γ there is a limit but no pace.
        if self.gamma.is_some() {
            let setting = Setting { network, channel: Channel::Numbers, anchoring: self.anchoring(), hostility };
            let (regime, rate) = setting.regime(gamma)?;
            section.measure(None, "Regime", regime);
            let which = if rate > 1.0 { "fastest-growing" } else { "slowest" };
            section.measure(None, format!("Factor on the {which} difference, each round"), format!("{rate:.4}"));
            section.json(None, json!({ "regime": regime, "rate": rate }))?;
        }
        if self.rule == ClassicalRule::Degroot
            && let Ok(weights) = perron_vector(network)
        {
            let mut table = TidyTable::new("influence", "Each node's share in the consensus", ["node", "weight"]);
            weights.iter().enumerate().for_each(|(node, weight)| table.push(row![*network.label(node), weight]));
            section.table(table);
        }
        Ok(())
    }
}

/// One value for each node, written as a map from the nodes' names.
struct ByNode<'a>(&'a Graph, &'a [f64]);

impl Serialize for ByNode<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().enumerate().map(|(node, value)| (self.0.label(node), value)))
    }
}

fn figure(starts: &[f64], finals: &[f64], history: &[Vec<f64>]) -> Figure {
    if history.len() < 2 {
        return Figure::new("opinions", "Starting and final opinions", "Starting opinion", "Final opinion")
            .caption("Each point is a node, of up to 1,000. The flatter they lie, the nearer the end is to consensus.")
            .diagonal("Unchanged")
            .points("Nodes", thinned(starts.iter().copied().zip(finals.iter().copied())));
    }
    let path = |node: usize| history.iter().enumerate().map(move |(round, opinions)| (round as f64, opinions[node]));
    let figure = Figure::new("opinions", "Opinions round by round", "Round", "Opinion").caption("Each line is a node.");
    (0..starts.len()).fold(figure, |figure, node| figure.trace("Nodes", path(node)))
}
