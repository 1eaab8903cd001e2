//! Descriptions of generators, such as `ws:n=30,degree=6,p=0.1`.

use std::{fmt, str::FromStr};

use crate::topology::{Family, check_block_count, require};
use crate::{GraphError, Topology};

/// Each family's name, its keys and an example.
const FAMILIES: [(&str, &[&str], &str); 6] = [
    ("ws", &["n", "degree", "p"], "ws:n=30,degree=6,p=0.1"),
    ("ring", &["n", "degree"], "ring:n=30,degree=2"),
    ("complete", &["n"], "complete:n=6"),
    ("er", &["n", "p", "degree"], "er:n=100,p=0.06"),
    ("ba", &["n", "m"], "ba:n=100,m=3"),
    ("sbm", &["sizes", "n", "blocks", "p_in", "p_out"], "sbm:sizes=15+15,p_in=0.4,p_out=0.02"),
];

impl FromStr for Topology {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        let text = text.to_lowercase();
        let (family, settings) = text.split_once(':').unwrap_or((&text, ""));
        let Some(&(family, keys, example)) = FAMILIES.iter().find(|known| known.0 == family.trim()) else {
            let examples = FAMILIES.map(|known| known.2).join("  ");
            return Err(GraphError::Generator(format!("there is no generator {family:?}; try one of  {examples}")));
        };
        Settings::parse(settings, keys).and_then(|settings| settings.topology(family)).map_err(|error| match error {
            GraphError::Generator(problem) => {
                GraphError::Generator(format!("{text}: {problem}; an example is {example}"))
            }
            other => other,
        })
    }
}

struct Settings<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Settings<'a> {
    fn parse(text: &'a str, keys: &[&str]) -> Result<Self, GraphError> {
        let mut settings = Self(Vec::new());
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            let key = key.trim();
            require(keys.contains(&key), || format!("{key:?} is not one of the settings {}", keys.join(", ")))?;
            require(settings.get(key).is_none(), || format!("{key} is given twice"))?;
            settings.0.push((key, value.trim()));
        }
        Ok(settings)
    }

    fn topology(&self, family: &str) -> Result<Topology, GraphError> {
        match family {
            "ws" => Topology::watts_strogatz(self.count("n")?, self.count("degree")?, self.number("p")?),
            "ring" => Topology::ring(self.count("n")?, self.count_or("degree", 2)?),
            "complete" => Topology::complete(self.count("n")?),
            "er" => Topology::erdos_renyi(self.count("n")?, self.edge_probability()?),
            "ba" => Topology::barabasi_albert(self.count("n")?, self.count("m")?),
            _ => Topology::stochastic_blocks(&self.block_sizes()?, self.number("p_in")?, self.number("p_out")?),
        }
    }

    fn edge_probability(&self) -> Result<f64, GraphError> {
        if self.get("degree").is_none() {
            return self.number("p");
        }
        require(self.get("p").is_none(), || "give p or degree, not both".into())?;
        let (degree, others) = (self.number("degree")?, self.count("n")? as f64 - 1.0);
        require((0.0..=others).contains(&degree), || format!("degree must be from 0 to n - 1, but is {degree}"))?;
        Ok(degree / others.max(1.0))
    }

    fn block_sizes(&self) -> Result<Vec<usize>, GraphError> {
        if let Some(sizes) = self.get("sizes") {
            require(self.get("n").or(self.get("blocks")).is_none(), || "give sizes, or n and blocks, not both".into())?;
            return sizes.split('+').map(|size| whole_number("each of sizes", size.trim())).collect();
        }
        let (nodes, blocks) = (self.count("n")?, self.count_or("blocks", 2)?);
        check_block_count(blocks)?;
        Ok((0..blocks).map(|block| nodes / blocks + usize::from(block < nodes % blocks)).collect())
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|setting| setting.0 == key).map(|setting| setting.1)
    }

    fn text(&self, key: &str) -> Result<&'a str, GraphError> {
        self.get(key).ok_or_else(|| GraphError::Generator(format!("{key} is missing")))
    }

    fn number(&self, key: &str) -> Result<f64, GraphError> {
        let text = self.text(key)?;
        text.parse().map_err(|_| GraphError::Generator(format!("{key} must be a number, but is {text:?}")))
    }

    fn count(&self, key: &str) -> Result<usize, GraphError> {
        whole_number(key, self.text(key)?)
    }

    fn count_or(&self, key: &str, default: usize) -> Result<usize, GraphError> {
        self.get(key).map_or(Ok(default), |text| whole_number(key, text))
    }
}

/// Accepts `1000000`, `1_000_000` and `1e6`.
fn whole_number(key: &str, text: &str) -> Result<usize, GraphError> {
    match text.replace('_', "").parse::<f64>() {
        Ok(value) if value >= 0.0 && value.fract() == 0.0 => Ok(value as usize),
        _ => Err(GraphError::Generator(format!("{key} must be a whole number, but is {text:?}"))),
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.nodes;
        match &self.family {
            Family::WattsStrogatz { degree, p } => write!(f, "ws:n={n},degree={degree},p={p}"),
            Family::Ring { degree } => write!(f, "ring:n={n},degree={degree}"),
            Family::Complete => write!(f, "complete:n={n}"),
            Family::ErdosRenyi { p } => write!(f, "er:n={n},p={p}"),
            Family::BarabasiAlbert { m } => write!(f, "ba:n={n},m={m}"),
            Family::Blocks { sizes, p_in, p_out } => {
                let sizes = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("+");
                write!(f, "sbm:sizes={sizes},p_in={p_in},p_out={p_out}")
            }
        }
    }
}

serde_plain::derive_serialize_from_display!(Topology);
serde_plain::derive_deserialize_from_fromstr!(Topology, "a string");
