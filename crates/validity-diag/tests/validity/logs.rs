use opinion_dynamics::{Planted, Runs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use social_graph::Graph;
use study_tables::Table;
use validity_diag::{Diagnosis, DiagnosisError, Evidence, Log, Scale, Verdict};

use crate::support::{assert_close, complete, runs, star};

/// A run, a round, an agent and an opinion.
type Row = (usize, usize, usize, f64);

fn drifting(network: &std::sync::Arc<Graph>) -> Runs {
    runs(Planted { eta: 0.08, prior: 30.0, noise: 1.0, ..Planted::default() }, network, 1)
}

fn rows(runs: &Runs) -> Vec<Row> {
    let mut rows = Vec::new();
    for run in &runs.complete {
        for (round, opinions) in run.opinions.iter().enumerate() {
            rows.extend(opinions.iter().enumerate().map(|(agent, &opinion)| (run.society, round, agent, opinion)));
        }
    }
    rows
}

fn csv(rows: impl IntoIterator<Item = Row>) -> String {
    let lines = rows.into_iter().map(|(run, round, agent, opinion)| format!("{run},{round},{agent},{opinion}\n"));
    "run,round,agent,opinion\n".to_owned() + &lines.collect::<String>()
}

fn judge(text: &str, scale: &str, network: Option<&Graph>) -> Result<Diagnosis, DiagnosisError> {
    Log::read(&Table::from_text("runs.csv", text), scale.parse()?)?.evidence(network)?.diagnose()
}

#[track_caller]
fn assert_same(found: &Diagnosis, expected: &Diagnosis) {
    assert_eq!((found.verdict, found.runs, found.rounds), (expected.verdict, expected.runs, expected.rounds));
    assert_close(found.slope.low, expected.slope.low, 1e-9);
    assert_close(found.contraction.unwrap().high, expected.contraction.unwrap().high, 1e-9);
    assert_close(found.bias.high / found.scale.span(1.0), expected.bias.high, 1e-9);
}

#[test]
fn a_log_in_any_form_gives_the_diagnosis_of_its_runs() {
    let runs = drifting(&complete());
    let (expected, rows) = (Evidence::of(&runs).unwrap().diagnose().unwrap(), rows(&runs));
    let mut shuffled = rows.clone();
    shuffled.sort_by(|a, b| a.3.total_cmp(&b.3));
    let exported = rows.iter().map(|(run, round, agent, opinion)| {
        let name = if round % 2 == 0 { "Zoë" } else { "Zoe\u{308}" };
        format!("{};{name} #{agent};\"a; b\";{round},0;run {run}\r\n", opinion.to_string().replace('.', ","))
    });
    let forms = [
        csv(shuffled),
        "\"Sweep (tool 1.0)\",\"Layout 2\"\n\"x0\",\"x1\",\"y0\",\"y1\"\n\"-5\",\"5\",\"-5\",\"5\"\n".to_owned()
            + &csv(rows.clone()),
        csv(rows.clone()).split_once('\n').unwrap().1.replace(',', "\t"),
        csv(rows.iter().copied().filter(|row| row.1 % 4 == 0)),
        csv(rows.iter().map(|&(run, round, agent, opinion)| (run, round + 1, 6 * run + agent, opinion))),
        "\u{feff}Pilot\r\n\r\nOpinion;Agent ID;Note;Step;Run\r\n".to_owned() + &exported.collect::<String>(),
    ];
    for form in forms {
        assert_same(&judge(&form, "0,100", None).unwrap(), &expected);
    }
    for (scale, low, high) in
        [("1-7", 1.0, 7.0), ("-1,1", -1.0, 1.0), ("0 to 1000", 0.0, 1000.0), ("-3--1", -3.0, -1.0)]
    {
        let rescaled = rows.iter().map(|&(run, round, agent, x)| (run, round, agent, low + x * (high - low) / 100.0));
        assert_same(&judge(&csv(rescaled), scale, None).unwrap(), &expected);
    }
}

#[test]
fn a_known_network_weights_the_means() {
    let runs = drifting(&star());
    let mut rows = rows(&runs);
    rows.reverse();
    let text = csv(rows);
    assert_same(&judge(&text, "0,100", Some(&star())).unwrap(), &Evidence::of(&runs).unwrap().diagnose().unwrap());
    let stranger = judge(&format!("{text}0,0,Ana,5\n"), "0,100", Some(&star())).unwrap_err();
    assert!(stranger.to_string().contains("no node \"Ana\""), "{stranger}");
}

#[test]
fn an_incomplete_run_is_dropped_whole_and_counted() {
    let all = rows(&drifting(&complete()));
    let expected = judge(&csv(all.iter().copied().filter(|row| row.0 != 3)), "0,100", None).unwrap();
    let losses: [fn(&Row) -> bool; 5] = [
        |row| (row.1, row.2) == (4, 5),
        |row| (row.1, row.2) == (0, 0),
        |row| row.1 == 2,
        |row| row.1 == 0,
        |row| row.1 > 0,
    ];
    for lost in losses {
        let found = judge(&csv(all.iter().copied().filter(|row| row.0 != 3 || !lost(row))), "0,100", None).unwrap();
        assert_eq!(found, Diagnosis { dropped: 1, ..expected.clone() });
    }
    for (mark, lost) in ["", "NA", "NaN", "null", "\"NA\""].into_iter().zip(losses) {
        let marked =
            all.iter().map(|&row| if row.0 == 3 && lost(&row) { (row.0, row.1, row.2, f64::NAN) } else { row });
        let found = judge(&csv(marked).replace("NaN", mark), "0,100", None).unwrap();
        assert_eq!(found, Diagnosis { dropped: 1, ..expected.clone() });
    }
    assert_eq!(expected.verdict, Verdict::Mixed);
}

#[test]
fn a_log_that_cannot_be_judged_is_refused_with_its_cause() {
    let all = rows(&drifting(&complete()));
    let keeping = |keep: fn(&Row) -> bool| csv(all.iter().copied().filter(keep));
    let with = |row: &str| format!("{}{row}\n", keeping(|_| true));
    let refusals = [
        (with("25,0,0,high"), "runs.csv, line 752: opinion is \"high\""),
        ("run,round,A,B,C\n1,0,24,13,6\n".into(), "a column for each agent, reshape it"),
        ("run,agent,before,after\n1,A,24,13\n".into(), "a column for each round, reshape it"),
        (keeping(|_| true).replace("run,round,agent,opinion", "0,1,2,3"), "pandas' default header"),
        (with("25,0,0,140"), "line 752: the opinion 140 is outside the scale"),
        (with("25,0.5,0,1"), "line 752: round is \"0.5\""),
        (with("0,0,0,1"), "line 752: agent \"0\" already has an opinion in round 0 of run \"0\", on line 2"),
        (keeping(|row| (row.0, row.1) != (3, 4)), "run \"3\" lasts 3 rounds"),
        (keeping(|row| row.1 == 4), "no round after its start"),
        (
            keeping(|row| row.0 < 9 || (row.1, row.2) != (1, 1)),
            "16 were dropped as incomplete (first, run \"9\": agent \"1\" has no opinion in round 1)",
        ),
        (csv(all.iter().map(|&(run, round, agent, x)| (run, round, agent, x / 10.0))), "--scale"),
        ("run,round,agent,belief\n1,0,a,5\n".into(), "opinion"),
    ];
    for (text, expected) in refusals {
        let error = judge(&text, "0,100", None).unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}: {error}");
    }
    for scale in ["", "7", "7,1", "1,1", "0,inf", "nan,1", "1,2,3"] {
        assert!(scale.parse::<Scale>().is_err(), "{scale}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_log_gives_finite_numbers_or_an_error(
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[0-9,;.\"e\n-]{0,2}|\\PC|18446744073709551615"), 0..4),
        scale in "0,100|0,100|0,100|[-0-9.,e:to ]{0,7}",
    ) {
        let row = |at: usize| (at / 4, at / 2 % 2, at % 2, (at / 4 * 7 + at % 3) as f64);
        let mut text: Vec<String> = csv((0..48).map(row)).chars().map(String::from).collect();
        edits.into_iter().for_each(|(at, replacement)| *at.get_mut(&mut text) = replacement);
        if let Ok(found) = judge(&text.concat(), &scale, None) {
            prop_assert!([found.slope, found.bias].iter().all(|x| x.half_width().is_finite() && x.contains(x.estimate)));
        }
    }
}

#[test]
fn an_agent_who_hears_nobody_does_not_hide_the_prior_of_its_followers() {
    let network =
        Graph::parse("ties", "source,target\n0,1\n1,2\n2,3\n3,4\n4,5\n", social_graph::Direction::Directed).unwrap();
    let agents = (0..12).flat_map(|run| (0..6).map(move |agent| (run, agent, 10.0 + 7.0 * run as f64)));
    let rows = agents.flat_map(|(run, agent, start)| {
        [(run, 0, agent, start), (run, 1, agent, if agent == 0 { start } else { 50.0 })]
    });
    let log = Log::read(&Table::from_text("log", csv(rows)), Scale::default()).unwrap();
    assert_eq!(log.evidence(Some(&network)).unwrap().diagnose().unwrap().verdict, Verdict::Artifact);
}
