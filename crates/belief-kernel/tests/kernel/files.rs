use belief_kernel::{Condition, Kernel, Planted, Prompts, Readout};
use llm_backend::Probability;
use pollster::block_on;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use study_tables::Table;

use crate::scripted::{Scripted, counts, exact};

fn read(text: &str) -> Result<Kernel, String> {
    Kernel::from_table(&Table::from_text("k.csv", text)).map_err(|error| error.to_string())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = read("k,p_adopt,p_retain\n0,0.1,0.7\n1,0.4,0.8\n2,0.9,1\n").unwrap();
    assert_eq!(clean.adopt().estimates(), [0.1, 0.4, 0.9]);
    assert_eq!(clean.retain().unwrap().estimates(), [0.7, 0.8, 1.0]);
    for saved in [
        "0,0.1,0.7\n1,0.4,0.8\n2,0.9,1",
        "\u{feff}My kernel\r\nP_Retain;K;p adopt;note\r\n1;2;0,9;x\r\n\r\n0,7;0;0,1;\r\n0,8;1;0,4;\r\n",
        "k\tp_adopt\tp_retain\n0.0\t1e-1\t.7\n1\t0.4\t0.8\n2\t0.9\t1.0\n",
    ] {
        assert_eq!(read(saved).as_ref(), Ok(&clean), "{saved}");
    }
    for adoption_only in ["k,p_adopt\n0,0.1\n1,0.4\n", "k,p_adopt,p_retain\n0,0.1,\n1,0.4,\n"] {
        assert_eq!(read(adoption_only).unwrap().retain(), None);
    }
}

#[test]
fn a_bad_table_is_refused_with_its_cause() {
    for (rows, cause) in [
        ("0,0.1,1\n2,0.9,1", "no row for k = 1"),
        ("1,0.1,1\n2,0.9,1", "no row for k = 0"),
        ("0,0.1,1", "no row for k = 1"),
        ("0,0.1,1\n0,0.9,1", "line 3: k = 0 appears twice"),
        ("0,10,1\n1,90,1", "line 2: p_adopt: 10 is not a probability"),
        ("0,0.1,1\n1,NaN,1", "line 3"),
        ("0,0.1,1\n1,0.9,", "line 3: p_retain is empty"),
        ("0,0.1,1\n1000000000,0.9,1", "from 1 to 10000 peers"),
    ] {
        let refusal = read(&format!("k,p_adopt,p_retain\n{rows}\n")).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let refusal = read("k,p_adopt,adopt_low,adopt_high\n0,0.1,0,0.3\n1,0.9,0.7,1\n").unwrap_err();
    assert!(refusal.contains("give its adopt_readout"), "{refusal}");
}

#[test]
fn saving_keeps_bounds_and_json_keeps_the_record() {
    let model = Scripted::new(|query| {
        Ok(vec![exact(0.7), if counts(query).0 > 5 { Probability::AtMost { logprob: -4.0 } } else { exact(0.2) }])
    });
    let (probe, condition) = (model.probe(Prompts::default()), Condition::new("=1+1"));
    let (adopt, retain) = block_on(probe.measure_both(&condition)).unwrap();
    let bare = Kernel::new(adopt.curve().unwrap(), Some(retain.curve().unwrap())).unwrap();
    let recorded = bare.clone().with_record(probe.record(&condition));
    assert_eq!(bare.readout(), Readout::Bounded);

    let folder = tempfile::tempdir().unwrap();
    for (name, expected) in [("k.json", &recorded), ("k.csv", &bare)] {
        recorded.save(folder.path().join(name)).unwrap();
        assert_eq!(&Kernel::load(folder.path().join(name)).unwrap(), expected);
    }
}

#[test]
fn the_first_json_format_loads_and_a_newer_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: String| {
        std::fs::write(folder.path().join("k.json"), text).unwrap();
        Kernel::load(folder.path().join("k.json")).map_err(|error| error.to_string())
    };
    let point = |p| format!(r#"{{"estimate": {p}, "low": {p}, "high": {p}, "readout": "exact"}}"#);
    let file =
        |p| format!(r#"{{"format": 1, "record": null, "adopt": [{}, {}], "retain": null}}"#, point(0.1), point(p));
    assert_eq!(load(file(0.9)).unwrap().adopt().estimates(), [0.1, 0.9]);
    assert!(load(file(1.9)).unwrap_err().contains("not a probability"));
    assert!(load(r#"{"format": 3, "curves": []}"#.into()).unwrap_err().contains("format 3"));
}

#[test]
fn a_prompts_file_from_windows_gives_the_same_prompts_and_an_empty_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &str| {
        std::fs::write(folder.path().join("prompts.toml"), text).unwrap();
        Prompts::load(folder.path().join("prompts.toml")).map_err(|error| error.to_string())
    };
    let saved = format!("\u{feff}{}", include_str!("../../data/prompts.toml").replace('\n', "\r\n"));
    assert_eq!(load(&saved), Ok(Prompts::default()));
    assert!(load("\n").unwrap_err().contains("the file is empty"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_table_round_trips_exactly(threshold in -5.0..15.0, slope in -9.0..9.0) {
        let kernel = Planted::new(threshold, 1.0, slope).unwrap().kernel().unwrap();
        prop_assert_eq!(read(&kernel.to_csv()), Ok(kernel));
    }

    #[test]
    fn any_text_gives_a_kernel_or_names_the_file(text in "(k,p_adopt,p_retain\n)?([0-2][,;][-01.e\",]{0,4}\n){0,4}") {
        match read(&text) {
            Ok(kernel) => prop_assert!(kernel.adopt().estimates().iter().all(|p| (0.0..=1.0).contains(p))),
            Err(refusal) => prop_assert!(refusal.starts_with("k.csv"), "{}", refusal),
        }
    }
}
