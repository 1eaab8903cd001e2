//! Puts questions to a model or a planted agent, a batch at a time.

use std::collections::HashMap;

use llm_backend::{ChoiceQuery, Identity, LogitModel, Outcome};
use study_stats::Seed;

use crate::chance::unreadable;
use crate::prompts::Compiled;
use crate::{
    Condition, Decision, KernelError, MeasuredKernel, Planted, Prompts, Reading, Record, Result, Scenario, Series,
};

/// The most prompts in one batch.
pub const MAX_PROMPTS: usize = 2_000_000;

/// Who answers a [`Probe`]'s questions.
#[derive(Clone, Copy)]
pub enum Respondent<'a> {
    /// A language model, which reads the prompts.
    Model(&'a dyn LogitModel),
    /// A planted agent, which is told the situation.
    Planted(&'a Planted),
}

/// Measures kernels on one respondent, with one set of prompts.
#[derive(Clone)]
pub struct Probe<'a> {
    respondent: Respondent<'a>,
    templates: Compiled,
    seed: Seed,
}

impl<'a> Probe<'a> {
    /// Checks the prompts. The seed matters only to a model that is measured by sampling.
    pub fn new(respondent: Respondent<'a>, prompts: Prompts, seed: Seed) -> Result<Self> {
        Ok(Self { respondent, templates: Compiled::compile(prompts)?, seed })
    }

    /// Refuses prompts that cannot be used under these conditions, or that make too large a batch, and asks nobody.
    pub fn check(prompts: &Prompts, grid: &[(Condition, Decision)]) -> Result<()> {
        let nobody = Planted::new(0.0, 0.0, 0.0)?;
        let (probe, peers) =
            (Probe::new(Respondent::Planted(&nobody), prompts.clone(), Seed::default())?, prompts.peers);
        probe.check_size(grid.len().saturating_mul(peers + 1))?;
        let scenarios =
            grid.iter().map(|&(ref condition, decision)| Scenario { condition, decision, believers: 0, peers });
        scenarios.map(|scenario| probe.queries(scenario)).try_for_each(|queries| queries.map(drop))
    }

    /// The prompts in use.
    pub fn prompts(&self) -> &Prompts {
        &self.templates.prompts
    }

    /// Who answers.
    pub fn identity(&self) -> Identity {
        match self.respondent {
            Respondent::Model(model) => model.identity().clone(),
            Respondent::Planted(planted) => planted.identity(),
        }
    }

    /// What stands behind a kernel measured under this condition.
    pub fn record(&self, condition: &Condition) -> Record {
        Record { model: self.identity(), condition: condition.clone(), prompts: self.prompts().clone() }
    }

    /// Measures adoption and retention under one condition, in one batch.
    pub async fn measure_both(&self, condition: &Condition) -> Result<(MeasuredKernel, MeasuredKernel)> {
        let mut both = self.measure(&[Decision::Adopt, Decision::Retain].map(|it| (condition.clone(), it))).await?;
        Ok((both.remove(0), both.remove(0)))
    }

    /// Sweeps every count of believing peers for each cell of a grid, in every wording and order, as one batch.
    pub async fn measure(&self, grid: &[(Condition, Decision)]) -> Result<Vec<MeasuredKernel>> {
        let peers = self.prompts().peers;
        self.check_size(grid.len().saturating_mul(peers + 1))?;
        let sweeps = grid.iter().flat_map(|&(ref condition, decision)| {
            (0..=peers).map(move |believers| Scenario { condition, decision, believers, peers })
        });
        let answers = self.ask(&sweeps.collect::<Vec<_>>()).await?;
        let cells = grid.iter().zip(answers.chunks(peers + 1)).map(|((condition, decision), by_count)| {
            let sweeps = self.templates.variants().enumerate().map(|(variant, (wording, order))| Series {
                wording: wording.name.clone(),
                order,
                readings: by_count.iter().map(|by_variant| by_variant[variant].clone()).collect(),
            });
            MeasuredKernel { condition: condition.clone(), decision: *decision, sweeps: sweeps.collect() }
        });
        Ok(cells.collect())
    }

    /// Asks each question in every wording and order, as one batch. A prompt that recurs is sent once.
    ///
    /// Each question's readings are by wording, then by order.
    pub async fn ask(&self, questions: &[Scenario<'_>]) -> Result<Vec<Vec<Outcome<Reading>>>> {
        self.check_size(questions.len())?;
        questions.iter().try_for_each(check_question)?;
        let variants = self.templates.variants().count();
        let model = match self.respondent {
            Respondent::Model(model) => model,
            Respondent::Planted(planted) => {
                return Ok(questions.iter().map(|&question| vec![Ok(planted.answer(question)); variants]).collect());
            }
        };

        let mut batch = Vec::new();
        let mut position_of = HashMap::new();
        let mut positions = Vec::new();
        for &question in questions {
            for query in self.queries(question)? {
                positions.push(*position_of.entry(query).or_insert_with_key(|query| {
                    batch.push(query.clone());
                    batch.len() - 1
                }));
            }
        }
        let read = |probabilities: Vec<_>| match probabilities[..] {
            [yes, no] => Reading::from_answers(yes, no),
            _ => Err(unreadable("the model did not give one probability for each answer")),
        };
        let readings: Vec<_> = model.score(&batch).await?.into_iter().map(|outcome| outcome.and_then(read)).collect();
        Ok(positions.chunks(variants).map(|asked| asked.iter().map(|&at| readings[at].clone()).collect()).collect())
    }

    /// The exact prompts for a question, by wording and then by order.
    pub fn queries(&self, question: Scenario<'_>) -> Result<Vec<ChoiceQuery>> {
        check_question(&question)?;
        let query = |(wording, order)| {
            let messages = self.templates.messages(question, wording, order)?;
            // Seeded by its text, a prompt draws the same samples in any batch, and no two prompts share draws.
            let seed = messages.iter().fold(self.seed, |seed, message| seed.child(&message.content)).value();
            Ok(ChoiceQuery { messages, choices: self.prompts().answers(question.decision).to_vec(), seed })
        };
        self.templates.variants().map(query).collect()
    }

    fn check_size(&self, questions: usize) -> Result<()> {
        let prompts = questions.saturating_mul(self.templates.variants().count());
        if prompts > MAX_PROMPTS { Err(KernelError::TooManyPrompts(prompts)) } else { Ok(()) }
    }
}

fn check_question(&Scenario { condition, believers, peers, .. }: &Scenario<'_>) -> Result<()> {
    if condition.claim.trim().is_empty() {
        Err(KernelError::EmptyClaim)
    } else if believers > peers {
        Err(KernelError::TooManyBelievers { believers, peers })
    } else {
        Ok(())
    }
}
