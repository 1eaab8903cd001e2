//! How one agent responds to its peers, over every wording and both orders of the answers.

use belief_kernel::{Caveat, Condition, Curve, Kernel, MeasuredKernel, Order, Prompts};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::conditions::{DEFAULT_PERSONA, condition, default_claim};
use super::curves::{file_name, is_answering, not_answering, peers_axis, points, share_axis, warnings};
use super::subjects::{PlantedKernel, probes};
use crate::{Context, Experiment, Figure, Result, Section, TidyTable, row};

/// Measures the adoption and retention kernels for one claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kernels {
    /// The statement that the agent judges.
    pub claim: String,
    /// Who the agent is: a text, or the name of a built-in persona.
    pub persona: String,
    /// Who the peers are: a text, the name of a built-in source, or nothing.
    pub source: String,
    /// A belief that the agent already holds, or nothing.
    pub prior: String,
    /// The wordings, answer words and peer count.
    pub prompts: Prompts,
    /// The agent of a planted run.
    pub planted_kernel: PlantedKernel,
}

impl Default for Kernels {
    fn default() -> Self {
        Self {
            claim: default_claim(),
            persona: DEFAULT_PERSONA.into(),
            source: String::new(),
            prior: String::new(),
            prompts: Prompts::default(),
            planted_kernel: PlantedKernel::default(),
        }
    }
}

impl Experiment for Kernels {
    const KIND: &'static str = "kernel";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("How does one agent respond to its peers?");
        let condition = condition(&self.claim, &self.persona, &self.source, &self.prior);
        section.method(describe(&condition));
        let planted = self.planted_kernel.agent(&[])?;
        let probes = probes(context, &planted, &self.prompts, &mut section)?;

        let mut measured = Vec::new();
        for (label, probe) in &probes {
            let (adopt, retain) = probe.measure_both(&condition).await?;
            report(&mut section, label, &adopt, &retain)?;
            if let Ok(curve) = adopt.curve() {
                let kernel = Kernel::new(curve, retain.curve().ok())?.with_record(probe.record(&condition));
                let name = file_name("kernel", label, probes.len());
                section.file(format!("{name}.csv"), kernel.to_csv());
                section.file(format!("{name}.json"), kernel.to_json());
            }
            measured.push((*label, [adopt, retain]));
        }
        section.figure(kernels_figure(&measured, self.prompts.peers));
        for (label, [adopt, _]) in measured.iter().filter(|_| !context.is_planted()) {
            section.figure(wordings_figure(label, adopt, &self.prompts, measured.len()));
        }
        section.table(readings_table(&measured));
        Ok(section)
    }
}

/// A condition, for the methods.
pub(super) fn describe(condition: &Condition) -> String {
    let Condition { claim, persona, source, prior } = condition;
    let parts = [("The claim", claim), ("The persona", persona), ("The peers", source), ("The prior belief", prior)];
    let given = parts.into_iter().filter(|(_, text)| !text.is_empty());
    given.map(|(part, text)| format!("{part}: “{text}”")).collect::<Vec<_>>().join(" ")
}

fn report(section: &mut Section, label: &str, adopt: &MeasuredKernel, retain: &MeasuredKernel) -> Result<()> {
    let (adoption, retention) = (adopt.curve().ok(), retain.curve().ok());
    let (adopt_caveats, retain_caveats) = (adopt.caveats(), retain.caveats());
    if let Some(curve) = &adoption {
        let threshold = curve.threshold();
        let claim = &adopt.condition().claim;
        let needs = match threshold.paper() {
            it if it.high == 0.0 => "It needs no peer to reach even odds.".into(),
            it if it.low > curve.peers() as f64 => "No number of peers brings it to even odds.".into(),
            _ => format!("Its threshold is {threshold}."),
        };
        section.finding(label, format!("It adopts “{claim}” {}. {needs}", ends(curve)));
        section.measure(label, "Adoption threshold", threshold);
        section.measure(label, "Effect of peers (range over counts)", format!("{:.2}", curve.peer_effect()));
    }
    if let Some(curve) = &retention {
        section.finding(label, format!("Once it believes, it keeps the belief {}.", ends(curve)));
    }
    for (name, value) in [
        ("Effect of wording", adopt.wording_effect()),
        ("Effect of answer order", adopt.order_effect()),
        ("Probability on the two answers", adopt.mean_answer_mass()),
    ] {
        if let Some(value) = value {
            section.measure(label, name, format!("{value:.2}"));
        }
    }
    for caveat in &adopt_caveats {
        section.caution(label, caveat.to_string());
    }
    for caveat in warnings(retain) {
        section.caution(label, format!("On keeping the belief: {caveat}"));
    }
    match adoption.as_ref().filter(|_| is_answering([adopt])) {
        Some(curve) => section.headline(label, headline(curve, &adopt_caveats)),
        None => not_answering(section, label),
    }

    let probabilities = |curve: &Option<Curve>| match curve {
        Some(curve) => json!(curve.estimates()),
        None => json!(vec![(); adopt.answer_mass().len()]),
    };
    section.json(
        label,
        json!({
            "p_adopt": probabilities(&adoption),
            "p_retain": probabilities(&retention),
            "answer_mass": adopt.answer_mass(),
            "threshold": adoption.as_ref().map(Curve::threshold),
            "retain_answer_mass": retain.answer_mass(),
            "retain_threshold": retention.as_ref().map(Curve::threshold),
            "peer_effect": adoption.as_ref().map(Curve::peer_effect),
            "wording_effect": adopt.wording_effect(),
            "order_effect": adopt.order_effect(),
            "caveats": {"adopt": adopt_caveats, "retain": retain_caveats},
            "intervals": {"adopt": adoption, "retain": retention},
        }),
    )
}

fn headline(curve: &Curve, caveats: &[Caveat]) -> String {
    let verdict = caveats.iter().find_map(|caveat| match caveat {
        Caveat::Flat { .. } => Some("Peers barely matter"),
        Caveat::Unresolved => Some("It is unclear whether peers matter"),
        Caveat::Falling { .. } => Some("Peers put it off"),
        Caveat::WordingOutweighsPeers { .. } => Some("Wording matters more than peers"),
        Caveat::OrderOutweighsPeers { .. } => Some("The order of the answers matters more than peers"),
        _ => None,
    });
    let [alone, unanimous] = [0, curve.peers()].map(|k| curve.chances()[k].estimate());
    let verdict = verdict.unwrap_or("Peers matter");
    format!("{verdict}: its chance of belief is {alone:.2} alone, and {unanimous:.2} when all its peers believe.")
}

/// A curve's two ends, as part of a sentence.
fn ends(curve: &Curve) -> String {
    let [alone, unanimous] = [0, curve.peers()].map(|k| match curve.chances()[k].interval() {
        chance if chance.low < chance.high => chance.to_string(),
        chance => format!("{:.2}", chance.estimate),
    });
    format!("with probability {alone} when no peer believes it, and {unanimous} when all {} do", curve.peers())
}

fn kernels_figure(measured: &[(&str, [MeasuredKernel; 2])], peers: usize) -> Figure {
    let mut figure =
        Figure::new("kernel", "Adopting and keeping the belief", peers_axis(peers), share_axis("Probability"))
            .caption("The mean over wordings and answer orders. The threshold is where a line rises through one half.")
            .horizontal("", 0.5);
    for (label, [adopt, retain]) in measured {
        let series = |verb: &str| if measured.len() == 1 { verb.to_owned() } else { format!("{label} {verb}") };
        if let Ok(curve) = adopt.curve() {
            figure = figure.line(series("adopts"), points(&curve));
        }
        if let Ok(curve) = retain.curve() {
            figure = figure.dashed(series("keeps"), points(&curve));
        }
    }
    figure
}

fn wordings_figure(label: &str, adopt: &MeasuredKernel, prompts: &Prompts, subjects: usize) -> Figure {
    let (name, title) = (file_name("wordings", label, subjects), format!("Adoption under each wording: {label}"));
    let [yes, no] = &prompts.adopt_answers;
    let figure = Figure::new(name, title, peers_axis(prompts.peers), share_axis("Probability of adopting")).caption(
        format!("Solid lines name {yes} first, and dashed lines {no}. Gaps between lines are not the peers' doing."),
    );
    adopt.sweeps().iter().fold(figure, |figure, sweep| match (sweep.curve(), sweep.order) {
        (None, _) => figure,
        (Some(curve), Order::YesFirst) => figure.line(&sweep.wording, points(&curve)),
        (Some(curve), Order::NoFirst) => figure.dashed(&sweep.wording, points(&curve)),
    })
}

fn readings_table(measured: &[(&str, [MeasuredKernel; 2])]) -> TidyTable {
    let columns =
        ["model", "decision", "wording", "order", "k", "p", "p_low", "p_high", "readout", "answer_mass", "failure"];
    let mut table = TidyTable::new("kernel-readings", "Every prompt's reading, before any averaging", columns);
    for (label, measurement) in measured.iter().flat_map(|(label, both)| both.iter().map(move |one| (label, one))) {
        for sweep in measurement.sweeps() {
            for (k, outcome) in sweep.readings.iter().enumerate() {
                let reading = outcome.as_ref().ok();
                table.push(row![
                    label,
                    measurement.decision().as_str(),
                    sweep.wording,
                    sweep.order.as_str(),
                    k,
                    reading.map(|reading| reading.chance.interval()),
                    reading.map(|reading| reading.chance.readout().as_str()),
                    reading.map(|reading| reading.answer_mass),
                    outcome.as_ref().err().map(ToString::to_string),
                ]);
            }
        }
    }
    table
}
