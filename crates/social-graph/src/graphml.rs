//! GraphML, with the attributes `weight` on edges and `block` on nodes.

use std::{
    borrow::Cow,
    io::{self, BufWriter, Write},
};

use quick_xml::{
    Reader, XmlVersion,
    escape::{escape, unescape},
    events::{BytesStart, Event},
};
use rustc_hash::FxHashMap;
use study_tables::Table;

use crate::{
    Direction, Graph, GraphBuilder, GraphError,
    labels::Labels,
    source::check_size,
    weights::{Doubts, weight_rank},
};

impl Graph {
    /// Writes GraphML, which keeps names, their order, direction, weights and blocks.
    pub fn write_graphml(&self, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        let id = |node| escape(self.label(node)).replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;");
        let direction = if self.is_directed() { "directed" } else { "undirected" };
        writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(output, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        writeln!(output, r#"  <key id="block" for="node" attr.name="block" attr.type="int"/>"#)?;
        writeln!(output, r#"  <key id="weight" for="edge" attr.name="weight" attr.type="double"/>"#)?;
        writeln!(output, r#"  <graph edgedefault="{direction}">"#)?;
        for node in 0..self.node_count() {
            write!(output, r#"    <node id="{}""#, id(node))?;
            match self.blocks() {
                Some(blocks) => writeln!(output, r#"><data key="block">{}</data></node>"#, blocks[node])?,
                None => writeln!(output, "/>")?,
            }
        }
        let is_weighted = self.has_any_weight();
        for edge in self.edges().chain(self.self_loops()) {
            write!(output, r#"    <edge source="{}" target="{}""#, id(edge.source), id(edge.target))?;
            if is_weighted {
                writeln!(output, r#"><data key="weight">{:?}</data></edge>"#, edge.weight)?;
            } else {
                writeln!(output, "/>")?;
            }
        }
        writeln!(output, "  </graph>\n</graphml>")?;
        output.flush()
    }
}

pub(crate) fn read(file: &Table) -> Result<Graph, GraphError> {
    let mut reader = Reader::from_str(file.text());
    reader.config_mut().expand_empty_elements = true;
    let mut document = Document::default();
    if let Err(problem) = document.read(&mut reader) {
        let before = file.text().bytes().take(reader.buffer_position() as usize);
        return Err(file.error_at(1 + before.filter(|&byte| byte == b'\n').count(), problem.to_string()).into());
    }
    document.into_graph(file)
}

type Problem = Box<dyn std::error::Error>;

/// A declared attribute.
#[derive(Clone)]
struct Key {
    /// In lower case.
    name: String,
    /// How good a name for a weight that is.
    rank: Option<usize>,
}

impl Key {
    fn named(name: &str) -> Self {
        Self { name: name.to_lowercase(), rank: weight_rank(name) }
    }
}

/// The element that a `data` or `default` element belongs to.
#[derive(Default)]
enum Owner {
    #[default]
    Other,
    Key {
        key: Key,
        of_nodes: bool,
        of_edges: bool,
    },
    Node(usize),
    Edge,
}

struct Link {
    ends: [u32; 2],
    weight: Option<f64>,
    directed: bool,
}

#[derive(Default)]
struct Document {
    keys: FxHashMap<String, Key>,
    owner: Owner,
    directed: Option<bool>,
    ids: Labels,
    names: Vec<Option<String>>,
    blocks: Vec<Option<String>>,
    links: Vec<Link>,
    /// The best name for a weight so far, which is the one that `links` and `default_weight` hold.
    weight_key: Option<Key>,
    default_weight: Option<f64>,
    doubts: Doubts,
    default_block: Option<String>,
}

impl Document {
    fn read(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), Problem> {
        let mut in_root = false;
        loop {
            match reader.read_event()? {
                Event::Start(tag) if !in_root && tag.local_name().as_ref() != "graphml" => {
                    return Err("this XML is not GraphML; export it as GraphML or an edge list".into());
                }
                Event::Start(tag) if matches!(tag.local_name().as_ref(), "data" | "default") => {
                    let text = reader.read_text(tag.name())?.into_inner();
                    self.value(&tag, &text)?;
                }
                Event::Start(tag) => {
                    in_root = true;
                    self.open(&tag)?;
                    check_size(self.ids.len(), self.links.len())?;
                }
                Event::End(tag) if tag.local_name().as_ref() == "graphml" => return Ok(()),
                Event::End(tag) if tag.local_name().as_ref() != "desc" => self.owner = Owner::Other,
                Event::Eof => return Err("the file ends before </graphml>, so it is incomplete".into()),
                _ => {}
            }
        }
    }

    fn open(&mut self, tag: &BytesStart) -> Result<(), Problem> {
        match tag.local_name().as_ref() {
            "key" => {
                let id = required(tag, "id")?;
                let key = Key::named(optional(tag, "attr.name")?.as_deref().unwrap_or(&id));
                let domain = optional(tag, "for")?.unwrap_or("all".into());
                let [of_nodes, of_edges] = ["node", "edge"].map(|kind| domain == kind || domain == "all");
                self.keys.insert(id.into_owned(), key.clone());
                self.owner = Owner::Key { key, of_nodes, of_edges };
            }
            "graph" if self.directed.is_some() => return Err("there are several or nested graphs; keep one".into()),
            "graph" => self.directed = Some(optional(tag, "edgedefault")?.as_deref() == Some("directed")),
            "hyperedge" => return Err("hyperedges are not supported; replace them with edges".into()),
            "node" => self.owner = Owner::Node(self.ids.find_or_add(&required(tag, "id")?)),
            "edge" => {
                let ends =
                    [required(tag, "source")?, required(tag, "target")?].map(|id| self.ids.find_or_add(&id) as u32);
                let stated = optional(tag, "directed")?.map(|value| value == "true" || value == "1");
                self.owner = Owner::Edge;
                self.links.push(Link { ends, weight: None, directed: stated.or(self.directed) == Some(true) });
                if let Some(weight) = optional(tag, "weight")? {
                    self.edge_value(&Key::named("weight"), &weight)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Data count for the element that they stand in, whichever their key was declared for.
    fn value(&mut self, tag: &BytesStart, markup: &str) -> Result<(), Problem> {
        let text = || match markup.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
            Some(literal) => Ok(Cow::Borrowed(literal)),
            None => unescape(markup.trim()),
        };
        let key = match (&self.owner, optional(tag, "key")?) {
            (Owner::Key { key, .. }, _) => key.clone(),
            (_, Some(id)) => self.keys.get(&*id).cloned().unwrap_or_else(|| Key::named(&id)),
            (_, None) => return Ok(()),
        };
        match (&self.owner, key.name.as_str()) {
            (Owner::Key { of_nodes: true, .. }, "block") => self.default_block = Some(text()?.into_owned()),
            (Owner::Key { of_edges: true, .. } | Owner::Edge, _) => {
                self.edge_value(&key, &text().unwrap_or_default())?
            }
            (&Owner::Node(node), "name") => set(&mut self.names, node, text()?.into_owned()),
            (&Owner::Node(node), "block") => set(&mut self.blocks, node, text()?.into_owned()),
            _ => {}
        }
        Ok(())
    }

    /// Takes a value of the last edge, or the default of a key.
    fn edge_value(&mut self, key: &Key, text: &str) -> Result<(), Problem> {
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let best = self.weight_key.as_ref().and_then(|key| key.rank).unwrap_or(usize::MAX);
        // Under a lesser name such as "value", text is only a label.
        let Some(rank) = key.rank.filter(|&rank| rank <= best && (rank == 0 || number.is_some())) else {
            number.into_iter().for_each(|number| self.doubts.note_unused(&key.name, number));
            return Ok(());
        };
        let weight = number.ok_or_else(|| format!("a weight is {text:?}, which is not a finite number"))?;
        if rank < best
            && let Some(lesser) = self.weight_key.replace(key.clone())
        {
            let numbers = self.links.iter_mut().map(|link| &mut link.weight).chain([&mut self.default_weight]);
            numbers.filter_map(Option::take).for_each(|number| self.doubts.note_unused(&lesser.name, number));
        }
        match (&self.owner, self.links.last_mut()) {
            (Owner::Edge, Some(link)) => link.weight = Some(weight),
            _ => self.default_weight = Some(weight),
        }
        Ok(())
    }

    fn into_graph(mut self, file: &Table) -> Result<Graph, GraphError> {
        let direction = |directed| if directed { Direction::Directed } else { Direction::Undirected };
        let mut builder = GraphBuilder::new(direction(self.directed == Some(true)));
        let names = self.igraph_names();
        for node in 0..self.ids.len() {
            builder.add_node(&names.as_ref().unwrap_or(&self.ids).get(node));
        }
        for link in &self.links {
            let ends = link.ends.map(|end| end as usize);
            let weight = self.doubts.weight(link.weight.or(self.default_weight), ends, None);
            builder.link_as(direction(link.directed), ends, weight)?;
        }
        let graph = builder.build()?;
        let graph = if self.blocks.is_empty() { graph } else { graph.with_blocks(self.block_numbers())? };
        Ok(self.doubts.attach(graph, file))
    }

    /// igraph numbers its ids n0, n1, ... and keeps the names that its users know in an attribute.
    fn igraph_names(&self) -> Option<Labels> {
        let mut names = Labels::default();
        for node in 0..self.ids.len() {
            let name = self.names.get(node)?.as_deref().filter(|name| !name.is_empty())?;
            if self.ids.get(node) != format!("n{node}") || names.find_or_add(name) != node {
                return None;
            }
        }
        Some(names)
    }

    /// Numbers the blocks in ascending order. A node without one is left out, which makes the list too short.
    fn block_numbers(&self) -> Vec<u32> {
        let of_node = |node| self.blocks.get(node).and_then(Option::as_deref).or(self.default_block.as_deref());
        let blocks: Vec<_> =
            (0..self.ids.len()).filter_map(of_node).map(|name| (name.parse::<i64>().ok(), name)).collect();
        let mut order = blocks.clone();
        order.sort_unstable();
        order.dedup();
        blocks.iter().map(|block| order.partition_point(|other| other < block) as u32).collect()
    }
}

fn set(values: &mut Vec<Option<String>>, node: usize, value: String) {
    values.resize(values.len().max(node + 1), None);
    values[node] = Some(value);
}

fn optional<'a>(tag: &'a BytesStart, name: &str) -> Result<Option<Cow<'a, str>>, Problem> {
    Ok(tag.try_get_attribute(name)?.map(|found| found.normalized_value(XmlVersion::Implicit1_0)).transpose()?)
}

fn required<'a>(tag: &'a BytesStart, name: &str) -> Result<Cow<'a, str>, Problem> {
    let value = optional(tag, name)?.filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("a <{}> has no {name}", tag.local_name().as_ref()).into())
}
