//! Edge lists as people save and type them.

use social_graph::{Direction, Graph, Repairs};

use crate::support::*;

#[test]
fn separators_headers_and_line_endings_make_no_difference() {
    for nodes in [["1", "2", "3"], ["ann", "bob", "cat"]] {
        let [a, b, c] = nodes;
        for separator in [",", ";", "\t", " ", "   ", ", "] {
            for header in [None, Some(["source", "target"]), Some(["From", "To"]), Some(["node_1", "node_2"])] {
                for (start, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("\n", "\n\n"), ("# note\n% note\n", "\r")] {
                    let rows = header.into_iter().chain([[a, b], [b, c]]).map(|row| row.join(separator) + end);
                    let text = start.to_owned() + &rows.collect::<String>();
                    assert_eq!(outline(&read(&text)), format!("{a}-{b} {b}-{c}"), "{text:?}");
                }
            }
        }
    }
}

#[test]
fn ordinary_files_are_read_rightly() {
    let cases = [
        ("room#4 50%\n# a comment\n50% hall\n", "50%-hall 50%-room#4"),
        ("\"Lee, Ann\",José García\nJosé García,\"say \"\"hi\"\"\"\n", "José García-Lee, Ann José García-say \"hi\""),
        ("Lee, Ann\tBo Yu\nBo Yu\tCy\n", "Bo Yu-Cy Bo Yu-Lee, Ann"),
        ("Zoë,a\nZoe\u{308},b\n", "Zoë-a Zoë-b"),
        ("Office ties, March\n\nNote,WEIGHT,Target,Source\nx,2,b,a\n,3,c,b\n", "a-b:2 b-c:3"),
        ("source;target;weight\na;b;0,5\nb;c;1,25\n", "a-b:0.5 b-c:1.25"),
        ("source\ttarget\tweight\na\tb\t2\nb\tc\t\nd\t\t\n", "a-b:2 b-c d"),
        ("1 2\n2 1\n1 2\n", "1-2"),
        ("1,2,0.5\n2,1,0.5\n", "1-2:0.5"),
        ("5 1000000000\n1 5\n18446744073709551616 5\n", "1-5 1000000000-5 18446744073709551616-5"),
        ("007,7\n7,+7\n", "+7-7 007-7"),
        ("source,target\n1,2.0\n2,3.0\n4,\n", "1-2.0 2.0-3.0 4"),
        ("\"from\",\"to\"\n1e+05,1\n2,100000\n2e+08,2\n3,200000000\n", "1-100000 100000-2 2-200000000 200000000-3"),
        ("# Directed graph: web.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n10\t30\n30\t20\n", "10>30 30>20"),
        ("% sym unweighted\n% 2 3 3\n1 2 1 1262304000\n2 3 1 1262304060\n", "1-2 2-3"),
        ("Source,Target,Type,Id,Label,Weight\na,b,Undirected,0,,2.0\n", "a-b:2"),
        ("follower,followed\n1,2\n2,3\n", "1-2 2-3"),
        ("node1,node2\nnode2,node3\n", "node1-node2 node2-node3"),
        ("1 2\n3\n", "1-2 3"),
        ("12,2\n１２,3\nAna,2\nＡｎａ,3\n", "12-2 12-3 2-Ana 3-Ana"),
        ("ann,bob\nbob,ann\ncat,dan\ndan,eve\n", "ann-bob cat-dan dan-eve"),
        ("1 2 {'weight': np.float64(0.5)}\n2 3 {}\n", "1-2:0.5 2-3"),
    ];
    for (text, expected) in cases {
        assert_eq!(outline(&read(text)), expected, "{text:?}");
    }
}

#[test]
fn a_source_influences_its_target() {
    let graph = Graph::parse("net", "target,source,weight\nb,a,2\na,b,3\nc,a,1\n", Direction::Directed).unwrap();
    assert_eq!(outline(&graph), "a>b:2 a>c b>a:3");
    assert_eq!(graph.neighbours(graph.find("c").unwrap()), [graph.find("a").unwrap() as u32]);
}

#[test]
fn what_was_left_out_or_assumed_is_counted() {
    let graph = read("source,target,weight\na,a,2\nb,c,\nc,d,3\n");
    assert_eq!(outline(&graph), "a a-a:2 b-c c-d:3");
    assert_eq!(graph.repairs(), Repairs { self_loops: 1, missing_weights: 1, missing_targets: 0 });
    assert_eq!(read("a,b\nb,c\n").repairs(), Repairs::default());
}

#[test]
fn unclear_files_are_refused_with_their_cause() {
    let cases = [
        ("", "no rows"),
        ("source,target\n", "no rows"),
        ("source,taget\na,b\n", "\"taget\""),
        ("source,target,wieght\na,b,2\n", "\"wieght\""),
        ("source,target,weight\na,b,inf\n", "line 2: weight"),
        ("1,\n2,\n", "no row has a target"),
        ("a,a,1\na,a,2\n", "two weights"),
        ("x,y\na,b\nb,c\n", "header or an edge"),
        ("source,target,weight\na,b,1\nb,c,high\n", "line 3: weight"),
        ("source,target\na,b\n,c\n", "line 3: source is missing"),
        ("source,target,weight\na,,2\n", "no target"),
        ("a,b,1\nb,a,2\n", "two weights"),
        ("a,b\nb,c\nc,d\nd e\n", "line 4"),
        ("0 1 2 3\n1 2\n2 3\n", "one edge a row"),
        ("0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n", "one edge a row"),
        ("Ann Lee Bo Yu\nBo Yu Cy\n", "quotes"),
        ("Friendships\na,b\nb,c\n", "title"),
        ("Friendships,\n,\na,b\nb,c\n", "title"),
        ("```csv\nsource,target\na,b\n```\n", "line 4"),
        ("source,target\n-,-\n1,2\n", "missing value"),
        ("source,target\n1.23457E+11,5\n1.23457E+11,6\n", "rounded"),
        ("A,B\nann,bob\nbob,cat\ncat,dan\n", "header or an edge"),
        ("mentor,pupil\nann,bob\nbob,cat\ncat,dan\n", "header or an edge"),
        ("mentor,pupil\nann,bob\nbob,cat\ndan,eve\n", "header or an edge"),
        ("A,B\nann,Bo\nBo,cat\ncat,dan\n", "header or an edge"),
        ("name,name\nann,bob\nbob,cat\ncat,dan\n", "header or an edge"),
        ("source,target\n1,2\n2，3\n", "lacks the separator"),
        ("id,mentor,pupil\n1,2,3\n2,3,4\n", "which columns"),
        ("source,target\n1,2\n3,\"NA\"\n", "missing value"),
        ("source,target\n\"a,b\nb,c\n", "never closed"),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", "Matrix Market"),
        ("{\"nodes\": [], \"links\": []}", "JSON"),
    ];
    for (text, cause) in cases {
        assert_refused(text, cause);
    }
}

#[test]
fn a_spreadsheets_unicode_text_is_read_and_a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ties.txt");
    assert!(Graph::read(&path, Direction::Undirected).unwrap_err().to_string().contains("ties.txt"));
    let bytes: Vec<u8> = "\u{feff}Source\tTarget\r\nZoë\tAnn\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&path, bytes).unwrap();
    assert_eq!(outline(&Graph::read(&path, Direction::Undirected).unwrap()), "Ann-Zoë");
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let mut saved = Vec::new();
    read("source,target\n=1+1,\"#4\"\nhermit,\n\"NA\",\n").write_edge_list(&mut saved).unwrap();
    assert_eq!(String::from_utf8(saved).unwrap(), "source,target\n'=1+1,\"#4\"\nhermit,\n\"NA\",\n");
}

#[test]
fn numbers_that_may_be_something_else_are_not_read_as_nodes_or_weights() {
    assert_refused("\"ego\" \"alter\"\n\"1\" 5 6\n\"2\" 6 7\n\"3\" 7 8\n", "name them source and target");
    assert_refused("1,2,20200101\n2,3,20200102\n", "looks like times");
    assert_refused("0.9,0.1\n0.2,0.8\n", "matrix");
    assert!(read("source,target,paid\na,b,5\nb,c,80\n").check_weights().is_err());
    assert!(read("source,target,edge_id\na,b,5\nb,c,80\n").check_weights().is_ok());
}
