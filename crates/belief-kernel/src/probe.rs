//! Puts questions to a model or a planted agent, a batch at a time.

use std::collections::HashMap;

use llm_backend::{ChoiceQuery, FailureKind, Identity, LogitModel, Message, Outcome, Temperature};
use serde::{Deserialize, Serialize};
use study_stats::Seed;

use crate::chance::unreadable;
use crate::prompts::Compiled;
use crate::{
    Condition, Decision, KernelError, MeasuredKernel, Planted, Prompts, Reading, Record, Result, Scenario, Series,
};

/// How the chance of an answer is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// Whether it is that of the whole reply, or of its first token.
    pub readout: llm_backend::Readout,
    /// The temperature that the reply is taken to be sampled at.
    pub temperature: Temperature,
}

/// The most prompts in one batch.
pub const MAX_PROMPTS: usize = 500_000;
/// The most bytes in all of them.
const MAX_TEXT: usize = 300_000_000;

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
    method: Method,
    seed: Seed,
}

impl<'a> Probe<'a> {
    /// Checks the prompts. The seed matters only to a model that is measured by sampling.
    pub fn new(respondent: Respondent<'a>, mut prompts: Prompts, seed: Seed) -> Result<Self> {
        if !matches!(respondent, Respondent::Model(model) if model.continues_replies()) {
            prompts.reply_opening.clear();
        }
        Ok(Self { respondent, templates: Compiled::compile(prompts)?, method: Method::default(), seed })
    }

    /// Reads answers in another way than as whole replies at a temperature of 1.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The same respondent and method, with other prompts.
    pub fn with_prompts(&self, prompts: Prompts) -> Result<Self> {
        Ok(Self::new(self.respondent, prompts, self.seed)?.method(self.method))
    }

    /// The chance that the reply is one of the two answers when nothing opens it, or `None` if nothing does anyway.
    ///
    /// It takes one prompt in each wording, about adopting when half of the peers believe.
    pub async fn unaided_answer_mass(&self, condition: &Condition) -> Result<Option<f64>> {
        let prompts = self.prompts();
        if prompts.reply_opening.is_empty() {
            return Ok(None);
        }
        let unaided = Prompts { reply_opening: String::new(), orders: prompts.orders[..1].into(), ..prompts.clone() };
        let (believers, peers) = (prompts.peers / 2, prompts.peers);
        let question = Scenario { condition, decision: Decision::Adopt, believers, peers };
        let mass = |reading: &Outcome<Reading>| match reading {
            Ok(reading) => Some(reading.answer_mass),
            Err(failure) => (failure.kind != FailureKind::Call).then_some(0.0),
        };
        let readings = self.with_prompts(unaided)?.ask(&[question]).await?;
        Ok(study_stats::mean(&readings[0].iter().filter_map(mass).collect::<Vec<_>>()))
    }

    /// Refuses prompts that cannot be used under these conditions, or that make too large a batch, and asks nobody.
    pub fn check(prompts: &Prompts, grid: &[(Condition, Decision)]) -> Result<()> {
        let nobody = Planted::new(0.0, 0.0, 0.0)?;
        let (probe, peers) =
            (Probe::new(Respondent::Planted(&nobody), prompts.clone(), Seed::default())?, prompts.peers);
        probe.check_size(grid.len().saturating_mul(peers + 1))?;
        let scenarios =
            grid.iter().map(|&(ref condition, decision)| Scenario { condition, decision, believers: 0, peers });
        let mut bytes = 0;
        for scenario in scenarios {
            let messages = probe.queries(scenario)?.into_iter().flat_map(|query| query.messages);
            bytes += (peers + 1) * messages.map(|message| message.content.len()).sum::<usize>();
        }
        if bytes > MAX_TEXT {
            let reason =
                format!("they hold {bytes} bytes, and the limit is {MAX_TEXT}; use fewer peers or shorter texts");
            return Err(KernelError::Prompt { part: "all together".into(), reason });
        }
        Ok(())
    }

    /// The prompts in use. They have no opening unless the respondent can continue a reply.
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
        Record {
            model: self.identity(),
            condition: condition.clone(),
            prompts: self.prompts().clone(),
            method: self.method,
        }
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
                return Ok(questions
                    .iter()
                    .map(|&question| vec![Ok(planted.answer(question, self.method.temperature)); variants])
                    .collect());
            }
        };

        let mut batch = Vec::new();
        let mut position_of = HashMap::new();
        let mut positions = Vec::new();
        for &question in questions {
            for query in self.queries(question)? {
                positions.push(*position_of.entry(query).or_insert_with_key(|query| {
                    batch.push(query.clone().read_as(self.method.readout, self.method.temperature));
                    batch.len() - 1
                }));
            }
        }
        let read = |probabilities: Vec<_>| match probabilities[..] {
            [yes, no] => Reading::from_answers(yes, no),
            _ => Err(unreadable("the model did not give one probability for each answer")),
        };
        let readings: Vec<_> = model.read(&batch).await?.into_iter().map(|outcome| outcome.and_then(read)).collect();
        Ok(positions.chunks(variants).map(|asked| asked.iter().map(|&at| readings[at].clone()).collect()).collect())
    }

    /// The exact prompts for a question, by wording and then by order.
    pub fn queries(&self, question: Scenario<'_>) -> Result<Vec<ChoiceQuery>> {
        check_question(&question)?;
        let query = |(wording, order)| {
            let mut messages = self.templates.messages(question, wording, order)?;
            messages.extend(
                Some(self.prompts().reply_opening.trim_end()).filter(|it| !it.is_empty()).map(Message::assistant),
            );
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
