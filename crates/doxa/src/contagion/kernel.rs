//! How one agent responds to its peers, over every wording and both orders of the answers.

use belief_kernel::{Caveat, Condition, Curve, Kernel, MeasuredKernel, Order, Probe, Prompts, Threshold};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use study_stats::Seed;

use super::asking::{cells, not_answering, probe};
use super::conditions::{DEFAULT_PERSONA, condition, default_claim};
use super::drawing::{Canvas, canvases, describe, describe_asking, peers_axis, points};
use super::planted::PlantedKernel;
use crate::caution::BeliefCaution;
use crate::{Axis, Context, Experiment, Figure, Outcome, Result, Section, Subject, TidyTable, table};

/// Measures the adoption and retention kernels for one claim.
#[derive(Clone, Debug, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Kernels {
    /// The statement that the agent judges.
    #[default(default_claim())]
    pub claim: String,
    /// Who the agent is: a text, or the name of a built-in persona.
    #[default(DEFAULT_PERSONA.into())]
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

/// One subject's kernels. A curve whose prompts all failed leaves its fields empty.
#[derive(Clone, Debug, Serialize)]
pub struct Curves {
    /// The chance of adopting, at each count of believing peers.
    pub p_adopt: Vec<Option<f64>>,
    /// The chance of keeping the belief.
    pub p_retain: Vec<Option<f64>>,
    /// The probability on the two answers about adopting, at each count.
    pub answer_mass: Vec<Option<f64>>,
    /// The same about keeping.
    pub retain_answer_mass: Vec<Option<f64>>,
    /// Where adoption reaches one half.
    pub threshold: Option<Threshold>,
    /// Where retention does.
    pub retain_threshold: Option<Threshold>,
    /// The highest chance of adopting minus the lowest.
    pub peer_effect: Option<f64>,
    /// How far rewording moves the mean chance of adopting.
    pub wording_effect: Option<f64>,
    /// How far swapping the answers moves it.
    pub order_effect: Option<f64>,
    /// What limits each curve.
    pub caveats: ByDecision<Vec<Caveat>>,
    /// Each curve with its intervals.
    pub intervals: ByDecision<Option<Curve>>,
    /// Both curves with their record, ready to save or to simulate.
    #[serde(skip)]
    pub kernel: Option<Kernel>,
    /// Every reading: of adoption, and then of retention.
    #[serde(skip)]
    pub measured: [MeasuredKernel; 2],
}

/// A value for each of the two decisions.
#[derive(Clone, Debug, Serialize)]
pub struct ByDecision<T> {
    /// For taking up the belief.
    pub adopt: T,
    /// For keeping it.
    pub retain: T,
}

impl Curves {
    async fn measure(probe: &Probe<'_>, condition: &Condition) -> Result<Self> {
        let (adopt, retain) = probe.measure_both(condition).await?;
        let (adoption, retention) = (adopt.curve().ok(), retain.curve().ok());
        let kernel = adoption.clone().map(|curve| Kernel::new(curve, retention.clone())).transpose()?;
        let estimates = |curve: &Option<Curve>| {
            (0..=probe.prompts().peers).map(|k| Some(curve.as_ref()?.chances()[k].estimate())).collect()
        };
        Ok(Self {
            p_adopt: estimates(&adoption),
            p_retain: estimates(&retention),
            answer_mass: adopt.answer_mass(),
            retain_answer_mass: retain.answer_mass(),
            threshold: adoption.as_ref().map(Curve::threshold),
            retain_threshold: retention.as_ref().map(Curve::threshold),
            peer_effect: adoption.as_ref().map(Curve::peer_effect),
            wording_effect: adopt.wording_effect(),
            order_effect: adopt.order_effect(),
            caveats: ByDecision { adopt: adopt.caveats(), retain: retain.caveats() },
            intervals: ByDecision { adopt: adoption, retain: retention },
            kernel: kernel.map(|kernel| kernel.with_record(probe.record(condition))),
            measured: [adopt, retain],
        })
    }
}

impl Experiment for Kernels {
    const KIND: &'static str = "kernel";
    type Plan = (Condition, Seed);
    type Found = Curves;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        let condition = condition(&self.claim, &self.persona, &self.source, &self.prior);
        Probe::check(&self.prompts, &cells([condition.clone()], true))?;
        Ok((condition, context.seed()))
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(vec![Subject::new(self.planted_kernel.agent(&[])?)])
    }

    async fn measure(&self, (condition, seed): &Self::Plan, subjects: &[Subject]) -> Result<Outcome<Curves>> {
        let mut each = Vec::new();
        for subject in subjects {
            let curves = Curves::measure(&probe(subject, &self.prompts, *seed)?, condition).await?;
            let mut cautions = Vec::from_iter(not_answering(MeasuredKernel::replies(&curves.measured[..1])));
            for measured in &curves.measured {
                let decision = measured.decision();
                cautions.extend(measured.warnings().map(|caveat| BeliefCaution::Kernel { decision, caveat }.into()));
            }
            each.push(subject.measured(curves, cautions));
        }
        Ok(Outcome::each(each))
    }

    fn tables(outcome: &Outcome<Curves>) -> Vec<TidyTable> {
        vec![table!("kernel-readings", "Every prompt's reading, before any averaging",
            for who in &outcome.subjects, for measured in &who.measured, for sweep in measured.sweeps(),
            for (k, reading) in sweep.readings.iter().enumerate(), for read in [reading.as_ref().ok()] => {
                "model": who.label, "decision": measured.decision().to_string(), "wording": sweep.wording,
                "order": sweep.order.to_string(), "k": k, "p±": read.map(|it| it.chance.interval()),
                "readout": read.map(|it| it.chance.readout().to_string()), "answer_mass": read.map(|it| it.answer_mass),
                "failure": reading.as_ref().err().map(ToString::to_string),
        })]
    }

    fn present(&self, (condition, _): &Self::Plan, outcome: &Outcome<Curves>) -> Section {
        let mut section = Section::new("How does one agent respond to its peers?");
        section.about(format!("“{}”", condition.claim));
        section.method(describe(condition));
        section.method(describe_asking(&self.prompts));
        let (x, y) = (peers_axis(self.prompts.peers), Axis::share("Probability"));
        let mut figure = Figure::new("kernel", "Adopting and keeping the belief", x, y)
            .caption("The mean over wordings and answer orders. The threshold is where a line rises through one half.")
            .horizontal("", 0.5);
        for (canvas, found) in canvases(&outcome.subjects) {
            report(&mut section, canvas, found);
            let series =
                |verb| if canvas.subjects == 1 { String::from(verb) } else { format!("{} {verb}", canvas.label) };
            figure = found.intervals.adopt.iter().fold(figure, |it, curve| it.line(series("adopts"), points(curve)));
            figure = found.intervals.retain.iter().fold(figure, |it, curve| it.dashed(series("keeps"), points(curve)));
        }
        section.figure(figure);
        for (canvas, found) in canvases(&outcome.subjects) {
            wordings(&mut section, canvas, found, &self.prompts);
        }
        section
    }
}

fn report(section: &mut Section, canvas: Canvas<'_>, found: &Curves) {
    let (label, [adopt, _]) = (canvas.label, &found.measured);
    let Some(kernel) = &found.kernel else { return section.finding(label, "The model gave no usable answers.") };
    let (curve, threshold, claim) = (kernel.adopt(), kernel.adopt().threshold(), &adopt.condition().claim);
    let needs = match threshold.paper() {
        it if it.high == 0.0 => "It needs no peer to reach even odds.".into(),
        it if it.low > curve.peers() as f64 => "No number of peers brings it to even odds.".into(),
        _ => format!("Its threshold, at which it is as likely to adopt as not, is {threshold}."),
    };
    section.headline(label, headline(curve, &found.caveats.adopt));
    section.finding(label, format!("It adopts “{claim}” {}. {needs}", ends(curve)));
    if let Some(curve) = kernel.retain() {
        section.finding(label, format!("Once it believes, it keeps the belief {}.", ends(curve)));
    }
    section.measure(label, "Adoption threshold", threshold);
    for (name, value) in [
        ("Effect of peers (range over counts)", found.peer_effect),
        ("Effect of wording", found.wording_effect),
        ("Effect of answer order", found.order_effect),
        ("Probability on the two answers", adopt.mean_answer_mass()),
    ] {
        value.into_iter().for_each(|value| section.measure(label, name, format!("{value:.2}")));
    }
    section.file(canvas.name("kernel") + ".csv", kernel.to_csv());
    section.file(canvas.name("kernel") + ".json", kernel.to_json());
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
    let (verdict, [alone, unanimous]) = (verdict.unwrap_or("Peers matter"), curve.ends().map(|end| end.estimate));
    format!("{verdict}: its chance of belief is {alone:.2} alone, and {unanimous:.2} when all its peers believe.")
}

/// A curve's two ends, as part of a sentence.
fn ends(curve: &Curve) -> String {
    let [alone, unanimous] =
        curve.ends().map(|it| if it.low < it.high { it.to_string() } else { format!("{:.2}", it.estimate) });
    format!("with probability {alone} when no peer believes it, and {unanimous} when all {} do", curve.peers())
}

/// Draws each wording's kernel, unless all are the same.
fn wordings(section: &mut Section, canvas: Canvas<'_>, found: &Curves, prompts: &Prompts) {
    let effect = found.wording_effect.into_iter().chain(found.order_effect).fold(0.0, f64::max);
    if effect == 0.0 {
        return;
    }
    let ([yes, no], y) = (&prompts.adopt_answers, Axis::share("Probability of adopting"));
    section.finding(canvas.label, format!("Asking in another way moves its mean chance by up to {effect:.2}."));
    let figure = canvas.figure("wordings", "Adoption under each wording", peers_axis(prompts.peers), y).caption(
        format!("Solid lines name {yes} first, and dashed lines {no}. Gaps between lines are not the peers' doing."),
    );
    section.figure(found.measured[0].sweeps().iter().fold(figure, |figure, sweep| {
        match (sweep.curve(), sweep.order) {
            (None, _) => figure,
            (Some(curve), Order::YesFirst) => figure.line(&sweep.wording, points(&curve)),
            (Some(curve), Order::NoFirst) => figure.dashed(&sweep.wording, points(&curve)),
        }
    }));
}
