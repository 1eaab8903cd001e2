//! The readouts against a list of every reply that a toy model can write.

use std::sync::Arc;

use study_stats::Seed;

use super::{Choices, Logits, Reader, Routes, Shoots};
use crate::{Probability, Temperature};

const STOP: u32 = 0;
const SPELLINGS: [&str; 14] = ["<end>", "Yes", " yes", "Y", "ES", "No", " N", "o", "t", " ", "**", ".", "?", "Answer:"];
/// The toy model always stops after this many tokens.
const LONGEST: usize = 4;

/// Random logits that depend on everything written so far.
fn logits(model: u64, written: &[u32]) -> Vec<f32> {
    let seed = written.iter().fold(Seed::new(model), |seed, &token| seed.index(token.into()));
    let logit = |token: usize| match written.len() {
        LONGEST if token != STOP as usize => -1e4,
        _ => 8.0 * seed.child("next").index(token as u64).uniform() as f32,
    };
    (0..SPELLINGS.len()).map(logit).collect()
}

/// Every reply that starts with `written`, and its probability.
fn replies(model: u64, temperature: f64, written: &[u32]) -> Vec<(String, f64)> {
    let weights: Vec<f64> =
        logits(model, written).iter().map(|&logit| (f64::from(logit) / temperature).exp()).collect();
    let share = |token: usize| weights[token] / weights.iter().sum::<f64>();
    let mut all = vec![(written.iter().map(|&token| SPELLINGS[token as usize]).collect(), share(STOP as usize))];
    for token in (1..SPELLINGS.len()).filter(|_| written.len() < LONGEST) {
        let longer = replies(model, temperature, &[written, &[token as u32]].concat());
        all.extend(longer.into_iter().map(|(reply, probability)| (reply, probability * share(token))));
    }
    all
}

fn says(reply: &str, word: &str) -> bool {
    let mut reply = reply.trim_start_matches([' ', '*']);
    while let Some(rest) = reply.strip_prefix("Answer:") {
        reply = rest.trim_start_matches([' ', '*']);
    }
    let reply = reply.to_lowercase();
    reply.strip_prefix(word).is_some_and(|rest| matches!(rest.trim_start().chars().next(), None | Some('.' | '*')))
}

fn routes(words: &[&str]) -> Routes {
    let words: Vec<String> = words.iter().map(|&word| word.into()).collect();
    Routes::spelt_with(&SPELLINGS.map(String::from), &[STOP], &words)
}

/// What the reader finds, and the tokens that it adds to find it.
fn read(routes: Routes, temperature: f64, logits: impl Fn(&[u32]) -> Vec<f32>) -> (Vec<Probability>, usize) {
    let mut reader = Choices::new(Arc::new(routes), Temperature::new(temperature).unwrap());
    let (mut branches, mut next) = (vec![Vec::new()], 0);
    while next < branches.len() {
        let mut shoots = Shoots::after(branches.len());
        reader.read(next, &Logits::new(&logits(&branches[next])).unwrap(), &mut shoots);
        for (parent, token) in shoots.into_added() {
            branches.push([&branches[parent][..], &[token]].concat());
        }
        next += 1;
    }
    (reader.finish().unwrap(), branches.len() - 1)
}

/// A model that gives the listed tokens these probabilities after each listed text, and otherwise stops.
fn scripted(script: &[(&str, &[(&str, f32)])]) -> impl Fn(&[u32]) -> Vec<f32> {
    move |written| {
        let text: String = written.iter().map(|&token| SPELLINGS[token as usize]).collect();
        let next = script.iter().find(|(before, _)| *before == text).map_or(&[("<end>", 1.0)][..], |(_, next)| next);
        SPELLINGS.map(|piece| next.iter().find(|(listed, _)| *listed == piece).map_or(-40.0, |(_, p)| p.ln())).into()
    }
}

#[test]
fn a_choice_has_the_probability_of_all_the_replies_that_say_it() {
    let words = ["yes", "no", "not"];
    for (model, temperature) in (0..12).zip([1.0, 0.5, 2.0].into_iter().cycle()) {
        let all = replies(model, temperature, &[]);
        let expected = words.map(|word| all.iter().filter(|(reply, _)| says(reply, word)).map(|(_, p)| p).sum::<f64>());
        let found = |tolerance| -> Vec<f64> {
            let (found, _) =
                read(Routes { tolerance, ..routes(&words) }, temperature, |written| logits(model, written));
            found.iter().map(|probability| probability.exact_logprob().unwrap().exp()).collect()
        };
        for (found, expected) in found(1e-9).iter().zip(expected) {
            assert!((found - expected).abs() < 1e-5 * expected + 1e-9, "model {model}: {found} against {expected}");
        }
        // What is left unfollowed before a choice starts, and after, each stay within the tolerance.
        let (found, total) = (found(routes(&words).tolerance), expected.iter().sum::<f64>());
        let lost = total - found.iter().sum::<f64>();
        assert!((-1e-6..0.02 * total).contains(&lost), "model {model}: {found:?} against {expected:?}");
    }
}

#[test]
fn a_rare_choice_is_as_precise_as_a_common_one_and_a_false_start_is_no_choice() {
    let script: [(&str, &[_]); 3] =
        [("", &[("Yes", 0.4), ("Y", 0.6), (" N", 1e-6)]), ("Y", &[("o", 1.0)]), (" N", &[("o", 0.5), ("t", 0.5)])];
    let (found, tokens) = read(routes(&["yes", "no"]), 1.0, scripted(&script));
    for (found, expected) in found.iter().zip([0.4_f64, 5e-7]) {
        assert!((found.exact_logprob().unwrap() - expected.ln()).abs() < 1e-4, "{found:?}");
    }
    assert_eq!(tokens, 4);
    let (greedy, _) = read(routes(&["yes", "yo"]), 0.0, scripted(&script));
    assert_eq!(greedy, [f64::NEG_INFINITY, 0.0].map(|logprob| Probability::Exact { logprob }));
}

#[test]
fn a_model_that_never_gets_to_the_point_gives_bounds() {
    let only_spaces = |_: &[u32]| SPELLINGS.map(|piece| if piece == " " { 0.0 } else { -40.0 }).into();
    let (found, _) = read(routes(&["yes"]), 1.0, only_spaces);
    assert!(matches!(found[..], [Probability::AtMost { logprob }] if logprob.abs() < 1e-3), "{found:?}");
}
