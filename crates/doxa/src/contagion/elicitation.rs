//! How a subject was asked, as methods, findings and a table.

use belief_kernel::{Ladder, Level, Rung};
use llm_backend::Readout;
use study_report::{distinct, words::percent};

use super::asking::{Asking, Elicitation};
use super::drawing::Canvas;
use crate::{Axis, Measured, Section, TidyTable, table};

/// The ladder of every subject, if there was a calibration.
pub(super) fn calibration_table<T>(
    kind: &str,
    subjects: &[Measured<T>],
    of: impl Fn(&T) -> Option<&Elicitation>,
) -> Option<TidyTable> {
    let table = table!(format!("{kind}-calibration"),
        "The chance of adopting the calibration's claim with no believing peer and with all",
        for who in subjects, for ladder in of(who).iter().flat_map(|it| &it.calibration),
        for (at, rung) in ladder.rungs.iter().enumerate() => {
            "model": who.label, "persona": rung.persona.name, "source": rung.source.name, "alone": rung.alone,
            "unanimous": rung.unanimous, "response": rung.response(), "chosen": at == ladder.chosen,
    });
    Some(table).filter(|table| !table.rows.is_empty())
}

impl Asking {
    /// Adds how kernels are measured to the methods.
    pub(super) fn describe(&self, section: &mut Section, all_wordings: bool) {
        let prompts = self.grid_prompts(all_wordings);
        let (peers, wordings, orders) = (prompts.peers, prompts.wordings.len(), prompts.orders.len());
        let read = if self.method.readout == Readout::Reply { "as the whole reply" } else { "by its first token" };
        section.method(format!(
            "The agent is told how many of its {peers} peers accept the claim, and answers with one word, which is \
             read {read} at a temperature of {}. The chance of belief is the believing answer's share of the two \
             answers' probability, in {wordings} wording(s) of the question and {orders} order(s) of the answers. A \
             kernel is that chance at each count of peers, and its threshold is the interpolated count at which it \
             first reaches one half.",
            self.method.temperature.value()
        ));
        if let Some(calibration) = &self.calibration {
            section.method(format!(
                "The persona and the source are calibrated. Each pair is asked about “{}” with no believing peer and \
                 with all, in the first two wordings. The one whose chance of belief rises most is used. The results \
                 therefore describe the model where it responds most to its peers.",
                calibration.claim
            ));
        }
    }
}

impl Elicitation {
    /// Adds what was particular to this subject.
    pub(super) fn describe(&self, section: &mut Section, label: &str) {
        let parts = [("The persona", Some(&self.persona)), ("The peers", self.source.as_ref())];
        for (part, level) in parts.into_iter().filter_map(|(part, level)| Some((part, level?))) {
            if self.calibration.is_some() && !level.name.is_empty() {
                section.measure(label, format!("{part}, as calibrated"), &level.name);
            }
            if !level.text.is_empty() {
                section.method(format!("{part} for {label}: “{}”", level.text));
            }
        }
        if let Some(opening) = &self.reply_opening {
            section.method(format!("The replies of {label} are opened with “{opening}”, and it continues them."));
        }
        if let Some(mass) = self.unaided_answer_mass {
            section.measure(label, "Chance of answering unaided", percent(mass));
        }
    }
}

/// Adds a calibration's choice, and draws its ladder.
pub(super) fn show_ladder(section: &mut Section, canvas: Canvas<'_>, ladder: &Ladder, claim: &str) {
    let Rung { persona, source, alone, unanimous } = &ladder.rungs[ladder.chosen];
    let among = if source.text.is_empty() { String::new() } else { format!(", among {source} peers") };
    let finding = match alone.zip(*unanimous) {
        Some((alone, all)) => {
            format!("It responds most to peers as the {persona} persona{among}: from {alone:.2} to {all:.2}.")
        }
        None => format!("It answered under no persona of the calibration, so it is the {persona} one{among}."),
    };
    section.finding(canvas.label, finding);
    let names = |of: fn(&Rung) -> &Level| distinct(ladder.rungs.iter().map(|rung| &of(rung).name));
    let (personas, sources) = (names(|rung| &rung.persona), names(|rung| &rung.source));
    let rows = ladder.rungs.chunks(sources.len()).map(|row| row.iter().map(|it| it.response().unwrap_or(f64::NAN)));
    let (x, y) = (Axis::new("Source").categories(&sources), Axis::new("Persona").categories(personas));
    let figure = canvas.figure("calibration", "Calibration", x, y).about(format!("“{claim}”"));
    let caption =
        "How much likelier belief is with all peers believing than with none, on a claim that nothing else tests.";
    section.figure(figure.caption(caption).heat("Response to peers", rows));
}
