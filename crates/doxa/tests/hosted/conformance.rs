//! What every model must do, whichever backend serves it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use llm_backend::rating::{Rater, RatingQuery, Sampling, Source};
use llm_backend::store::Store;
use llm_backend::{
    AnswerQuery, ChatModel, ChatQuery, ChoiceQuery, Error, FailureKind, LanguageModel, LogitModel, Message, ModelStack,
    Probability,
};

/// A server's arithmetic depends on its batch and its prompt cache.
const TOLERANCE: f64 = 0.03;
const ICE: &str = "Is ice cold? Answer Yes or No.";
const NUMBER: &str = "Pick a number from 0 to 100. Reply with the number only.";

pub async fn check(model: Arc<dyn LanguageModel>) {
    assert!(!model.identity().name.is_empty());
    assert!(model.score(&[]).await.unwrap().is_empty() && model.chat(&[]).await.unwrap().is_empty());
    choices_keep_their_order_in_any_batch(&*model).await;
    an_unlikely_choice_is_small_or_bounded(&*model).await;
    choices_that_cannot_be_told_apart_get_no_number(&*model).await;
    each_outcome_arrives_once_and_a_sink_can_stop_the_batch(&*model).await;
    replies_end_or_say_that_they_were_cut(&*model).await;
    a_seed_fixes_a_reply(&*model).await;
    distributions_are_whole_or_refused(&*model).await;
    ratings_say_how_they_were_measured(model.clone()).await;
    stored_answers_replay_without_the_model(model).await;
}

pub fn choose(prompt: &str, choices: &[&str]) -> ChoiceQuery {
    let choices = choices.iter().map(|&choice| choice.into()).collect();
    ChoiceQuery { messages: vec![Message::user(prompt)], choices, seed: 0 }
}

pub fn chat(prompt: &str, seed: u64) -> ChatQuery {
    ChatQuery { messages: vec![Message::user(prompt)], max_tokens: 8, temperature: 1.0, seed }
}

fn questions() -> Vec<ChoiceQuery> {
    let things = ["ice", "fire", "a café in 東京", "{{ x }} \"quoted\"\n\\", "the sun"];
    things.map(|thing| choose(&format!("Is {thing} cold? Answer Yes or No."), &["Yes", "No"])).into()
}

async fn probabilities(model: &dyn LanguageModel, queries: &[ChoiceQuery]) -> Vec<Vec<f64>> {
    let exact = |choice: Probability| choice.exact_logprob().unwrap().exp();
    let outcomes = model.score(queries).await.unwrap();
    outcomes.into_iter().map(|outcome| outcome.unwrap().into_iter().map(exact).collect()).collect()
}

async fn choices_keep_their_order_in_any_batch(model: &dyn LanguageModel) {
    let queries = questions();
    let together = probabilities(model, &queries).await;
    assert!(together[0][0] > together[0][1], "ice is cold: {together:?}");
    for (mut query, expected) in queries.into_iter().zip(together) {
        assert!(expected.iter().sum::<f64>() <= 1.0 + 1e-6, "{expected:?}");
        query.choices.reverse();
        let alone = probabilities(model, &[query]).await.remove(0);
        let agree = alone.iter().rev().zip(&expected).all(|(alone, expected)| (alone - expected).abs() < TOLERANCE);
        assert!(agree, "{alone:?} reversed, against {expected:?}");
    }
}

async fn an_unlikely_choice_is_small_or_bounded(model: &dyn LanguageModel) {
    let outcome = model.score(&[choose(ICE, &["Yes", "zygote"])]).await.unwrap().remove(0).unwrap();
    let (Probability::Exact { logprob } | Probability::AtMost { logprob }) = outcome[1] else { panic!("{outcome:?}") };
    assert!(logprob < 0.01_f64.ln() && logprob.is_finite(), "{outcome:?}");
}

async fn choices_that_cannot_be_told_apart_get_no_number(model: &dyn LanguageModel) {
    for choices in [&[][..], &["Yes", "Yes"], &["Yes", ""]] {
        let result = model.score(&[choose(ICE, &["Yes", "No"]), choose(ICE, choices)]).await;
        assert!(matches!(result, Err(Error::InvalidQuery { index: 1, .. })), "{choices:?}: {result:?}");
    }
    // A model with its tokenizer at hand knows beforehand. A server's client learns it from the response.
    match model.score(&[choose(ICE, &["Yes please", "Yes indeed"])]).await {
        Ok(outcomes) => assert_eq!(outcomes[0].as_ref().unwrap_err().kind, FailureKind::Unreadable),
        Err(error) => assert!(matches!(error, Error::InvalidQuery { index: 0, .. }), "{error}"),
    }
}

async fn each_outcome_arrives_once_and_a_sink_can_stop_the_batch(model: &dyn LanguageModel) {
    let (queries, seen) = (questions(), Mutex::new(Vec::new()));
    let note = |block: Vec<(usize, _)>| {
        seen.lock().unwrap().extend(block.into_iter().map(|(index, _)| index));
        Ok(())
    };
    model.score_into(&queries, &note).await.unwrap();
    let mut seen = seen.into_inner().unwrap();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..queries.len()));
    assert!(matches!(model.score_into(&queries, &|_| Err(Error::Interrupted)).await, Err(Error::Interrupted)));
}

async fn replies_end_or_say_that_they_were_cut(model: &dyn LanguageModel) {
    let query = |max_tokens| ChatQuery { max_tokens, temperature: 0.0, ..chat("What is the capital of France?", 0) };
    let replies: Vec<_> = model.chat(&[query(80), query(3)]).await.unwrap().into_iter().map(Result::unwrap).collect();
    let (whole, cut) = (&replies[0], &replies[1]);
    assert!(whole.text.contains("Paris") && !whole.text.contains("<|") && !whole.cut_off, "{whole:?}");
    assert!(cut.cut_off && whole.text.starts_with(&cut.text), "{cut:?}");
    assert!(cut.usage.completion_tokens == 3 && cut.usage.prompt_tokens > 5, "{cut:?}");
}

async fn a_seed_fixes_a_reply(model: &dyn LanguageModel) {
    let text = async |seed| {
        let outcome = model.chat(&[chat("Write one surprising sentence.", seed)]).await.unwrap().remove(0);
        outcome.unwrap().text
    };
    let mut texts = Vec::new();
    for seed in [0, 1, 2, 3, u64::MAX] {
        texts.push(text(seed).await);
    }
    assert!(BTreeSet::from_iter(&texts).len() >= 3, "{texts:?}");
    assert_eq!(text(2).await, texts[2]);
}

async fn distributions_are_whole_or_refused(model: &dyn LanguageModel) {
    let query = AnswerQuery {
        messages: vec![Message::user(ICE)],
        answers: ["Yes".into(), "No".into()].into(),
        temperature: Default::default(),
    };
    match model.distribution(&[query]).await {
        Ok(mut outcomes) => {
            let spread = outcomes.remove(0).unwrap();
            let total = spread.probabilities.iter().sum::<f64>() + spread.other + spread.pruned;
            assert!(model.has_distributions() && (total - 1.0).abs() < 1e-4, "{spread:?}");
        }
        Err(error) => assert!(!model.has_distributions() && matches!(error, Error::Unsupported { .. }), "{error}"),
    }
}

async fn ratings_say_how_they_were_measured(model: Arc<dyn LanguageModel>) {
    let rater = Rater::new(model.clone(), Sampling { max_tokens: 8, ..Sampling::default() });
    let queries: Vec<_> = (0..6).map(|seed| RatingQuery { messages: vec![Message::user(NUMBER)], seed }).collect();
    let outcomes = rater.expected(&queries).await.unwrap();
    assert!(outcomes.iter().any(Result::is_ok), "{outcomes:?}");
    for outcome in outcomes {
        match outcome {
            Ok(rating) => {
                assert!((0.0..=100.0).contains(&rating.value));
                assert_eq!(matches!(rating.source, Source::Exact { .. }), model.has_distributions());
            }
            Err(failure) => assert!(failure.kind == FailureKind::Unreadable && failure.raw.is_some(), "{failure:?}"),
        }
    }
}

async fn stored_answers_replay_without_the_model(model: Arc<dyn LanguageModel>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let ask = async |model: ModelStack| {
        (model.score(&questions()).await.unwrap(), model.chat(&[chat(NUMBER, 0), chat(NUMBER, 1)]).await.unwrap())
    };
    let live = ask(ModelStack::new(model).with_store(Arc::new(Store::open(&path).unwrap()), "model").unwrap()).await;
    assert_eq!(ask(Arc::new(Store::open_read_only(&path).unwrap()).replay("model").unwrap()).await, live);
}
