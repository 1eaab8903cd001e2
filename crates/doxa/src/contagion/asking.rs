//! Putting questions to a subject, and what to beware of in its answers.

use belief_kernel::{Caveat, Condition, Decision, MeasuredKernel, Probe, Prompts};
use llm_backend::Replies;
use study_stats::Seed;

use crate::caution::BeliefCaution;
use crate::{Caution, Error, Result, Subject};

pub(super) fn probe<'a>(subject: &'a Subject, prompts: &Prompts, seed: Seed) -> Result<Probe<'a>> {
    let refusal =
        || Error::invalid(format!("{} gives no probabilities of answers, which a kernel needs", subject.label));
    Ok(Probe::new(subject.respondent().ok_or_else(refusal)?, prompts.clone(), seed.child("kernel"))?)
}

/// The prompts for a large grid: the first wording alone, unless all are asked for.
pub(super) fn grid_prompts(prompts: &Prompts, all_wordings: bool) -> Prompts {
    if all_wordings { prompts.clone() } else { prompts.first_wording() }
}

/// Adoption under each condition, followed by retention if that is wanted.
pub(super) fn cells(conditions: impl IntoIterator<Item = Condition>, retention: bool) -> Vec<(Condition, Decision)> {
    let decisions = &[Decision::Adopt, Decision::Retain][..=usize::from(retention)];
    conditions.into_iter().flat_map(|it| decisions.iter().map(move |&decision| (it.clone(), decision))).collect()
}

pub(super) fn not_answering(replies: Replies) -> Option<Caution> {
    (!replies.is_answering()).then_some(Caution::NotAnswering)
}

/// One caution for each kind of caveat in a grid, with the number of kernels that have it.
pub(super) fn grid_cautions(measured: &[MeasuredKernel]) -> Vec<Caution> {
    let mut kinds: Vec<(Caveat, usize)> = Vec::new();
    for caveat in measured.iter().flat_map(MeasuredKernel::warnings) {
        match kinds.iter_mut().find(|(first, _)| first.clause() == caveat.clause()) {
            Some((_, count)) => *count += 1,
            None => kinds.push((caveat, 1)),
        }
    }
    let adoptions = measured.iter().filter(|it| it.decision() == Decision::Adopt).count();
    let caution = |(first, count): (Caveat, usize)| {
        let adoption_only = !first.is_doubt() && adoptions < measured.len();
        let total = if adoption_only { adoptions } else { measured.len() };
        BeliefCaution::Kernels { first, count, total, adoption_only }.into()
    };
    not_answering(MeasuredKernel::replies(measured)).into_iter().chain(kinds.into_iter().map(caution)).collect()
}
