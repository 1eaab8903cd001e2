//! GraphML beyond what the recorded files show.

use crate::support::*;

const KEYS: &str = r#"<key id="w" for="edge" attr.name="Weight"><default>2</default></key>
<key id="b" for="node" attr.name="block"/><key id="art" for="node"/>"#;

fn document(default: &str, body: &str) -> String {
    format!("<?xml version='1.0'?>\n<graphml>{KEYS}\n<graph edgedefault='{default}'>\n{body}</graph></graphml>")
}

#[test]
fn directions_defaults_and_foreign_data_are_respected() {
    let body = r#"<node id="a"><data key="art"><y:Shape><y:Label>ignored</y:Label></y:Shape></data></node>
        <!-- <node id="ghost"/> --><node id="lone"/>
        <edge source="a" target="b"/>
        <edge source="b" target="c" directed="false"><desc>both</desc><data key="w"><![CDATA[3]]></data></edge>"#;
    assert_eq!(outline(&read(&document("directed", body))), "a>b:2 b>c:3 c>b:3 lone");
    assert_eq!(outline(&read(&document("undirected", body))), "a-b:2 b-c:3 lone");
}

#[test]
fn blocks_are_numbered_in_ascending_order() {
    let blocks = |names: [&str; 3]| {
        let nodes =
            names.iter().zip(0..).map(|(name, id)| format!("<node id='{id}'><data key='b'>{name}</data></node>"));
        read(&document("undirected", &nodes.collect::<String>())).blocks().unwrap().to_vec()
    };
    assert_eq!(blocks(["10", "9", "10"]), [1, 0, 1]);
    assert_eq!(blocks(["sales", "legal", "audit"]), [2, 1, 0]);
}

#[test]
fn broken_documents_are_refused_with_their_cause() {
    let cases = [
        ("", "no nodes"),
        ("<edge source='a'/>", "line 5: a <edge> has no target"),
        ("<edge source='a' target='b'><data key='w'>NaN</data></edge>", "not a finite number"),
        ("<node id='a'><graph/></node>", "nested"),
        ("<hyperedge/>", "hyperedges"),
        ("<node id='a'>", "line 5"),
        ("<node id='a'><data key='b'>0</data></node><node id='c'/>", "1 blocks were given for 2 nodes"),
    ];
    for (body, cause) in cases {
        assert_refused(&document("undirected", body), cause);
    }
    assert_refused("<graphml><graph><node id='a'/>", "incomplete");
    assert_refused("<?xml version='1.0'?><gexf></gexf>", "not GraphML");
}
