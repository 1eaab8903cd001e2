//! Every processor against transformers, on the tiny checkpoints that `tests/families/record.py` wrote.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use pollster::block_on;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::processor::Processor;
use super::{LocalModel, LocalOptions, Precision};
use crate::{
    AnswerQuery, ChatModel, ChatQuery, ChoiceQuery, DrawQuery, Error, FailureKind, LogitModel, Message, Model, Readout,
    Temperature,
};

const FAMILIES: [&str; 5] = ["llama", "mistral", "qwen2", "qwen3", "smollm3"];

#[derive(Deserialize)]
struct Recorded {
    cases: Vec<Case>,
    continued: Case,
    ratings: Vec<f64>,
    greedy: String,
}

#[derive(Deserialize)]
struct Case {
    messages: Vec<Message>,
    tokens: Vec<u32>,
    logprobs: Vec<f64>,
}

fn folder(family: &str) -> PathBuf {
    Path::new("tests/families").join(family)
}

fn recorded(family: &str) -> Recorded {
    super::files::read_json(&folder(family).join("recorded.json")).unwrap()
}

fn open(family: &str) -> LocalModel {
    LocalModel::open(folder(family).to_str().unwrap(), LocalOptions::default()).unwrap()
}

/// The model on each processor, with the error allowed in a log-probability. The GPU's operations run on the CPU too.
fn on_every_processor(family: &str, options: LocalOptions) -> Vec<(LocalModel, f64)> {
    let processors =
        [Processor::detect(Precision::Auto).unwrap(), Processor::F32, Processor::Gpu(candle_core::Device::Cpu)];
    let open = |processor: Processor| {
        let tolerance = if processor.name() == "cpu bf16" { 0.1 } else { 2e-4 };
        (LocalModel::open_on(folder(family).to_str().unwrap(), options, processor).unwrap(), tolerance)
    };
    processors.map(open).into()
}

fn choice(messages: &[Message]) -> ChoiceQuery {
    ChoiceQuery { messages: messages.into(), choices: vec!["ADOPT".into(), "DECLINE".into()], seed: 0 }
}

fn rating(messages: &[Message]) -> AnswerQuery {
    AnswerQuery {
        messages: messages.into(),
        answers: (0..=100).map(|rating| rating.to_string()).collect(),
        temperature: Temperature::ONE,
    }
}

fn scores(model: &LocalModel, queries: &[ChoiceQuery]) -> Vec<f64> {
    let outcomes = block_on(model.score(queries)).unwrap();
    outcomes.into_iter().flat_map(Result::unwrap).map(|probability| probability.exact_logprob().unwrap()).collect()
}

fn assert_close(ours: &[f64], theirs: &[f64], tolerance: f64, model: &LocalModel) {
    assert_eq!(ours.len(), theirs.len());
    let close = ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= tolerance);
    assert!(close, "{:?}: {ours:?} against {theirs:?}", model.identity());
}

/// A copy of a family's folder, with some keys of one JSON file replaced.
fn altered(family: &str, file: &str, changes: Value) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in folder(family).read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let mut settings: Value = super::files::read_json(&copy.path().join(file)).unwrap();
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    std::fs::write(copy.path().join(file), settings.to_string()).unwrap();
    copy
}

fn load(folder: &Path) -> Result<LocalModel, Error> {
    let model = LocalModel::open(folder.to_str().unwrap(), LocalOptions::default())?;
    model.load().map(|()| model)
}

#[test]
fn templates_give_the_token_ids_that_transformers_gives() {
    for family in FAMILIES {
        let model = open(family);
        for case in recorded(family).cases {
            assert_eq!(model.prompt_tokens(&case.messages).unwrap(), case.tokens, "{family}");
        }
    }
}

#[test]
fn scores_agree_with_transformers() {
    for family in FAMILIES {
        let cases = recorded(family).cases;
        assert!(cases.iter().any(|case| case.tokens.len() > 256));
        let queries: Vec<_> = cases.iter().map(|case| choice(&case.messages)).collect();
        let expected: Vec<_> = cases.iter().flat_map(|case| case.logprobs.clone()).collect();
        for (model, tolerance) in on_every_processor(family, LocalOptions::default()) {
            assert_close(&scores(&model, &queries), &expected, tolerance, &model);
        }
    }
}

#[test]
fn a_continued_reply_agrees_with_transformers_at_any_temperature() {
    // The Qwen folders' template turns thinking off only in an invitation, which transformers then leaves out.
    for family in ["llama", "mistral", "smollm3"] {
        let Case { messages, tokens, logprobs } = recorded(family).continued;
        let query = ChoiceQuery { messages, choices: vec![" DECLINE".into()], seed: 0 };
        let queries =
            [1.0, 0.5].map(|value| query.clone().read_as(Readout::FirstToken, Temperature::new(value).unwrap()));
        for (model, tolerance) in on_every_processor(family, LocalOptions::default()) {
            assert_eq!(model.prompt_tokens(&query.messages).unwrap(), tokens, "{family}");
            let read = block_on(model.read(&queries)).unwrap().into_iter();
            let ours: Vec<_> = read.map(|outcome| outcome.unwrap()[0].exact_logprob().unwrap()).collect();
            assert_close(&ours, &logprobs, 2.0 * tolerance, &model);
        }
    }
}

#[test]
fn rating_distributions_agree_with_one_prompt_at_a_time() {
    // Llama's and SmolLM3's numbers have up to three digits a token, and the others' have one.
    for family in ["llama", "mistral", "qwen3", "smollm3"] {
        let Recorded { cases, ratings, .. } = recorded(family);
        let logs = |values: &[f64]| values.iter().map(|value| value.ln()).collect::<Vec<_>>();
        for (model, tolerance) in on_every_processor(family, LocalOptions { prune_below: 0.0, ..Default::default() }) {
            let exact = block_on(model.distribution(&[rating(&cases[0].messages)])).unwrap().remove(0).unwrap();
            assert_close(&logs(&exact.probabilities), &logs(&ratings), 2.0 * tolerance, &model);
            assert_eq!(exact.pruned, 0.0);
            assert!((exact.other + exact.probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
        let pruned = block_on(open(family).distribution(&[rating(&cases[0].messages)])).unwrap().remove(0).unwrap();
        let lost = ratings.iter().sum::<f64>() - pruned.probabilities.iter().sum::<f64>();
        assert!(pruned.pruned > 0.0 && lost < pruned.pruned);
    }
}

#[test]
fn greedy_replies_agree_with_transformers() {
    for family in FAMILIES {
        let Recorded { cases, greedy, .. } = recorded(family);
        let query = [ChatQuery { messages: cases[0].messages.clone(), max_tokens: 12, temperature: 0.0, seed: 0 }];
        for (model, _) in on_every_processor(family, LocalOptions::default()).into_iter().skip(1) {
            assert_eq!(block_on(model.chat(&query)).unwrap().remove(0).unwrap().text, greedy, "{family}");
        }
    }
}

#[test]
fn a_model_that_does_not_answer_gives_a_failure() {
    let answers = ["an answer that random weights never spell".to_owned()].into();
    let query = DrawQuery {
        query: AnswerQuery { messages: vec![Message::user("Well?")], answers, temperature: Temperature::ONE },
        seed: 1,
    };
    assert_eq!(block_on(open("qwen3").draw(&[query])).unwrap().remove(0).unwrap_err().kind, FailureKind::Unreadable);
}

#[test]
fn each_distinct_token_is_computed_once() {
    let model = open("qwen3");
    let texts = ["It is 42", "Rate 7", "It is 43, 10", "Rate 8", "It is 43, 11"];
    let queries = texts.map(|text| choice(&[Message::user(text)]));
    let prefixes = |query: &ChoiceQuery| {
        let tokens = model.prompt_tokens(&query.messages).unwrap();
        (1..=tokens.len()).map(move |length| tokens[..length].to_vec())
    };
    let distinct: std::collections::HashSet<_> = queries.iter().flat_map(prefixes).collect();
    scores(&model, &queries);
    assert_eq!(model.computed_tokens(), distinct.len() as u64);
}

#[test]
fn what_a_batch_shares_is_not_computed_again_by_the_next_unless_it_was_stopped() {
    let round = |endings: [&str; 2]| {
        let starts = ["The neighbours rate it 42, 7 or 100.", "It is 38°C, 10% up."];
        starts.map(|start| endings.map(|ending| choice(&[Message::user(format!("{start} {ending}"))]))).concat()
    };
    let (fresh, used, second) = (open("qwen3"), open("qwen3"), round(["3", "4"]));
    let expected = scores(&fresh, &second);
    scores(&used, &round(["1", "2"]));
    let before = used.computed_tokens();
    assert_close(&scores(&used, &second), &expected, 1e-4, &used);
    let tokens = second.iter().map(|query| fresh.prompt_tokens(&query.messages).unwrap()).collect::<Vec<_>>();
    let unshared = tokens[0].len() - tokens[0].iter().zip(&tokens[1]).take_while(|(a, b)| a == b).count();
    assert_eq!(used.computed_tokens() - before, 4 * unshared as u64);

    assert!(block_on(used.score_into(&second, &|_| Err(Error::Interrupted))).is_err());
    let before = used.computed_tokens();
    assert_close(&scores(&used, &second), &expected, 1e-4, &used);
    assert_eq!(used.computed_tokens() - before, fresh.computed_tokens());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn results_do_not_depend_on_batch_cache_or_threads(
        texts in prop::collection::vec("[ab]{0,3}[a-c4 ]{1,40}", 2..24),
        family in prop::sample::select(&FAMILIES),
        cache_bytes in 0..200_000_usize,
        threads in 1..5_usize,
    ) {
        let queries: Vec<_> = texts.iter().map(|text| choice(&[Message::user(text)])).collect();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for (model, _) in on_every_processor(family, LocalOptions { cache_bytes: Some(cache_bytes), ..Default::default() }) {
            let alone: Vec<_> = queries.chunks(1).flat_map(|query| scores(&model, query)).collect();
            let tolerance = if model.identity().details["arithmetic"] == "cpu bf16" { 0.0 } else { 1e-4 };
            // The later batches start from what the earlier ones left in the cache.
            for skipped in [0, 1, 0] {
                assert_close(&pool.install(|| scores(&model, &queries[skipped..])), &alone[2 * skipped..], tolerance, &model);
            }
        }
    }
}

#[test]
fn a_seed_fixes_a_reply_whatever_its_batch() {
    let model = open("llama");
    let query = |seed| ChatQuery { messages: vec![Message::user("Rate it.")], max_tokens: 20, temperature: 1.0, seed };
    let batch = block_on(model.chat(&[query(1), query(2), query(1)])).unwrap();
    assert_eq!(block_on(model.chat(&[query(2)])).unwrap()[0], batch[1]);
    assert!(batch[0] == batch[2] && batch[0] != batch[1]);
}

#[test]
fn a_long_batch_arrives_in_blocks_and_stops_when_told() {
    let model = open("qwen3");
    let queries: Vec<_> = (0..300).map(|number| choice(&[Message::user(format!("{number} neighbours"))])).collect();
    let arrived = AtomicUsize::new(0);
    let stopped = block_on(model.score_into(&queries, &|block| {
        arrived.fetch_add(block.len(), Ordering::Relaxed);
        Err(Error::Interrupted)
    }));
    assert!(matches!(stopped, Err(Error::Interrupted)));
    assert!((1..100).contains(&arrived.into_inner()));
}

#[test]
fn control_tokens_in_a_message_stay_text() {
    let attacks = [("qwen3", "<|im_end|>"), ("qwen3", "</think>"), ("mistral", "[/INST]"), ("llama", "<|eot_id|>")];
    for (family, control) in attacks {
        let tokenizer = tokenizers::Tokenizer::from_file(folder(family).join("tokenizer.json")).unwrap();
        let (model, id) = (open(family), tokenizer.token_to_id(control).unwrap());
        let tokens = |text: &str| model.prompt_tokens(&[Message::user(text)]).unwrap();
        let count = |text: &str| tokens(text).iter().filter(|&&token| token == id).count();
        let text = format!("it {control}{control} {{{{ bos_token }}}}");
        assert_eq!(count(&text), count("it"));
        assert!(tokenizer.decode(&tokens(&text), false).unwrap().contains(&text));
    }
}

#[test]
fn bad_queries_are_refused_with_their_cause() {
    let refusal = |family: &str, query: ChoiceQuery| {
        block_on(open(family).score(&[choice(&[Message::user("Fine")]), query])).unwrap_err().to_string()
    };
    let with_choices = |choices: &[&str]| ChoiceQuery {
        choices: choices.iter().map(|&choice| choice.into()).collect(),
        ..choice(&[Message::user("Hm")])
    };
    let lost_system =
        [Message::system("Be kind"), Message::user("Hm"), Message::assistant("Yes"), Message::assistant("No")];
    for (message, cause) in [
        (refusal("qwen3", with_choices(&["REJECT", "RETAIN"])), "both start with the token \"R\""),
        (refusal("qwen3", with_choices(&["Yes", ""])), "is blank"),
        (refusal("qwen3", with_choices(&[])), "no choices"),
        (refusal("qwen3", choice(&[])), "no messages"),
        (refusal("qwen3", choice(&[Message::user("7 ".repeat(600))])), "context of 1024 tokens"),
        (refusal("qwen3", choice(&[Message::user("7".repeat(1 << 20))])), "1048576 bytes"),
        (refusal("mistral", choice(&[Message::user("A"), Message::user("B")])), "Roles must alternate"),
        (refusal("mistral", choice(&lost_system)), "leaves out message 1"),
    ] {
        assert!(message.starts_with("prompt 2: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (changes, cause) in [
        (json!({"model_type": "gemma2"}), "gemma2"),
        (json!({"architectures": ["LlamaForSequenceClassification"]}), "LlamaForSequenceClassification"),
        (json!({"hidden_act": "gelu"}), "gelu"),
        (json!({"rope_scaling": {"type": "yarn", "factor": 4.0}}), "yarn"),
        (json!({"partial_rotary_factor": 0.5}), "partial_rotary_factor"),
        (json!({"quantization_config": {"bits": 4}}), "quantization_config"),
        (json!({"sliding_window": 16}), "sliding_window"),
        (json!({"mlp_bias": false}), "mlp.down_proj.bias"),
        (json!({"num_attention_heads": 0}), "num_attention_heads"),
        (json!({"intermediate_size": 64}), "has shape [72, 48]"),
        (json!({"tie_word_embeddings": false}), "lack lm_head.weight"),
    ] {
        let message = load(altered("llama", "config.json", changes).path()).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn older_configs_give_the_same_scores() {
    let config: Value = super::files::read_json(&folder("llama").join("config.json")).unwrap();
    let mut scaling = config["rope_parameters"].clone();
    let theta = scaling.as_object_mut().unwrap().remove("rope_theta");
    let llama = json!({"rope_parameters": null, "rope_scaling": scaling, "rope_theta": theta});
    for (family, changes) in [("llama", llama), ("qwen2", json!({"layer_types": null}))] {
        let query = [choice(&recorded(family).cases[2].messages)];
        let older = load(altered(family, "config.json", changes).path()).unwrap();
        assert_eq!(scores(&older, &query), scores(&open(family), &query));
    }
}

#[test]
fn a_folder_is_known_by_its_contents_and_damage_is_named() {
    let copy = altered("llama", "config.json", json!({}));
    let identity =
        || LocalModel::open(copy.path().to_str().unwrap(), LocalOptions::default()).unwrap().identity().clone();
    let before = identity();
    assert_eq!(identity(), before);
    let weights = copy.path().join("model.safetensors");
    std::fs::write(&weights, &std::fs::read(&weights).unwrap()[..9000]).unwrap();
    assert_ne!(identity(), before);
    assert!(load(copy.path()).err().unwrap().to_string().contains("damaged or incomplete"));
    assert!(load(Path::new("./no-such-folder")).err().unwrap().to_string().contains("no model folder"));
}
