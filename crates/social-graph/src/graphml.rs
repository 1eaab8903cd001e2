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
use study_tables::Table;

use crate::{Direction, Graph, GraphBuilder, GraphError, labels::Labels};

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
        for edge in self.edges() {
            write!(output, r#"    <edge source="{}" target="{}""#, id(edge.source), id(edge.target))?;
            if self.is_weighted() {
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
    document.into_graph()
}

type Problem = Box<dyn std::error::Error>;

/// The attributes that are read.
#[derive(Clone, Copy, PartialEq)]
enum Attribute {
    Weight,
    Name,
    Block,
}

/// The element that a `data` or `default` element belongs to.
#[derive(Clone, Copy, Default)]
enum Owner {
    #[default]
    Other,
    Key(Attribute),
    Node(usize),
    Edge(usize),
}

struct Link {
    ends: [u32; 2],
    weight: Option<f64>,
    directed: bool,
}

#[derive(Default)]
struct Document {
    keys: Vec<(String, Attribute)>,
    owner: Owner,
    directed: Option<bool>,
    ids: Labels,
    names: Vec<Option<String>>,
    blocks: Vec<Option<String>>,
    links: Vec<Link>,
    default_weight: Option<f64>,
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
                let name = optional(tag, "attr.name")?.unwrap_or_default().to_lowercase();
                let attribute = match (name.as_str(), optional(tag, "for")?.as_deref().unwrap_or("all")) {
                    ("weight", "edge" | "all") => Attribute::Weight,
                    ("name", "node" | "all") => Attribute::Name,
                    ("block", "node" | "all") => Attribute::Block,
                    _ => return Ok(()),
                };
                self.keys.push((required(tag, "id")?.into_owned(), attribute));
                self.owner = Owner::Key(attribute);
            }
            "graph" if self.directed.is_some() => return Err("there are several or nested graphs; keep one".into()),
            "graph" => self.directed = Some(optional(tag, "edgedefault")?.as_deref() == Some("directed")),
            "hyperedge" => return Err("hyperedges are not supported; replace them with edges".into()),
            "node" => self.owner = Owner::Node(self.ids.find_or_add(&required(tag, "id")?)),
            "edge" => {
                let ends =
                    [required(tag, "source")?, required(tag, "target")?].map(|id| self.ids.find_or_add(&id) as u32);
                let stated = optional(tag, "directed")?.map(|value| value == "true" || value == "1");
                self.owner = Owner::Edge(self.links.len());
                self.links.push(Link { ends, weight: None, directed: stated.or(self.directed) == Some(true) });
            }
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, tag: &BytesStart, markup: &str) -> Result<(), Problem> {
        let key = optional(tag, "key")?;
        let attribute = self.keys.iter().find(|(id, _)| Some(id.as_str()) == key.as_deref()).map(|key| key.1);
        let text = || match markup.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
            Some(literal) => Ok(literal.to_owned()),
            None => unescape(markup.trim()).map(Cow::into_owned),
        };
        let weight = || -> Result<f64, Problem> {
            let weight = text()?.parse().ok().filter(|weight: &f64| weight.is_finite());
            weight.ok_or_else(|| format!("a weight is {markup:?}, which is not a finite number").into())
        };
        match (self.owner, attribute) {
            (Owner::Key(Attribute::Weight), _) => self.default_weight = Some(weight()?),
            (Owner::Key(Attribute::Block), _) => self.default_block = Some(text()?),
            (Owner::Edge(edge), Some(Attribute::Weight)) => self.links[edge].weight = Some(weight()?),
            (Owner::Node(node), Some(Attribute::Name)) => set(&mut self.names, node, text()?),
            (Owner::Node(node), Some(Attribute::Block)) => set(&mut self.blocks, node, text()?),
            _ => {}
        }
        Ok(())
    }

    fn into_graph(self) -> Result<Graph, GraphError> {
        let nodes = self.ids.len();
        let directed = self.directed == Some(true) || self.links.iter().any(|link| link.directed);
        let mut builder = GraphBuilder::new(if directed { Direction::Directed } else { Direction::Undirected });
        let names = self.igraph_names();
        for node in 0..nodes {
            builder.add_node(&names.as_ref().unwrap_or(&self.ids).get(node));
        }
        for link in &self.links {
            let [source, target] = link.ends.map(|end| end as usize);
            let weight = builder.weight_or_one(link.weight.or(self.default_weight));
            builder.link(nodes, source, target, weight)?;
            if directed && !link.directed && source != target {
                builder.link(nodes, target, source, weight)?;
            }
        }
        let graph = builder.build()?;
        if self.blocks.is_empty() { Ok(graph) } else { graph.with_blocks(self.block_numbers()) }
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
