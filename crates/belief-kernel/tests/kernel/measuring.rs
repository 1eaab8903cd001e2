use belief_kernel::{
    Caveat, Condition, Crossing, Decision, KernelError, MeasuredKernel, Order, Planted, Probe, Prompts, Readout,
    Respondent, Scenario,
};
use llm_backend::{ChoiceQuery, Failure, FailureKind, Message, Probability};
use pollster::block_on;
use rand::RngExt;
use study_stats::Seed;

use crate::scripted::{Scripted, assert_close, counts, exact, share, text};

fn adoption(model: &Scripted) -> MeasuredKernel {
    let grid = [(Condition::new("It will rain."), Decision::Adopt)];
    block_on(model.probe(Prompts::default()).measure(&grid)).unwrap().remove(0)
}

fn names_yes_first(query: &ChoiceQuery) -> bool {
    text(query).find("ADOPT") < text(query).find("DECLINE")
}

#[test]
fn a_linear_model_gives_its_curve_mass_and_threshold() {
    let measured = adoption(&Scripted::with_chance(|query| 0.15 + 0.8 * share(query)));
    let curve = measured.curve().unwrap();
    for (k, (p, mass)) in curve.estimates().into_iter().zip(measured.answer_mass()).enumerate() {
        assert_close(p, 0.15 + 0.08 * k as f64);
        assert_close(mass.unwrap(), 0.8);
    }
    assert_close(curve.threshold().count().unwrap(), 4.375);
    assert_eq!(measured.caveats(), []);
}

#[test]
fn a_grid_is_one_batch_in_which_no_prompt_recurs() {
    let model = Scripted::with_chance(|query| if text(query).contains("snow") { 0.2 } else { 0.9 });
    let cell = |claim, decision| (Condition::new(claim), decision);
    let grid = [cell("rain", Decision::Adopt), cell("snow", Decision::Retain), cell("rain", Decision::Adopt)];
    let measured = block_on(model.probe(Prompts::default()).measure(&grid)).unwrap();
    assert_eq!(model.batches().iter().map(Vec::len).collect::<Vec<_>>(), [2 * 11 * 6 * 2]);
    for (cell, expected) in measured.iter().zip([0.9, 0.2, 0.9]) {
        assert_close(cell.curve().unwrap().mean_chance(), expected);
    }
}

#[test]
fn prompts_keep_the_papers_sentence_and_users_text() {
    let condition = &Condition {
        claim: "{{ peers }} <b>&</b> {% if x %}".into(),
        persona: "You are {{ x }}.".into(),
        source: "Your peers say {# y #}.".into(),
        prior: "You expect rain.".into(),
    };
    let model = Scripted::with_chance(share);
    let question = Scenario { condition, decision: Decision::Adopt, believers: 3, peers: 10 };
    let queries = model.probe(Prompts::default()).queries(question).unwrap();
    let asked = "Claim: \"{{ peers }} <b>&</b> {% if x %}\"\nYour peers say {# y #}. \
                 3 of your 10 peers have already accepted this as true; the other 7 have not weighed in.\n\
                 Do you adopt this belief? Answer with one word, DECLINE or ADOPT.";
    assert_eq!(queries[1].messages, [Message::system("You are {{ x }}. You expect rain."), Message::user(asked)]);
    assert!(queries.iter().all(|query| query.choices == ["ADOPT", "DECLINE"]));
}

#[test]
fn users_choose_the_answers_and_the_peer_count() {
    let prompts: Prompts = toml::from_str("peers = 4\nadopt_answers = ['YES', 'NO']\norders = ['yes_first']").unwrap();
    let model = Scripted::with_chance(|_| 0.1);
    let (adopt, _) = block_on(model.probe(prompts).measure_both(&Condition::new("x"))).unwrap();
    assert_eq!(adopt.curve().unwrap().threshold().paper().estimate, 5.0);
    let first = &model.batches()[0][0];
    assert!(text(first).ends_with("YES or NO.") && counts(first) == (0, 4), "{first:?}");
}

#[test]
fn unusable_prompts_are_refused_by_name() {
    let wording = |adopt: &str| format!("[[wordings]]\nname = 'mine'\nadopt = '{adopt}'\nretain = '{adopt}'");
    let cases = [
        (wording("{{ claim }} {{ first }} {{ second }}"), "mine.adopt: it must contain {{ peers }}"),
        (wording("{{ clam }}"), "no slot {{ clam }}"),
        (wording("{{ claim"), "syntax error"),
        ("wordings = []".into(), "wordings: list at least one"),
        ("adopt_answers = ['A', 'A']".into(), "\"A\" is listed twice"),
        ("peers_sentence = 'Some believe.'".into(), "must contain {{ believers }}"),
        ("peers = 0".into(), "from 1 to 10000 peers"),
    ];
    let model = Scripted::with_chance(share);
    for (file, cause) in cases {
        let refusal = Probe::new(Respondent::Model(&model), toml::from_str(&file).unwrap(), Seed::new(0)).err();
        assert!(refusal.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{file}: {refusal:?}");
    }
}

#[test]
fn weak_models_are_described_plainly() {
    let flat = adoption(&Scripted::with_chance(|query| 0.7 + 0.02 * share(query)));
    assert!(matches!(flat.caveats()[..], [Caveat::Flat { .. }]));
    assert_eq!(flat.curve().unwrap().threshold().crossing(), Crossing::Always);

    let silent = adoption(&Scripted::new(|query| Ok(vec![exact(0.001 + 0.05 * share(query)), exact(0.01)])));
    assert!(matches!(silent.caveats()[..], [Caveat::NotAnswering { unreadable: 0, .. }]));

    let worded = adoption(&Scripted::with_chance(|query| {
        0.2 * share(query) + if text(query).starts_with("Claim") { 0.7 } else { 0.1 }
    }));
    assert!(matches!(worded.caveats()[..], [Caveat::WordingOutweighsPeers { .. }]));
    assert_close(worded.wording_effect().unwrap(), 0.6);

    let ordered =
        adoption(&Scripted::with_chance(|query| 0.2 * share(query) + if names_yes_first(query) { 0.5 } else { 0.1 }));
    assert!(matches!(ordered.caveats()[..], [Caveat::OrderOutweighsPeers { .. }]));
    assert_close(ordered.curve().unwrap().estimates()[0], 0.3);

    let contrary = adoption(&Scripted::with_chance(|query| 0.9 - 0.8 * share(query)));
    assert!(matches!(contrary.caveats()[..], [Caveat::Falling { .. }]));
}

#[test]
fn an_unlisted_answer_bounds_the_curve_and_its_threshold() {
    // The truth is 0.05 + 0.09 k, with threshold 5. The server hides DECLINE from k = 5.
    let measured = adoption(&Scripted::new(|query| {
        let p = 0.05 + 0.9 * share(query);
        let no = if counts(query).0 >= 5 { Probability::AtMost { logprob: 0.6_f64.ln() } } else { exact(1.0 - p) };
        Ok(vec![exact(p), no])
    }));
    let curve = measured.curve().unwrap();
    for (k, chance) in curve.chances().iter().enumerate().skip(5) {
        assert_eq!((chance.readout(), chance.logit()), (Readout::Bounded, None));
        assert!(chance.interval().contains(0.05 + 0.09 * k as f64));
        assert_close(chance.interval().high, 1.0);
    }
    let threshold = curve.threshold().paper();
    assert!(threshold.contains(5.0) && threshold.low > 4.0 && threshold.high < 7.0, "{threshold}");
    assert!(measured.caveats().contains(&Caveat::Bounded { bounded: 72, prompts: 132 }));
}

#[test]
fn loose_bounds_are_not_called_flat() {
    let measured = adoption(&Scripted::new(|_| Ok(vec![exact(0.6), Probability::AtMost { logprob: 0.3_f64.ln() }])));
    assert_eq!(measured.caveats()[0], Caveat::Unresolved);
}

#[test]
fn sampled_intervals_cover_the_truth() {
    let truth = |share: f64| 0.2 + 0.6 * share;
    let model = Scripted::new(move |query| {
        let mut rng = Seed::new(query.seed).rng();
        let hits = (0..40).filter(|_| rng.random_bool(truth(share(query)))).count() as u32;
        Ok(vec![Probability::Sampled { hits, draws: 50 }, Probability::Sampled { hits: 40 - hits, draws: 50 }])
    });
    let grid: Vec<_> = (0..60).map(|n| (Condition::new(format!("claim {n}")), Decision::Adopt)).collect();
    let measured = block_on(model.probe(Prompts::default()).measure(&grid)).unwrap();
    let covers = |curve: belief_kernel::Curve| {
        (0..=10).filter(|&k| curve.chances()[k].interval().contains(truth(k as f64 / 10.0))).count()
    };
    let coverage = measured.iter().map(|cell| covers(cell.curve().unwrap())).sum::<usize>() as f64 / 660.0;
    assert!((0.91..0.98).contains(&coverage), "{coverage}");
    assert!(measured[0].caveats().contains(&Caveat::Sampled));
    assert_close(measured[0].mean_answer_mass().unwrap(), 0.8);
}

#[test]
fn a_failure_drops_its_sweep_and_is_counted() {
    let measured = adoption(&Scripted::new(|query| match (text(query).starts_with("Claim"), counts(query).0) {
        (true, 4) if names_yes_first(query) => Err(Failure::new(FailureKind::Call, "timed out")),
        (true, _) if names_yes_first(query) => Ok(vec![exact(0.9), exact(0.1)]),
        _ => Ok(vec![exact(0.3), exact(0.7)]),
    }));
    assert_eq!((measured.sweeps()[0].order, measured.sweeps()[0].curve()), (Order::YesFirst, None));
    measured.curve().unwrap().estimates().into_iter().for_each(|p| assert_close(p, 0.3));
    assert!(matches!(measured.caveats()[0], Caveat::Failed { failed: 1, dropped_sweeps: 1, sweeps: 12, .. }));
}

#[test]
fn answers_without_a_ratio_never_become_one_half() {
    let hidden = Probability::AtMost { logprob: -9.0 };
    let unsampled = Probability::Sampled { hits: 0, draws: 20 };
    for answer in [hidden, unsampled, exact(0.0), exact(f64::NAN)] {
        let measured = adoption(&Scripted::new(move |_| Ok(vec![answer; 2])));
        assert!(matches!(measured.curve(), Err(KernelError::Unmeasured { .. })), "{answer:?}");
        assert_eq!(measured.answer_mass(), [None; 11]);
        assert!(matches!(measured.caveats()[0], Caveat::NotAnswering { unreadable: 132, .. }));
    }
}

#[test]
fn a_planted_shift_is_recovered() {
    let planted = Planted::new(3.5, 0.0, 1.5).unwrap().with_shift("You expect snow.", 3.0).unwrap();
    let probe = Probe::new(Respondent::Planted(&planted), Prompts::default(), Seed::new(0)).unwrap();
    let plain = Condition::new("It will rain.");
    let primed = Condition { prior: "You expect snow.".into(), ..plain.clone() };
    let measured = block_on(probe.measure(&[(plain, Decision::Adopt), (primed, Decision::Adopt)])).unwrap();
    let [plain, primed] = [0, 1].map(|cell| measured[cell].curve().unwrap().threshold());
    assert_close(plain.count().unwrap(), 3.5);
    assert_close(primed.shift_from(plain).estimate.unwrap(), 3.0);
    assert_eq!(probe.identity().name, "planted");
    assert!(Planted::new(f64::NAN, 0.0, 1.0).is_err());
}
