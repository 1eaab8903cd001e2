//! The local engine on real models, against transformers' recorded values and candle-transformers.

#[path = "../benches/support/mod.rs"]
mod support;

use std::sync::Arc;

use llm_backend::local::{LocalModel, Precision};
use llm_backend::rating::{Rater, RatingQuery, Sampling, Source};
use llm_backend::{
    AnswerDistribution, AnswerQuery, ChatModel, ChatQuery, ChoiceQuery, DrawQuery, LogitModel, Message, Model, Readout,
    Reply, Temperature,
};
use pollster::block_on;

fn margins(model: &LocalModel, queries: &[ChoiceQuery]) -> Vec<f64> {
    let scores = block_on(model.score(queries)).unwrap().into_iter().map(Result::unwrap);
    scores.map(|pair| pair[0].exact_logprob().unwrap() - pair[1].exact_logprob().unwrap()).collect()
}

/// The mean and the largest error of the ADOPT minus DECLINE margin, on the grid's first prompts.
fn errors(model: &LocalModel, prompts: usize, reference: &str) -> (f64, f64) {
    let recorded = reference.lines().map(|line| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        row["logprobs"][0].as_f64().unwrap() - row["logprobs"][1].as_f64().unwrap()
    });
    let ours = margins(model, &support::grid()[..prompts]);
    let errors: Vec<f64> = ours.iter().zip(recorded).map(|(ours, theirs)| (ours - theirs).abs()).collect();
    (errors.iter().sum::<f64>() / prompts as f64, errors.into_iter().fold(0.0, f64::max))
}

fn rating(question: &str) -> AnswerQuery {
    let messages = vec![Message::user(question)];
    AnswerQuery {
        messages,
        answers: (0..=100).map(|rating| rating.to_string()).collect(),
        temperature: Temperature::ONE,
    }
}

fn distribution(model: &LocalModel, query: &AnswerQuery) -> AnswerDistribution {
    block_on(model.distribution(std::slice::from_ref(query))).unwrap().remove(0).unwrap()
}

const NUMBER_QUESTION: &str = "Pick a number from 0 to 100. Reply with the number only.";

#[test]
fn margins_match_transformers_in_f32() {
    let reference = include_str!("../benches/data/grid.smollm2-135m.f32.jsonl");
    let (_, largest) = errors(&support::smollm("135M", Precision::F32), 44, reference);
    assert!(largest <= 0.002, "{largest}");
}

#[test]
fn default_precision_keeps_its_stated_error() {
    let reference = include_str!("../benches/data/grid.smollm2-360m.f32.jsonl");
    let (mean, largest) = errors(&support::smollm("360M", Precision::Auto), 99, reference);
    assert!(mean <= 0.03 && largest <= 0.15, "{mean} {largest}");
}

#[test]
fn a_prompt_scores_the_same_in_any_batch_on_any_threads() {
    for precision in [Precision::Auto, Precision::F32] {
        let model = support::smollm("135M", precision);
        let tolerance = if model.identity().details["arithmetic"] == "cpu bf16" { 0.0 } else { 1e-4 };
        let queries: Vec<_> = support::grid().into_iter().rev().step_by(23).collect();
        let together = margins(&model, &queries);
        for (threads, index) in [(1, 0), (3, 5), (7, 12)] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let alone = pool.install(|| margins(&model, &queries[index..=index]))[0];
            assert!((alone - together[index]).abs() <= tolerance, "{alone} against {}", together[index]);
        }
    }
}

#[test]
fn the_rating_distribution_matches_plain_evaluation() {
    const END_OF_TURN: usize = 2;
    let model = support::smollm("135M", Precision::F32);
    let query = rating(NUMBER_QUESTION);
    let exact = distribution(&model, &query);
    let (stock, prompt) = (support::Stock::like(&model), model.prompt_tokens(&query.messages).unwrap());
    let tokenizer = tokenizers::Tokenizer::from_file(model.folder().join("tokenizer.json")).unwrap();
    let is_line_break = |&token: &usize| {
        let text = tokenizer.decode(&[token as u32], false).unwrap();
        text.split_once('\n').is_some_and(|(before, _)| before.trim().is_empty())
    };
    let endings: Vec<usize> = (0..tokenizer.get_vocab_size(true)).filter(is_line_break).chain([END_OF_TURN]).collect();
    let plain = |reply: String| {
        let tokens = [prompt.clone(), model.reply_tokens(&reply).unwrap()].concat();
        let next = |length: usize| stock.logprobs(&[], &[&tokens[..length]]).remove(0);
        let written: f32 = (prompt.len()..tokens.len()).map(|at| next(at)[tokens[at] as usize]).sum();
        let last = next(tokens.len());
        endings.iter().map(|&ending| f64::from(written + last[ending]).exp()).sum::<f64>()
    };
    let likeliest = (0..=100).max_by(|&a, &b| exact.probabilities[a].total_cmp(&exact.probabilities[b])).unwrap();
    for answer in [likeliest, 5, 100] {
        let expected: f64 = ["", ".", "%"].map(|closing| plain(format!("{answer}{closing}"))).iter().sum();
        // Up to three pruned branches, and the spellings that open with a space.
        assert!((exact.probabilities[answer] - expected).abs() < 4e-4, "{answer}: {exact:?} against {expected}");
    }
    assert!(exact.probabilities[likeliest] > 0.01, "{exact:?}");
}

#[test]
fn draws_follow_the_distribution_and_compute_only_their_branches() {
    const DRAWS: u64 = 400;
    let model = support::smollm("360M", Precision::Auto);
    let query = rating(NUMBER_QUESTION);
    let exact = distribution(&model, &query).probabilities;
    let before = model.computed_tokens();
    let draws: Vec<_> = (0..DRAWS).map(|seed| DrawQuery { query: query.clone(), seed }).collect();
    let outcomes = block_on(model.draw(&draws)).unwrap();
    assert!(model.computed_tokens() - before < 10 * DRAWS);
    assert_eq!(block_on(model.draw(&draws[7..8])).unwrap()[0], outcomes[7]);
    let drawn: Vec<usize> = outcomes.into_iter().flatten().collect();
    // The Kolmogorov-Smirnov distance, against its 0.1% critical value.
    let gap = |upto: usize| {
        let seen = drawn.iter().filter(|&&answer| answer <= upto).count() as f64 / drawn.len() as f64;
        (seen - exact[..=upto].iter().sum::<f64>() / exact.iter().sum::<f64>()).abs()
    };
    assert!(drawn.len() > 300 && (0..=100).all(|upto| gap(upto) < 1.95 / (drawn.len() as f64).sqrt()));
}

#[test]
fn replies_stop_at_the_end_of_the_turn_or_say_that_they_were_cut() {
    let model = support::smollm("135M", Precision::Auto);
    let messages = vec![Message::user("What is the capital of France?")];
    let query = |max_tokens| ChatQuery { messages: messages.clone(), max_tokens, temperature: 0.0, seed: 0 };
    let [whole, cut] = [60, 3].map(|limit| block_on(model.chat(&[query(limit)])).unwrap().remove(0).unwrap());
    assert!(whole.text.contains("Paris") && !whole.text.contains("<|") && !whole.cut_off, "{whole:?}");
    assert!(cut.cut_off && cut.usage.completion_tokens == 3 && whole.text.starts_with(&cut.text));
}

fn continued(question: &str, opening: &str) -> Vec<Message> {
    vec![Message::user(question), Message::assistant(opening)]
}

/// Whether `hits` of `draws` is within four standard errors of `probability`, and the readout's 2%.
fn could_be(hits: usize, draws: usize, probability: f64) -> bool {
    let error = (probability * (1.0 - probability) / draws as f64).sqrt();
    (hits as f64 / draws as f64 - probability).abs() <= 4.0 * error + 0.02 * probability
}

fn sampled(model: &LocalModel, messages: &[Message], temperature: f64, draws: usize) -> Vec<Reply> {
    let query = |seed| ChatQuery { messages: messages.into(), max_tokens: 6, temperature, seed };
    let queries: Vec<_> = (0..draws as u64).map(query).collect();
    block_on(model.chat(&queries)).unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn an_opening_is_continued_with_or_without_a_space() {
    let model = support::smollm("135M", Precision::Auto);
    let messages = continued("What is the capital of France?", "The capital of France is");
    let score = |choice: &str| {
        let query = ChoiceQuery { messages: messages.clone(), choices: vec![choice.into()], seed: 0 };
        block_on(model.score(&[query])).unwrap().remove(0).unwrap()[0].exact_logprob().unwrap()
    };
    assert!(score(" Paris") > -0.2 && (0.0..0.01).contains(&(score("Paris") - score(" Paris"))));
    assert!(sampled(&model, &messages, 0.0, 1)[0].text.starts_with(" Paris"));

    // This vocabulary writes a space and a digit as two tokens.
    let messages = continued("How many legs has a dog?", "The number of legs that a dog has is");
    let query = ChoiceQuery { messages, choices: vec!["4".into(), "9".into()], seed: 0 };
    assert!(block_on(model.score(&[query])).unwrap().remove(0).unwrap()[0].exact_logprob().unwrap() > -3.0);
}

#[test]
fn the_reply_readout_is_what_sampling_estimates() {
    const DRAWS: usize = 400;
    let model = support::smollm("135M", Precision::Auto);
    let messages = continued("Is a tomato a fruit? Reply with one word, YES or NO.", "Answer:");
    for temperature in [1.0, 0.6] {
        let query = ChoiceQuery { messages: messages.clone(), choices: vec!["YES".into(), "NO".into()], seed: 0 };
        let query = query.read_as(Readout::Reply, Temperature::new(temperature).unwrap());
        let before = model.computed_tokens();
        let exact = block_on(model.read(&[query])).unwrap().remove(0).unwrap();
        let most = model.prompt_tokens(&messages).unwrap().len() + DRAWS / 4;
        assert!(model.computed_tokens() - before < most as u64, "even a model this unsure costs less than sampling");
        let replies = sampled(&model, &messages, temperature, DRAWS);
        for (word, exact) in ["yes", "no"].iter().zip(exact) {
            let says = |reply: &&Reply| {
                let text = reply.text.to_lowercase();
                let clause = text
                    .trim_start_matches([' ', '\n', '*', '"'])
                    .split(['.', ',', '!', '\n', '*', '"', '(', '-'])
                    .next();
                clause.is_some_and(|clause| clause.trim_end() == *word)
            };
            let (hits, probability) = (replies.iter().filter(says).count(), exact.exact_logprob().unwrap().exp());
            assert!(hits > 0 && could_be(hits, DRAWS, probability), "{word} at {temperature}: {hits}, {probability}");
        }
    }
}

#[test]
fn opened_ratings_follow_the_temperature_as_sampled_ones_do() {
    const DRAWS: usize = 300;
    let model = Arc::new(support::smollm("135M", Precision::Auto));
    for (opening, temperature) in [("Answer:", 0.5), ("Answer: **", 0.7)] {
        let messages = continued(NUMBER_QUESTION, opening);
        let rater = Rater::new(model.clone(), Sampling { temperature, ..Sampling::default() });
        let exact = block_on(rater.expected(&[RatingQuery { messages: messages.clone(), seed: 0 }]))
            .unwrap()
            .remove(0)
            .unwrap();
        let Source::Exact { answer_mass } = exact.source else { panic!("{exact:?}") };
        let number = |reply: &Reply| {
            let line = reply.text.split_once('\n').map(|(line, _)| line).or((!reply.cut_off).then_some(&reply.text))?;
            line.trim_matches([' ', '*', '.', '%']).parse::<u8>().ok().filter(|&number| number <= 100).map(f64::from)
        };
        let numbers: Vec<f64> = sampled(&model, &messages, temperature, DRAWS).iter().filter_map(number).collect();
        assert!(could_be(numbers.len(), DRAWS, answer_mass), "{opening} {}: {exact:?}", numbers.len());
        let mean = study_stats::mean_interval(&numbers).unwrap();
        assert!((mean.estimate - exact.value).abs() < mean.high - mean.low, "{opening} {mean:?}: {exact:?}");
    }
}
