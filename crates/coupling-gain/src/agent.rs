use std::sync::Arc;

use async_trait::async_trait;
use llm_backend::rating::{Rater, Rating, RatingQuery, Sampling, Source, read_replies};
use llm_backend::{ChatQuery, Failure, FailureKind, LanguageModel, Message};
use opinion_dynamics::{Agent, AgentError, Channel, Statement, Turn, TurnFailure, TurnOutcome, Wanted};
use rand::RngExt;
use study_stats::{Seed, mean};

use crate::speech::first_sentence;
use crate::{Result, Scene};

/// Room for one sentence, in tokens.
const SPEECH_TOKENS: u32 = 48;

/// The agent's opinion and its neighbour's, in the turn that shows whether it answers unaided.
const UNAIDED_TURN: (f64, f64) = (50.0, 70.0);

/// A language model in a [`Scene`].
///
/// A turn that asks for the mean is worded by its member's number, which is how a [`Probe`](crate::Probe) compares
/// wordings. Any other turn draws its wording from its seed, so a society has the coupling of their average.
#[derive(Clone)]
pub struct LlmAgent {
    model: Arc<dyn LanguageModel>,
    scene: Scene,
    sampling: Sampling,
}

impl LlmAgent {
    /// An agent with the default [`Sampling`].
    pub fn new(model: Arc<dyn LanguageModel>, scene: Scene) -> Self {
        Self { model, scene, sampling: Sampling::default() }
    }

    /// Sets the temperature of ratings and speeches, and how written replies are sampled.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Whether its ratings continue an opening such as `Answer:`. The prompts must have one, and the model must be able.
    pub fn opens_replies(&self) -> bool {
        (0..self.scene.prompts.wordings().len()).any(|wording| self.reply_opening(wording).is_some())
    }

    /// The chance that a reply would be a rating if it were not opened, from one turn in each wording.
    ///
    /// It asks nothing and gives `None` if replies are not opened, since every probe then measures that chance.
    pub async fn unaided_answer_mass(&self, seed: Seed) -> Result<Option<f64>> {
        if !self.opens_replies() {
            return Ok(None);
        }
        let (own, heard) = UNAIDED_TURN;
        let mut queries = Vec::new();
        for wording in 0..self.scene.prompts.wordings().len() {
            let seed = seed.child("unaided").index(wording as u64);
            let turn = Turn::probe(own, [Statement::opinion(heard)], Channel::Numbers, seed);
            queries.extend(
                self.scene.question(&turn, wording)?.map(|messages| RatingQuery { messages, seed: seed.value() }),
            );
        }
        let masses = self.rater().expected(&queries).await?.into_iter().filter_map(|outcome| match outcome {
            Ok(rating) => statement(rating).answer_mass,
            Err(failure) => (failure.kind != FailureKind::Call).then_some(0.0),
        });
        Ok(mean(&masses.collect::<Vec<_>>()))
    }

    fn reply_opening(&self, wording: usize) -> Option<Message> {
        let opening = self.scene.prompts.wordings()[wording].reply_opening.as_ref();
        opening.filter(|text| !text.is_empty() && self.model.continues_replies()).map(Message::assistant)
    }

    fn failure(&self, failure: Failure, was_sampled: bool) -> TurnFailure {
        let unreadable = match failure.kind {
            FailureKind::Call => 0,
            FailureKind::Unreadable if was_sampled => self.sampling.attempts.get(),
            _ => 1,
        };
        TurnFailure { reason: failure.detail, raw: failure.raw, unreadable }
    }

    fn rater(&self) -> Rater {
        Rater::new(Arc::clone(&self.model), self.sampling)
    }

    fn wording(&self, turn: &Turn) -> usize {
        let wordings = self.scene.prompts.wordings().len();
        match turn.reply {
            Wanted::Mean => turn.member % wordings,
            Wanted::Draw | Wanted::Speech => turn.seed.child("wording").rng().random_range(0..wordings),
        }
    }

    /// Gives every turn its opinion, and the conversation that led to it.
    async fn rate(&self, turns: &[Turn]) -> Result<(Vec<TurnOutcome>, Vec<Vec<Message>>)> {
        let mut outcomes = Vec::with_capacity(turns.len());
        let mut conversations = vec![Vec::new(); turns.len()];
        for (turn, conversation) in turns.iter().zip(&mut conversations) {
            outcomes.push(match turn.own {
                Some(own) if turn.neighbours.is_empty() => Ok(Statement::opinion(own.current)),
                _ => self.scene.question(turn, self.wording(turn))?.and_then(|messages| {
                    *conversation = messages;
                    Err(TurnFailure::new("the model gave no answer"))
                }),
            });
        }
        let asked = (0..turns.len()).filter(|&index| !conversations[index].is_empty());
        let (means, draws): (Vec<_>, Vec<_>) = asked.partition(|&index| turns[index].reply == Wanted::Mean);
        for (indices, wants_mean) in [(means, true), (draws, false)] {
            if indices.is_empty() {
                continue;
            }
            let query = |&index: &usize| RatingQuery {
                messages: conversations[index]
                    .iter()
                    .cloned()
                    .chain(self.reply_opening(self.wording(&turns[index])))
                    .collect(),
                seed: turns[index].seed.value(),
            };
            let (rater, queries) = (self.rater(), indices.iter().map(query).collect::<Vec<_>>());
            let ratings = if wants_mean { rater.expected(&queries).await? } else { rater.drawn(&queries).await? };
            for (index, rating) in indices.into_iter().zip(ratings) {
                outcomes[index] = rating.map(statement).map_err(|failure| self.failure(failure, !rater.is_exact()));
            }
        }
        Ok((outcomes, conversations))
    }

    async fn take(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>> {
        let (mut outcomes, conversations) = self.rate(turns).await?;
        let (mut speakers, mut queries) = (Vec::new(), Vec::new());
        for ((turn, outcome), conversation) in turns.iter().zip(&mut outcomes).zip(conversations) {
            if let (Wanted::Speech, Ok(Statement { opinion: Some(opinion), .. })) = (turn.reply, &*outcome) {
                let messages = self.scene.speech(conversation, *opinion, self.wording(turn))?;
                let query = self.sampling.query(&messages, turn.seed.child("speech").value());
                queries.push(ChatQuery { max_tokens: query.max_tokens.max(SPEECH_TOKENS), ..query });
                speakers.push(outcome);
            }
        }
        if !queries.is_empty() {
            let heard = |reply: &_| first_sentence(reply, self.scene.speech_ends);
            let speeches = read_replies(self.model.as_ref(), &queries, self.sampling.attempts, heard).await?;
            for (outcome, speech) in speakers.into_iter().zip(speeches) {
                match (speech, &mut *outcome) {
                    (Ok(speech), Ok(statement)) => {
                        statement.text = Some(speech.value.into());
                        statement.unreadable += speech.attempts - 1;
                    }
                    (Err(failure), _) => *outcome = Err(self.failure(failure, true)),
                    (Ok(_), Err(_)) => {}
                }
            }
        }
        Ok(outcomes)
    }
}

#[async_trait]
impl Agent for LlmAgent {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        Ok(self.take(turns).await?)
    }

    fn name(&self) -> String {
        self.model.identity().name.clone()
    }

    fn is_exact(&self) -> bool {
        self.rater().is_exact()
    }

    fn wordings(&self) -> Option<usize> {
        Some(self.scene.prompts.wordings().len())
    }
}

fn statement(rating: Rating) -> Statement {
    let (answer_mass, unreadable) = match rating.source {
        Source::Exact { answer_mass } => (Some(answer_mass), 0),
        Source::Drawn => (None, 0),
        // Averaged over turns, this is the share of first replies that could be read.
        Source::Sampled { attempts, .. } => (Some(f64::from(attempts == 1)), attempts - 1),
    };
    Statement { answer_mass, unreadable, ..Statement::opinion(rating.value) }
}
