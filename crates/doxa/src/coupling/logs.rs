//! Every reply, run and opinion, as tidy tables.

use opinion_dynamics::{Replicates, SocietyRun};

use super::by_group;
use super::record::Interviewed;
use crate::{Cell, Measured, TidyTable, row, table};

pub(crate) fn replies<T>(stem: &str, subjects: &[Measured<Interviewed<T>>]) -> TidyTable {
    table!(format!("{stem}-replies"), "One row for each reply to a probe",
        for who in subjects, for of in &who.probes, for reply in &of.observations,
        for failure in [reply.updated.as_ref().err()] => {
        "model": of.model, "topic": of.topic, "persona": of.persona, "measure": of.measure,
        "wording": who.prompts.wordings()[reply.position.wording].name, "sample": reply.position.sweep + 1,
        "own": reply.own, "heard": reply.heard, "updated": reply.updated.as_ref().ok(),
        "answer_mass": reply.answer_mass, "failure": failure.map(|it| &it.reason),
        "raw": failure.and_then(|it| it.raw.as_ref()),
        "unreadable": reply.unreadable,
    })
}

/// Each run comes with the cells that name it, under the columns `keys`.
pub(crate) fn opinions<'a>(
    name: String,
    keys: &[&str],
    runs: impl Iterator<Item = (Vec<Cell>, &'a SocietyRun)>,
) -> TidyTable {
    let columns = keys.iter().copied().chain(["round", "agent", "opinion", "speech"]);
    let mut table = TidyTable::new(name, "Every opinion in the complete runs", columns);
    for (key, run) in runs {
        for (round, opinions) in run.opinions.iter().enumerate() {
            for (member, opinion) in opinions.iter().enumerate() {
                let speech = run.speeches.get(round).and_then(|speeches| speeches[member].as_deref());
                table.push([key.clone(), row![round, *run.network.label(member), opinion, speech]].concat());
            }
        }
    }
    table
}

/// The replies, runs and opinions of an experiment on societies. `cohorts` gives a subject's, each with its persona.
pub(super) fn societies<'a, T, I: IntoIterator<Item = (&'a String, &'a Replicates)>>(
    stem: &str,
    subjects: &'a [Measured<Interviewed<T>>],
    cohorts: impl Fn(&'a T) -> I,
) -> Vec<TidyTable> {
    let each = || {
        let cohorts =
            subjects.iter().flat_map(|who| cohorts(who).into_iter().map(|(persona, of)| (&who.label, persona, of)));
        cohorts.flat_map(|(label, persona, of)| {
            (1_usize..).zip(&of.each).map(move |(number, run)| (row![label, persona, of.network, number], of, run))
        })
    };
    let runs = table!(format!("{stem}-runs"), "One row for each society, complete or dropped",
        for (key, of, run) in each(), for (whole, cut) in [(run.as_ref().ok(), run.as_ref().err())] => {
        "model persona network run": key, "complete": run.is_ok(), "initial_spread": of.initial_spread,
        "final_spread": whole.map(SocietyRun::spread), "gap_retention": whole.and_then(SocietyRun::gap_retention),
        "failed_round": cut.map(|cut| cut.round), "failure": cut.map(|cut| &cut.failure.reason),
        "raw": cut.and_then(|cut| cut.failure.raw.as_ref()),
    });
    let complete = each().filter_map(|(key, _, run)| Some((key, run.as_ref().ok()?)));
    let keys = ["model", "persona", "network", "run"];
    let logs = [replies(stem, subjects), runs, opinions(format!("{stem}-opinions"), &keys, complete)];
    by_group::tables(stem, subjects).chain(logs).collect()
}
