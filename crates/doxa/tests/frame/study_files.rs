use doxa::Study;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::finish;

const KERNEL: &str = "[[experiment]]\nkind = \"kernel\"\n";

fn mistake(text: &str) -> String {
    Study::parse(text).err().unwrap_or_else(|| panic!("this was accepted:\n{text}")).to_string()
}

#[test]
fn mistakes_name_their_line_and_their_fix() {
    let cases = [
        (format!("titel = 'x'\n{KERNEL}"), "line 1: unknown key `titel`; did you mean `title`?"),
        (format!("{KERNEL}clam = 'x'"), "line 3: unknown key `clam`; did you mean `claim`?"),
        (format!("{KERNEL}Planted-Kernel = {{}}"), "did you mean `planted_kernel`?"),
        (format!("{KERNEL}\n[experiment.prompts]\npers = 6"), "line 5: unknown key `pers`; did you mean `peers`?"),
        (format!("{KERNEL}prompts.orders = ['yes_frist']"), "unknown value `yes_frist`; did you mean `yes_first`?"),
        (format!("{KERNEL}prompts.peers = -1"), "expected a whole number, 0 or more"),
        (format!("{KERNEL}zzz = 1"), "unknown key `zzz`; use one of `claim`, "),
        (format!("[[model]]\nnmae = 'x'\n{KERNEL}"), "line 2: unknown key `nmae`; did you mean `name`?"),
        (format!("model = 'x'\n{KERNEL}"), "line 1: write `[[model]]`"),
        (format!("[model]\nname = 'x'\n{KERNEL}"), "line 1: write `[[model]]`"),
        (format!("[shared]\nclam = 'x'\n{KERNEL}"), "line 2: unknown key `clam`; did you mean `claim`?"),
        (format!("{KERNEL}seed = 1"), "line 3: `seed` belongs to the whole study"),
        (format!("claim = 'x'\n{KERNEL}"), "line 1: `claim` belongs to an experiment"),
        (format!("{KERNEL}claim = “curly”"), "line 3: curly quotes"),
        (format!("{KERNEL}claim\u{a0}= 'x'"), "line 3: this line has a non-breaking space"),
        (format!("```toml\n{KERNEL}```"), "line 1: remove the ``` lines"),
        (format!(r#"{KERNEL}claim = "C:\Users\me""#), "line 3: a backslash"),
        (format!("format = 3\nnovelty = 1\n{KERNEL}"), "format 3, but this doxa reads only up to 2; upgrade doxa"),
        (format!("planted = true\n[[model]]\nname = 'x'\n{KERNEL}"), "a planted study has no model"),
        ("[[experiment]]\nkind = 'kernal'".into(), "line 2: unknown kind `kernal`; did you mean `kernel`?"),
        ("[[experiments]]\nkind = 'kernel'".into(), "did you mean `experiment`?"),
        ("[experiment]\nkind = 'kernel'".into(), "in double brackets"),
        ("[[experiment]]\nclaim = 'x'".into(), "this experiment needs a `kind`"),
        (String::new(), "there is nothing to run"),
    ];
    for (text, expected) in cases {
        let message = mistake(&text);
        assert!(message.contains(expected), "{text}\ngave: {message}");
    }
}

#[test]
fn shared_keys_reach_the_experiments_that_have_them_and_yield_to_their_own() {
    let text = format!(
        "planted = true\n[shared]\nplanted_kernel.threshold = 6.5\n\
         {KERNEL}{KERNEL}planted_kernel.threshold = 1.5\n[[experiment]]\nkind = 'coupling'"
    );
    let run = finish(Study::parse(&text).unwrap());
    let believes_at =
        |name: &str| run.json()[name]["p_adopt"].as_array().unwrap().iter().position(|p| p.as_f64() > Some(0.5));
    assert_eq!([believes_at("kernel"), believes_at("kernel-2")], [Some(7), Some(2)]);
}

#[test]
fn shared_tables_merge_and_a_claim_is_also_a_topic() {
    let text = "[shared]\nclaim = 'Ours.'\npersona = 'You doubt.'\nagents.prompts = 'mine.toml'\n\
                [[experiment]]\nkind = 'coupling'\nagents.samples = 3\n\
                [[experiment]]\nkind = 'diagnosis'\ntopic = 'flat-earth'\n\
                [[experiment]]\nkind = 'coupling'\nclaim = 'Its own.'";
    let resolved: toml::Table = Study::parse(text).unwrap().to_toml().unwrap().parse().unwrap();
    let [first, second, third] = [0, 1, 2].map(|at| &resolved["experiment"][at]);
    assert_eq!(first["agents"]["prompts"].as_str(), Some("mine.toml"));
    assert_eq!(first["agents"]["samples"].as_integer(), Some(3));
    assert_eq!(first["topic"]["claim"].as_str(), Some("Ours."));
    assert_eq!(first["persona"]["description"].as_str(), Some("You doubt."));
    assert_eq!(second["topic"]["name"].as_str(), Some("flat-earth"));
    assert_eq!(third["topic"]["claim"].as_str(), Some("Its own."));
}

#[test]
fn resolved_settings_read_back_as_themselves() {
    let text = format!("seed = {}\ntitle = '''a \"b\"\nc'''\n[[model]]\nname = 'm'\n{KERNEL}name = 'mine'", u64::MAX);
    let resolved = Study::parse(&text).unwrap().to_toml().unwrap();
    assert!(resolved.starts_with("format = 2\n") && resolved.contains("adopt_answers"), "{resolved}");
    assert_eq!(Study::parse(&resolved).unwrap().to_toml().unwrap(), resolved);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_study_is_read_or_refused_by_name(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, r#"[\]\[{}=.,"'`\n#a-z0-9é“-]{0,4}"#), 1..4),
    ) {
        let mut text: Vec<char> = Study::parse(KERNEL).unwrap().to_toml().unwrap().chars().collect();
        for (at, length, insert) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + length).min(text.len()), insert.chars());
        }
        match Study::parse(&String::from_iter(text)) {
            Ok(study) => prop_assert!(Study::parse(&study.to_toml().unwrap()).is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("the study")),
        }
    }
}
