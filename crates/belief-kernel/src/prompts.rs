//! Prompts as data, and their rendering.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use llm_backend::Message;
use llm_backend::prompts::Templates;
use minijinja::{Value, context};
use netsim::Decision;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::curve::check_peers;
use crate::{Condition, KernelError, Result};

/// Which answer a prompt names first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Order {
    /// The believing answer, such as ADOPT.
    YesFirst,
    /// The other answer, such as DECLINE.
    NoFirst,
}

/// One paraphrase of the two questions.
///
/// Each is a Jinja template with four slots: `claim`; `peers`, which is the condition's source followed by the peers
/// sentence; and `first` and `second`, the two answers in the order asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wording {
    /// Labels the wording in results.
    pub name: String,
    /// The question for an agent who does not hold the belief.
    pub adopt: String,
    /// The question for an agent who holds it.
    pub retain: String,
}

/// How the questions are put. Any field left out of a file keeps its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// The number of peers that an agent is told it has.
    #[default(built_in("peers"))]
    pub peers: usize,
    /// A template with the slots `believers`, `peers` and `others`. The default is the contagion paper's sentence.
    #[default(built_in("peers_sentence"))]
    pub peers_sentence: String,
    /// The words for adopting and for declining. Their first tokens must differ.
    #[default(built_in("adopt_answers"))]
    pub adopt_answers: [String; 2],
    /// The words for keeping and for dropping a belief.
    #[default(built_in("retain_answers"))]
    pub retain_answers: [String; 2],
    /// The orders in which each wording names the answers.
    #[default(built_in("orders"))]
    pub orders: Vec<Order>,
    /// The words that open the reply, if the model can continue one. Empty for none.
    #[default(built_in("reply_opening"))]
    pub reply_opening: String,
    /// The paraphrases.
    #[default(built_in("wordings"))]
    pub wordings: Vec<Wording>,
}

// Reading the file as `Prompts` would ask for this default again.
fn built_in<T: DeserializeOwned>(key: &str) -> T {
    static FILE: LazyLock<toml::Table> =
        LazyLock::new(|| include_str!("../data/prompts.toml").parse().expect("the prompts are TOML"));
    FILE[key].clone().try_into().expect("the built-in prompts are valid")
}

impl Prompts {
    /// Reads a TOML file with any of this struct's fields.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refusal = |reason: String| KernelError::File { path: path.into(), reason };
        // A file saved on Windows must give the model the same prompts.
        let text = study_tables::read_text(path)?.replace("\r\n", "\n");
        if text.trim().is_empty() {
            return Err(refusal("the file is empty; set `wordings`, or another key of the prompts".into()));
        }
        toml::from_str(&text).map_err(|error| refusal(error.to_string()))
    }

    /// The same prompts with only the first wording, for large grids.
    #[must_use]
    pub fn first_wording(&self) -> Self {
        Self { wordings: self.wordings.iter().take(1).cloned().collect(), ..self.clone() }
    }

    /// The believing answer to a decision, then the other.
    pub fn answers(&self, decision: Decision) -> &[String; 2] {
        match decision {
            Decision::Adopt => &self.adopt_answers,
            Decision::Retain => &self.retain_answers,
        }
    }
}

/// One decision in one situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scenario<'a> {
    /// The claim and its setting.
    pub condition: &'a Condition,
    /// What the agent decides.
    pub decision: Decision,
    /// The peers who hold the belief, at most `peers`.
    pub believers: usize,
    /// All of the agent's peers.
    pub peers: usize,
}

const PEERS_SENTENCE: &str = "peers_sentence";

/// [`Prompts`] that have been checked and compiled.
#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    pub prompts: Prompts,
    templates: Templates,
}

impl Compiled {
    pub(crate) fn compile(prompts: Prompts) -> Result<Self> {
        check_peers(prompts.peers)?;
        check_distinct("wordings", prompts.wordings.iter().map(|wording| &wording.name))?;
        check_distinct("orders", &prompts.orders)?;
        check_distinct("adopt_answers", &prompts.adopt_answers)?;
        check_distinct("retain_answers", &prompts.retain_answers)?;

        let mut templates = Templates::default();
        let mut add = |name: &str, source, needed, optional| {
            templates.add(name, source, needed, optional).map_err(|error| invalid(name, error))
        };
        add(PEERS_SENTENCE, &prompts.peers_sentence, &["believers"], &["peers", "others"])?;
        for wording in &prompts.wordings {
            for (decision, source) in [(Decision::Adopt, &wording.adopt), (Decision::Retain, &wording.retain)] {
                add(&template_name(wording, decision), source, &["claim", "peers", "first", "second"], &[])?;
            }
        }
        Ok(Self { prompts, templates })
    }

    /// Every wording in every order.
    pub(crate) fn variants(&self) -> impl Iterator<Item = (&Wording, Order)> {
        let Prompts { wordings, orders, .. } = &self.prompts;
        wordings.iter().flat_map(move |wording| orders.iter().map(move |&order| (wording, order)))
    }

    pub(crate) fn messages(&self, question: Scenario<'_>, wording: &Wording, order: Order) -> Result<Vec<Message>> {
        let Scenario { condition, decision, believers, peers } = question;
        let sentence = self.render(PEERS_SENTENCE, context! { believers, peers, others => peers - believers })?;
        let peers = paragraph([&condition.source, &sentence]);
        let [yes, no] = self.prompts.answers(decision).clone();
        let (first, second) = if order == Order::YesFirst { (yes, no) } else { (no, yes) };
        let slots = context! { claim => condition.claim.clone(), peers, first, second };
        let user = Message::user(self.render(&template_name(wording, decision), slots)?);
        let system = paragraph([&condition.persona, &condition.prior]);
        Ok(if system.is_empty() { vec![user] } else { vec![Message::system(system), user] })
    }

    fn render(&self, name: &str, slots: Value) -> Result<String> {
        self.templates.render(name, slots).map_err(|error| invalid(name, error))
    }
}

fn template_name(wording: &Wording, decision: Decision) -> String {
    format!("{}.{decision}", wording.name)
}

fn paragraph(sentences: [&String; 2]) -> String {
    sentences.into_iter().map(|sentence| sentence.trim()).filter(|s| !s.is_empty()).collect::<Vec<_>>().join(" ")
}

fn invalid(part: &str, reason: impl ToString) -> KernelError {
    KernelError::Prompt { part: part.into(), reason: reason.to_string() }
}

fn check_distinct(part: &str, entries: impl IntoIterator<Item: ToString>) -> Result<()> {
    let mut seen = HashSet::new();
    for entry in entries.into_iter().map(|entry| entry.to_string()) {
        if entry.trim().is_empty() {
            return Err(invalid(part, "an entry is blank"));
        }
        if !seen.insert(entry.clone()) {
            return Err(invalid(part, format!("\"{entry}\" is listed twice")));
        }
    }
    if seen.is_empty() { Err(invalid(part, "list at least one")) } else { Ok(()) }
}
