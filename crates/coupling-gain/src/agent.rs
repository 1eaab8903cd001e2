use std::sync::Arc;

use async_trait::async_trait;
use llm_backend::rating::{Rater, Rating, RatingQuery, Sampling, Source, read_replies, strip_reasoning};
use llm_backend::{ChatQuery, Failure, LanguageModel, Message};
use opinion_dynamics::{Agent, AgentError, Statement, Turn, TurnFailure, TurnOutcome, Wanted};
use rand::RngExt;

use crate::{Result, Scene};

/// Room for one sentence, in tokens.
const SPEECH_TOKENS: u32 = 48;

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

    /// Sets how written replies are sampled.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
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
                messages: conversations[index].clone(),
                seed: turns[index].seed.value(),
            };
            let (rater, queries) = (self.rater(), indices.iter().map(query).collect::<Vec<_>>());
            let ratings = if wants_mean { rater.expected(&queries).await? } else { rater.drawn(&queries).await? };
            for (index, rating) in indices.into_iter().zip(ratings) {
                outcomes[index] = rating.map(statement).map_err(turn_failure);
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
            let speeches = read_replies(self.model.as_ref(), &queries, self.sampling.attempts, first_sentence).await?;
            for (outcome, speech) in speakers.into_iter().zip(speeches) {
                match (speech, &mut *outcome) {
                    (Ok(speech), Ok(statement)) => statement.text = Some(speech.value.into()),
                    (Err(failure), _) => *outcome = Err(turn_failure(failure)),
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
}

fn statement(rating: Rating) -> Statement {
    let answer_mass = match rating.source {
        Source::Exact { answer_mass } => Some(answer_mass),
        Source::Drawn => None,
        // Averaged over turns, this is the share of first replies that could be read.
        Source::Sampled { attempts, .. } => Some(f64::from(attempts == 1)),
    };
    Statement { answer_mass, ..Statement::opinion(rating.value) }
}

fn turn_failure(failure: Failure) -> TurnFailure {
    TurnFailure { reason: failure.detail, raw: failure.raw }
}

/// The first whole sentence of three words or more. Keeping no more bounds the prompts that quote it.
fn first_sentence(reply: &llm_backend::Reply) -> Result<String, &'static str> {
    let words: Vec<&str> = strip_reasoning(&reply.text).split_whitespace().collect();
    let closes = |word: &&str| word.trim_end_matches(['"', '”', '*', ')']).ends_with(['.', '!', '?']);
    let length = match words.iter().skip(2).position(closes) {
        Some(position) => position + 3,
        None if reply.cut_off => return Err("the reply was cut off before the end of its first sentence"),
        None => words.len(),
    };
    let sentence = words[..length].join(" ");
    if sentence.contains(char::is_alphabetic) { Ok(sentence) } else { Err("the reply holds no words") }
}
