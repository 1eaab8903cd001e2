//! A model whose replies a page, a spreadsheet or a template would run.

use crate::script::{honest, ok, saying};
use crate::server::Server;
use crate::support::Desk;

const REPLY: &str = "=1+1 <script>alert(x)</script> {{ claim }} {% raise %}";
const STUDY: &str = "[[experiment]]\nkind = 'coupling-town-halls'\nreplicates = 2\nagents.samples = 2\n\
                     [[experiment]]\nkind = 'coupling'\nagents.samples = 2\n";

#[test]
fn replies_stay_text_in_later_prompts_and_in_every_file() {
    let server = Server::start(|request| {
        let is_a_speech = request.prompt().contains("sentence");
        if is_a_speech || request.prompt().contains("scorns") { ok(saying(REPLY)) } else { honest(request) }
    });
    let desk = Desk::new();
    desk.write("study.toml", STUDY);
    desk.run(&format!("run study.toml --out out --base-url {}", server.url()));
    assert!(server.requests().iter().any(|request| request.prompt().contains(REPLY)));

    for (name, contents) in desk.files("out") {
        let is_markup = name.ends_with(".html") || name.ends_with(".svg");
        assert!(!(is_markup && String::from_utf8(contents).unwrap().contains("<script")), "{name}");
    }
    let tables = desk.results("out");
    for (name, table) in &tables {
        assert!(!table.split([',', '\n', '"']).any(|cell| cell.starts_with('=')), "{name}");
    }
    // Once as a speech, and once as a reply that was no rating.
    assert!(tables.values().filter(|table| table.contains(&format!("'{REPLY}"))).count() >= 2);
}
