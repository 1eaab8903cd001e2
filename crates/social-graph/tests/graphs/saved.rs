//! Files that say something about themselves, or that other tools save in a way that is easy to misread.

use social_graph::{Direction, Graph, GraphError};
use study_tables::read_text;

use crate::support::*;

fn case(name: &str) -> String {
    read_text(format!("{}/tests/graphs/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_file_gives_the_network_that_its_author_meant() {
    for (name, expected) in [
        ("gephi-directed.csv", "Ana>Bo Bo>Cy"),
        ("two-mode.txt", "L1-R1 L1-R2 L2-R2 L2-R3 L3-R1 L3-R3"),
        ("key-for-node.graphml", "a-b:9 a-c"),
        ("hashtags.csv", "#alarm-drill #fire-#smoke drill-news news-radio"),
        ("missing-target.csv", "Ana-Bo Bo-Cy Dee Ed"),
        ("quoted-first-row.csv", "Big Hill-New Port New Port-Old Town"),
        ("pandas-index.csv", "1-2 1-3 2-3 3-4"),
        ("r-write-table.txt", "10-20 10-30 20-30"),
        ("windows-1252.csv", "André-Jürgen André-Zoë"),
    ] {
        let graph = read(&case(name));
        assert_eq!(outline(&graph), expected, "{name}");
        assert!(graph.check_weights().is_ok(), "{name}");
    }
    assert_eq!(read(&case("missing-target.csv")).repairs().missing_targets, 2);
}

#[test]
fn an_ambiguous_file_is_refused_with_a_remedy_that_works() {
    assert_refused(&case("one-percent.mtx"), "Matrix Market");
    assert_refused(case("one-percent.mtx").split_once('\n').unwrap().1, "Matrix Market");
    for (name, cause, header, expected) in [
        ("pandas-default-header.csv", "ambiguous", "source,target", "0-1 1-2 1-3 2-3 3-4"),
        ("source-target-time.txt", "third column looks like times", "source,target,time", "1-2 2-3"),
        ("time-source-target.txt", "first column looks like times", "time,source,target", "101-102 101-103 102-103"),
    ] {
        assert_refused(&case(name), cause);
        assert_refused(&case(name), header);
        let graph = read(&format!("{header}\n{}", case(name)));
        assert_eq!(outline(&graph), expected);
        assert!(graph.check_weights().is_ok());
    }
    assert_refused("#fire,#smoke\nalarm,drill\ndrill,news\n", "a comment or a row");
    assert_refused(",0,1\n0,0,1\n1,1,0\n", "line 1");
    assert_refused("0\t1\nann\tbob\nbob\tcat\n", "pandas");
    assert_refused("source,target\nNA,Ana\n", "put it in quotes");
    assert_eq!(outline(&read("0,1\n0,2\n")), "0-1 0-2");
    assert_eq!(outline(&read("0 1\n1 2\n#2 3\n")), "0-1 1-2");
    assert_eq!(outline(&read("1 2 3\n1 3 2\n2 3 1\n")), "1-2:3 1-3:2 2-3");
    assert_eq!(outline(&read("source,target\n\"NA\",ZA\n")), "NA-ZA");
}

#[test]
fn a_stated_direction_is_obeyed() {
    for (text, expected) in [
        ("% asym unweighted\n1 2\n", "1>2"),
        ("% sym unweighted\n1 2\n", "1-2"),
        ("# Undirected graph: web.txt\n1 2\n", "1-2"),
        ("source,target,directed\na,b,TRUE\n", "a>b"),
        ("Source,Target,Type\na,b,Undirected\n", "a-b"),
        (
            "Source,Target,Type,Weight\na,b,Undirected,2\nb,c,Directed,3\nc,d,Mutual,4\n",
            "a>b:2 b>a:2 b>c:3 c>d:4 d>c:4",
        ),
    ] {
        for direction in [Direction::Undirected, Direction::Directed] {
            assert_eq!(outline(&Graph::parse("net", text, direction).unwrap()), expected, "{text:?}");
        }
    }
    assert_eq!(outline(&read("source,target,type\na,b,friend\n")), "a-b");
}

#[test]
fn no_number_on_an_edge_is_dropped_or_invented_in_silence() {
    let graphml = |keys: &str, data: &str| {
        format!("<graphml>{keys}<graph><edge source='a' target='b'>{data}</edge></graph></graphml>")
    };
    let two_keys = "<key id='v' attr.name='value'/><key id='w' attr.name='weight'/>";
    for (text, expected) in [
        (graphml("", "<data key='weight'>9</data>"), "a-b:9"),
        (graphml(two_keys, "<data key='v'>9</data>"), "a-b:9"),
        (graphml(two_keys, "<data key='v'>2</data><data key='w'>9</data>"), "a-b:9"),
        (graphml("<key id='w' for='node' attr.name='weight'><default>5</default></key>", ""), "a-b"),
        ("source,target,edge_id,year\na,b,7,2020\n".into(), "a-b"),
        ("source,target,weight,calls\na,b,9,4\n".into(), "a-b:9"),
    ] {
        let graph = read(&text);
        assert_eq!((outline(&graph).as_str(), graph.check_weights().is_ok()), (expected, true), "{text}");
    }
    for (text, cause) in [
        (graphml("<key id='c' attr.name='calls'/>", "<data key='c'>9</data>"), "numbers under \"calls\""),
        ("source,target,calls\na,b,9\n".into(), "numbers under \"calls\""),
        ("a b {'calls': 9}\n".into(), "numbers under \"calls\""),
        ("source,target,weight,sign\na,b,9,-1\n".into(), "a sign beside their weight"),
        ("source,target,weight\na,b,0.2\nb,c,\n".into(), "line 3: the edge \"b\" to \"c\" has no weight"),
        ("source,target,weight\na,b,0.2\nb,c,NaN\n".into(), "line 3: the edge \"b\" to \"c\" has no weight"),
    ] {
        let found = read(&text).check_weights();
        assert!(matches!(&found, Err(GraphError::UnclearWeights(why)) if why.contains(cause)), "{text}: {found:?}");
    }
}
