use coupling_gain::Persona;
use doxa::roster::Roster;
use doxa::{Context, FromName};
use social_graph::{Direction, Graph};

use crate::support::{planted, study};

fn read(graph: &Graph, text: &str, persona: &str) -> doxa::Result<Roster> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Context::default().roster(file.path(), graph, &Persona::find(persona)?)
}

fn trio() -> Graph {
    Graph::parse("ties", "source,target\nAna,Bo\nBo,Cy\n", Direction::Undirected).unwrap()
}

fn personas(roster: &Roster) -> Vec<&str> {
    roster.class_of().iter().map(|&class| roster.classes()[class as usize].persona.description.as_str()).collect()
}

#[test]
fn a_spreadsheets_roster_gives_classes_starts_and_groups_in_the_networks_order() {
    let text =
        "\u{feff}Start;Node;Committed;Job title;Model\r\n12,5;Cy;TRUE;cook;b\r\n;Ana;;cook;a\r\n80;Bo;no;cook;b\r\n";
    let roster = read(&trio(), text, "You are a {{ job_title }}.").unwrap();
    assert_eq!(roster.start_numbers(0.0..=100.0).unwrap(), [None, Some(80.0), Some(12.5)]);
    assert_eq!((roster.committed(), roster.class_of()), (&[false, false, true][..], &[1, 0, 0][..]));
    assert_eq!((personas(&roster), roster.models()), (vec!["You are a cook."; 3], vec!["b", "a"]));
    assert_eq!(roster.groups("model").unwrap().members(), [vec![1, 2], vec![0]]);
}

#[test]
fn cells_stay_text_and_numbers_compare_as_numbers() {
    let text = "node,age,motto,persona\nAna,9,{{ 7 * 7 }},\nBo,41,<b>&,\nCy,30,x,I am {{ age }}\n";
    let roster = read(&trio(), text, "{{ node }}, {{ 'old' if age > 30 else 'young' }}: {{ motto }}").unwrap();
    assert_eq!(personas(&roster), ["Ana, young: {{ 7 * 7 }}", "Bo, old: <b>&", "I am {{ age }}"]);
}

#[test]
fn each_mistake_is_refused_with_its_line() {
    for (text, persona, expected) in [
        ("node\nAna\nBob\nCy\n", "default", "line 3: the network has no node \"Bob\""),
        ("node\nAna\nBo\nAna\n", "default", "line 4: node \"Ana\" already has a row, on line 2"),
        ("node\nAna\nCy\n", "default", "line 3: the roster ends with no row for node \"Bo\""),
        ("node,age\nAna,1\nBo,2\nCy,3\n", "You are {{ aeg }}.", "line 2: the persona uses {{ aeg }}"),
        ("node,age\nAna,1\nBo,\nCy,3\n", "You are {{ age }}.", "line 3: age is missing"),
        ("node,persona\nAna,default\nBo,stuborn\nCy,default\n", "default", "line 3: there is no built-in persona"),
        ("node,committed\nAna,no\nBo,no\nCy,maybe\n", "default", "line 4: committed is \"maybe\""),
        ("node,model\nAna,a\nBo,\nCy,a\n", "default", "line 3: model is missing"),
        ("Ana\nBo\nCy\n", "default", "needs a header"),
    ] {
        let message = read(&trio(), text, persona).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_model_is_known_by_its_label_before_any_is_opened() {
    let text = "[[model]]\nname = 'no/such'\nlabel = 'small'\n[[model]]\nname = 'nor/this'\n\
                [[experiment]]\nkind = 'diagnosis'\nroster = 'r.csv'";
    let check = |roster| study(text, &[("r.csv", roster)]).and_then(|(_folder, study)| study.check().map(drop));
    check("node,model\nAna,small\nBo,this\n").unwrap();
    let message = check("node,model\nAna,small\nBo,large\n").unwrap_err().to_string();
    assert!(message.contains("line 3: model is \"large\"") && message.contains("small, this"), "{message}");
}

#[test]
fn planted_agents_stand_in_by_name_and_otherwise_in_order() {
    let json = planted("diagnosis", "agents.samples = 2", "node,model\nAna,x\nBo,averager\nCy,x\n").unwrap();
    assert_eq!(json["model"], "planted x + planted averager");
    // The first planted agent that no row names has a group γ of 0.42, and is anchored.
    assert!(json["forecast_error"]["prior"]["estimate"].as_f64().unwrap() < 3.0);
    assert_eq!(json["classes"].as_array().unwrap().len(), 2);
}
