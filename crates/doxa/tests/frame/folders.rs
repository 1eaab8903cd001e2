use std::collections::BTreeSet;
use std::fs;

use doxa::{Destination, Figure, Kinds, Report, Study};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::tempdir;

use crate::support::{Gallery, HOSTILE, files, finish, gallery};

#[test]
fn a_new_or_empty_folder_is_the_result_folder_and_a_used_one_is_left_alone() {
    let home = tempdir().unwrap();
    let out = home.path().join("new/out");
    let destination = Destination::At(out.clone());
    assert_eq!(gallery("first").save(&destination, None).unwrap(), out);
    let first = files(&out);
    assert!(first["cells.csv"].starts_with("first,draw,missing\nfirst,0."));

    assert_eq!(gallery("second").save(&destination, None).unwrap(), out.join("gallery"));
    assert_eq!(gallery("third").save(&destination, None).unwrap(), out.join("gallery-2"));
    let mut after = files(&out);
    after.retain(|name, _| !name.starts_with("gallery"));
    assert_eq!(after, first);
}

#[test]
fn runs_that_finish_together_get_a_folder_each() {
    let home = tempdir().unwrap();
    let destination = &Destination::At(home.path().into());
    let folders: BTreeSet<_> = std::thread::scope(|scope| {
        let save = |n: u8| (gallery(&format!("run{n}")).save(destination, None).unwrap(), n);
        let threads: Vec<_> = (0..4).map(|n| scope.spawn(move || save(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (folder, n) in folders {
        assert!(fs::read_to_string(folder.join("cells.csv")).unwrap().starts_with(&format!("run{n}")));
    }
}

#[test]
fn an_unusable_destination_is_found_before_the_run() {
    let home = tempdir().unwrap();
    fs::write(home.path().join("file"), "").unwrap();
    let error = Destination::At(home.path().join("file/out")).check().unwrap_err();
    assert!(error.to_string().ends_with("file is a file; give `--out` a folder"), "{error}");
    Destination::At(home.path().join("a/b")).check().unwrap();
    assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
}

#[test]
fn an_input_is_kept_as_it_was_when_read() {
    let home = tempdir().unwrap();
    fs::write(home.path().join("ties.csv"), "source,target\na,b\n").unwrap();
    fs::write(home.path().join("s.toml"), "planted = true\n[[experiment]]\nkind = 'spread'\ngraph = 'ties.csv'")
        .unwrap();
    let run = finish(Study::load(home.path().join("s.toml")).unwrap());
    fs::remove_file(home.path().join("ties.csv")).unwrap();
    let folder = run.save(&Destination::Inside(home.path().into()), None).unwrap();
    assert_eq!(files(&folder)["inputs/ties.csv"], "source,target\na,b\n");
}

#[test]
fn a_report_of_several_experiments_sums_them_up() {
    let of = |text: &str| Gallery { text: text.into() };
    let summary = finish(Study::new("pair", "").with(of("Why?")).with(of("How?"))).report().to_string();
    assert!(summary.contains("\nWhy?\n  Why?: Why? (!)\n  second: Why? (!)\n"), "{summary}");
    assert!(summary.contains("  second: Holds: 2. Does not hold: 0. Cannot tell: 0.\n"), "{summary}");
    assert!(summary.contains("! Why?: Why?\n! How?: How?\n! second: Why?\n! second: How?\n"), "{summary}");
}

#[test]
fn a_symbol_is_explained_once_and_a_figure_names_its_claim() {
    let page = gallery("Its γ is large, unlike p_ft2.").report().to_html().unwrap();
    assert_eq!((page.matches("<dfn>γ</dfn>").count(), page.matches("<dfn>").count()), (1, 1));
    assert_eq!(page.matches("“Its γ is large, unlike p_ft2.”").count(), 6);
}

#[test]
fn a_kind_of_ones_own_reloads_from_its_folder() {
    let home = tempdir().unwrap();
    let first = gallery("text").save(&Destination::Inside(home.path().into()), None).unwrap();
    let refusal = Study::load(first.join("study.toml")).err().unwrap().to_string();
    assert!(refusal.contains("unknown kind `gallery`"), "{refusal}");
    let reloaded = Kinds::default().with::<Gallery>().load(first.join("study.toml")).unwrap();
    let second = finish(reloaded).save(&Destination::Inside(home.path().into()), None).unwrap();
    assert_eq!(files(&second), files(&first));
}

#[test]
fn a_study_runs_on_another_thread_and_tells_its_observer() {
    let (sender, begun) = std::sync::mpsc::channel();
    let study = Study::of(Gallery { text: "a".into() }).with_named("again", Gallery { text: "b".into() });
    let study = study.observed_by(std::sync::Arc::new(move |event| {
        if let doxa::Event::Experiment { name, number, total } = event {
            sender.send(format!("{name} {number}/{total}")).unwrap();
        }
    }));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(runtime.spawn(study.run_on(&[]))).unwrap().unwrap();
    assert_eq!(begun.try_iter().collect::<Vec<_>>(), ["gallery 1/2", "again 2/2"]);
}

#[test]
fn a_report_is_redrawn_exactly_from_its_stored_results() {
    let home = tempdir().unwrap();
    let folder = gallery("text").save(&Destination::Inside(home.path().into()), None).unwrap();
    let before = files(&folder);
    fs::remove_file(folder.join("report.html")).unwrap();
    fs::remove_dir_all(folder.join("figures")).unwrap();
    Report::load(&folder).unwrap().draw_into(&folder).unwrap();
    assert_eq!(files(&folder), before);
}

#[test]
fn a_newer_or_damaged_folder_is_refused_by_name() {
    let home = tempdir().unwrap();
    for (stored, expected) in [(r#"{"format": 3}"#, "upgrade doxa"), (r#"{"format": 1, "ti"#, "is damaged")] {
        fs::write(home.path().join("report.json"), stored).unwrap();
        let message = Report::load(&home).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn hostile_text_stays_text_in_every_file() {
    for text in HOSTILE {
        let home = tempdir().unwrap();
        gallery(text).save(&Destination::At(home.path().join("out")), None).unwrap();
        for (name, contents) in files(home.path()) {
            assert!(name.starts_with("out/"), "{name} escaped the folder");
            if name.ends_with(".html") || name.ends_with(".svg") {
                assert!(!contents.contains("<script") && !contents.contains(">49<"), "{name}");
            } else if name.ends_with(".csv") {
                assert!(!contents.split([',', '\n']).any(|cell| cell.starts_with('=')), "{name}");
            }
        }
        let page = fs::read_to_string(home.path().join("out/report.html")).unwrap();
        let shown = text.replace('<', "&lt;").replace('>', "&gt;").replace('/', "&#x2f;");
        assert!(page.contains(&format!("<h1>{shown}</h1>")));
    }
}

#[test]
fn the_terminal_gets_no_control_characters() {
    let summary = gallery("red\u{1b}[31m\rbell\u{7}").report().to_string();
    assert!(summary.contains("red [31m bell") && !summary.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn subjects_stand_side_by_side() {
    let run = gallery("first");
    assert!(run.report().to_string().contains("first    0.25 [0.15, 0.35]  0.75 [0.65, 0.85]"), "{}", run.report());
    let second = &run.json()["models"][1];
    assert_eq!((&second["model"], &second["value"]), (&"second".into(), &0.75.into()));
    assert_eq!(second["cautions"], serde_json::json!([{ "kind": "other", "message": "first" }]));
    assert_eq!(run.outcome::<Gallery>("gallery").unwrap().subjects[1].value, 0.75);
}

#[test]
fn experiments_of_one_kind_keep_their_own_files_and_results() {
    let of = |text: &str| Gallery { text: text.into() };
    let run = finish(Study::new("pair", "").with(of("a")).with_named("again", of("b")).planted(true));
    let names: Vec<_> = run.tables().iter().map(|table| table.name.as_str()).collect();
    assert_eq!(names, ["cells.csv", "again-cells.csv"], "planted agents replicate nothing");
    assert_eq!(run.json()["again"]["models"][0]["model"], "b");
    assert_eq!(run.json()["planted"], true);
    assert!(run.report().to_html().unwrap().contains("planted agents"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_and_text_can_be_drawn_and_stored(
        text in ".{0,80}",
        points in prop::collection::vec((prop::num::f64::ANY, prop::num::f64::ANY), 0..6),
    ) {
        let values: Vec<f64> = points.iter().map(|point| point.1).collect();
        let figure = Figure::new("any", &text, text.as_str(), text.as_str())
            .dashed(&text, points.clone())
            .bars("bars", points.clone())
            .histogram("histogram", &values, points.first().copied().unwrap_or_default(), 5)
            .heat("heat", [values.clone()])
            .diagonal("");
        let stored: Figure = serde_json::from_str(&serde_json::to_string(&figure).unwrap()).unwrap();
        prop_assert_eq!(stored.to_svg(), figure.to_svg());
    }
}
