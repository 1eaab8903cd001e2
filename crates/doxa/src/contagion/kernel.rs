//! How one agent responds to its peers, over every wording and both orders of the answers.

use belief_kernel::{Catalogue, Caveat, Condition, Curve, Kernel, MeasuredKernel, Order, Probe, Prompts, Threshold};
use serde::Serialize;
use study_report::in_order;
use study_stats::Estimate;
use study_stats::Repeats;

use super::asking::{Asking, Elicitation, cells, condition, not_answering};
use super::drawing::{Canvas, canvases, describe, peers_axis, points};
use super::elicitation::{calibration_table, show_ladder};
use super::settings::belief_settings;
use crate::caution::BeliefCaution;
use crate::{Axis, Context, Experiment, Figure, Outcome, Result, Section, Subject, TidyTable, table};
use crate::{OutcomeOf, Sample};

belief_settings! {
    /// Measures the adoption and retention kernels for one claim.
    pub struct Kernels {
        /// The statement that the agent judges.
        claim: String = Catalogue::built_in().families[0].claims[0].text.clone(),
        /// A belief that the agent already holds, or nothing.
        prior: String = String::new(),
    }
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
    /// Each curve, with the uncertainty of its readings.
    pub intervals: ByDecision<Option<Curve>>,
    /// Each curve, with intervals that cover wordings too.
    pub across_wordings: ByDecision<Option<Vec<Estimate>>>,
    /// How the subject was asked.
    pub elicitation: Elicitation,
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
    async fn measure(probe: &Probe<'_>, condition: &Condition, elicitation: Elicitation) -> Result<Self> {
        let (adopt, retain) = probe.measure_both(condition).await?;
        let (adoption, retention) = (adopt.curve().ok(), retain.curve().ok());
        let kernel = Kernel::measured(&adopt, retention.is_some().then_some(&retain)).ok();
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
            across_wordings: ByDecision { adopt: adopt.across_wordings(), retain: retain.across_wordings() },
            elicitation,
            kernel: kernel.map(|kernel| kernel.with_record(probe.record(condition))),
            measured: [adopt, retain],
        })
    }
}

impl Experiment for Kernels {
    const KIND: &'static str = "kernel";
    type Plan = Asking;
    type Found = Curves;
    type Overall = ();

    fn spelled_out(&self) -> Option<Self> {
        Some(self.clone().with_questioning(self.questioning().spelled_out()?))
    }

    fn check(&self, context: &mut Context) -> Result<Asking> {
        let asking = self.questioning().check(context.seed())?;
        Probe::check(
            &self.prompts,
            &cells([condition(&self.claim, &asking.persona, asking.source.as_ref(), &self.prior)], true),
        )?;
        Ok(asking)
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(vec![Subject::new(self.planted_kernel.agent(&[])?)])
    }

    async fn measure(&self, asking: &Asking, subjects: &[Subject]) -> Result<Outcome<Curves>> {
        let mut each = Vec::new();
        for subject in subjects {
            let (probe, asked) = asking.prepare(subject, &self.claim, true).await?;
            let condition = condition(&self.claim, &asked.persona, asked.source.as_ref(), &self.prior);
            let curves = Curves::measure(&probe, &condition, asked).await?;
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
        let readings = table!("kernel-readings", "Every prompt's reading, before any averaging",
            for who in &outcome.subjects, for measured in &who.measured, for sweep in measured.sweeps(),
            for (k, reading) in sweep.readings.iter().enumerate(), for read in [reading.as_ref().ok()] => {
                "model": who.label, "decision": measured.decision().to_string(), "wording": sweep.wording,
                "order": sweep.order.to_string(), "k": k, "p±": read.map(|it| it.chance.interval()),
                "readout": read.map(|it| it.chance.readout().to_string()), "answer_mass": read.map(|it| it.answer_mass),
                "failure": reading.as_ref().err().map(ToString::to_string),
        });
        [readings]
            .into_iter()
            .chain(calibration_table(Self::KIND, &outcome.subjects, |it| Some(&it.elicitation)))
            .collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let by_wording = |measured: &MeasuredKernel| {
            Repeats::of_variants(measured.by_wording().iter().map(|(_, curve)| Some(curve.as_ref()?.mean_chance())))
        };
        outcome.sampled(|it| {
            ["mean chance of adopting", "mean chance of keeping"]
                .map(String::from)
                .into_iter()
                .zip(it.measured.iter().map(by_wording))
        })
    }

    fn present(&self, asking: &Asking, outcome: &Outcome<Curves>) -> Section {
        let mut section = Section::new("How does one agent respond to its peers?");
        section.about(format!("“{}”", self.claim));
        section.method(describe(&Condition { prior: self.prior.clone(), ..Condition::new(&self.claim) }));
        asking.describe(&mut section, true);
        let (x, y) = (peers_axis(self.prompts.peers), Axis::share("Probability"));
        let mut figure = Figure::new("kernel", "Adopting and keeping the belief", x, y)
            .caption("The mean over wordings, with its interval. The threshold is where a line rises through one half.")
            .horizontal("", 0.5);
        for (canvas, found) in canvases(&outcome.subjects) {
            report(&mut section, canvas, found);
            found.elicitation.describe(&mut section, canvas.label);
            let ByDecision { adopt, retain } = &found.across_wordings;
            let series =
                |verb| if canvas.subjects == 1 { String::from(verb) } else { format!("{} {verb}", canvas.label) };
            figure = adopt.iter().fold(figure, |it, curve| it.line(series("adopts"), in_order(curve.clone())));
            figure = retain.iter().fold(figure, |it, curve| it.dashed(series("keeps"), in_order(curve.clone())));
        }
        section.figure(figure);
        for (canvas, found) in canvases(&outcome.subjects) {
            wordings(&mut section, canvas, found, &self.prompts);
            if let Some((ladder, rule)) = found.elicitation.calibration.as_ref().zip(asking.calibration.as_ref()) {
                show_ladder(&mut section, canvas, ladder, &rule.claim);
            }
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
    if let Some(curve) = &found.across_wordings.adopt {
        section.finding(label, format!("It adopts “{claim}” {}. {needs}", ends(curve)));
    }
    if let Some(curve) = &found.across_wordings.retain {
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
fn ends(curve: &[Estimate]) -> String {
    let (shown, peers) =
        (|it: Estimate| if it.low < it.high { it.to_string() } else { format!("{:.2}", it.estimate) }, curve.len() - 1);
    format!(
        "with probability {} when no peer believes it, and {} when all {peers} do",
        shown(curve[0]),
        shown(curve[peers])
    )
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
