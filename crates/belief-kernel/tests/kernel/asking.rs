//! Openings, temperatures and the calibration.

use belief_kernel::{Calibration, Condition, Method, Planted, Probe, Prompts, Respondent};
use llm_backend::{ChoiceQuery, Temperature, opening};
use pollster::block_on;

use crate::scripted::{Scripted, assert_close, counts, exact, share, text};

#[test]
fn replies_are_opened_only_where_the_model_continues_them() {
    let condition = Condition::new("The lift is out of order.");
    for continues in [true, false] {
        let mut model =
            Scripted::new(|query| Ok(vec![exact(if opening(&query.messages).is_some() { 0.5 } else { 0.15 }); 2]));
        model.continues = continues;
        let probe = model.probe(Prompts::default());
        let (adopt, _) = block_on(probe.measure_both(&condition)).unwrap();
        let wanted = continues.then_some("Answer:");
        assert!(model.batches()[0].iter().all(|query| opening(&query.messages) == wanted));
        assert_eq!(probe.record(&condition).prompts.reply_opening, wanted.unwrap_or_default());
        assert_close(adopt.mean_answer_mass().unwrap(), if continues { 1.0 } else { 0.3 });

        let unaided = block_on(probe.unaided_answer_mass(&condition)).unwrap();
        assert_eq!(unaided.map(|mass| (100.0 * mass).round()), continues.then_some(30.0));
        assert_eq!(model.batches().concat().len(), 264 + if continues { 6 } else { 0 });
    }
}

#[test]
fn halving_the_temperature_doubles_a_planted_slope() {
    let planted = Planted::new(4.0, 0.0, 0.5).unwrap();
    let method = Method { temperature: Temperature::new(0.5).unwrap(), ..Method::default() };
    let probe = Probe::new(Respondent::Planted(&planted), Prompts::default(), 0.into()).unwrap().method(method);
    let (adopt, _) = block_on(probe.measure_both(&Condition::new("x"))).unwrap();
    assert_close(adopt.curve().unwrap().chances()[6].logit().unwrap(), 2.0);
}

fn choice(model: &Scripted) -> [String; 2] {
    let ladder = block_on(Calibration::default().run(&model.probe(Prompts::default()))).unwrap();
    let chosen = ladder.rungs[ladder.chosen].clone();
    [chosen.persona.name, chosen.source.name]
}

#[test]
fn the_calibration_takes_the_largest_response_and_not_the_highest_chance() {
    let chance = |query: &ChoiceQuery| match (&query.messages[0].content, text(query).contains("experts")) {
        (persona, _) if persona.contains("very trusting") => 0.9 + 0.09 * share(query),
        (persona, true) if persona.contains("skeptical person") => 0.1 + 0.5 * share(query),
        (persona, _) if persona.contains("hardened") => 0.9 - 0.8 * share(query),
        _ => 0.1 + 0.3 * share(query),
    };
    let model = Scripted::with_chance(chance);
    assert_eq!(choice(&model), ["skeptical", "expert"]);
    let batches = model.batches();
    assert_eq!((batches.len(), batches[0].len()), (1, 5 * 3 * 2 * 2 * 2));
    assert!(batches[0].iter().all(|query| text(query).contains("library") && [0, 10].contains(&counts(query).0)));
}

#[test]
fn ties_and_silence_leave_the_calibration_in_the_middle() {
    assert_eq!(choice(&Scripted::with_chance(|query| 0.1 + 0.5 * share(query))), ["peer-sensitive", "ordinary"]);
    let silent_but_steep = Scripted::new(|query| match query.messages[0].content.contains("hardened") {
        true => Ok(vec![exact(0.001 + 0.1 * share(query)), exact(0.101 - 0.1 * share(query))]),
        false => Ok(vec![exact(0.4), exact(0.6)]),
    });
    assert_eq!(choice(&silent_but_steep), ["peer-sensitive", "ordinary"]);
}
