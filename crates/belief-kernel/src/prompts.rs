//! Prompts as data, and their rendering.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use llm_backend::Message;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};
use netsim::Decision;
use serde::{Deserialize, Serialize};

use crate::curve::check_peers;
use crate::{Condition, KernelError};

/// Which answer a prompt names first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The believing answer, such as ADOPT.
    YesFirst,
    /// The other answer, such as DECLINE.
    NoFirst,
}

impl Order {
    /// The word used in files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::YesFirst => "yes_first",
            Self::NoFirst => "no_first",
        }
    }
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompts {
    /// The number of peers that an agent is told it has.
    #[serde(default = "default_peers")]
    pub peers: usize,
    /// A template with the slots `believers`, `peers` and `others`. The default is the contagion paper's sentence.
    #[serde(default = "default_peers_sentence")]
    pub peers_sentence: String,
    /// The words for adopting and for declining. Their first tokens must differ.
    #[serde(default = "default_adopt_answers")]
    pub adopt_answers: [String; 2],
    /// The words for keeping and for dropping a belief.
    #[serde(default = "default_retain_answers")]
    pub retain_answers: [String; 2],
    /// The orders in which each wording names the answers.
    #[serde(default = "default_orders")]
    pub orders: Vec<Order>,
    /// The paraphrases.
    #[serde(default = "default_wordings")]
    pub wordings: Vec<Wording>,
}

// The file sets every field, so reading it calls none of the functions below.
static DEFAULT: LazyLock<Prompts> =
    LazyLock::new(|| toml::from_str(include_str!("../data/prompts.toml")).expect("the built-in prompts are valid"));

fn default_peers() -> usize {
    DEFAULT.peers
}

fn default_peers_sentence() -> String {
    DEFAULT.peers_sentence.clone()
}

fn default_adopt_answers() -> [String; 2] {
    DEFAULT.adopt_answers.clone()
}

fn default_retain_answers() -> [String; 2] {
    DEFAULT.retain_answers.clone()
}

fn default_orders() -> Vec<Order> {
    DEFAULT.orders.clone()
}

fn default_wordings() -> Vec<Wording> {
    DEFAULT.wordings.clone()
}

impl Default for Prompts {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl Prompts {
    /// Reads a TOML file with any of this struct's fields.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, KernelError> {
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
const PEERS_SLOTS: [&str; 3] = ["believers", "peers", "others"];
const QUESTION_SLOTS: [&str; 4] = ["claim", "peers", "first", "second"];

/// [`Prompts`] that have been checked and compiled.
#[derive(Clone, Debug)]
pub(crate) struct Templates {
    prompts: Prompts,
    environment: Environment<'static>,
}

impl Templates {
    pub(crate) fn compile(prompts: Prompts) -> Result<Self, KernelError> {
        check_peers(prompts.peers)?;
        check_distinct("wordings", prompts.wordings.iter().map(|wording| wording.name.as_str()))?;
        check_distinct("orders", prompts.orders.iter().map(|order| order.as_str()))?;
        check_distinct("adopt_answers", prompts.adopt_answers.iter().map(String::as_str))?;
        check_distinct("retain_answers", prompts.retain_answers.iter().map(String::as_str))?;

        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        add(&mut environment, PEERS_SENTENCE, &prompts.peers_sentence, &PEERS_SLOTS, &PEERS_SLOTS[..1])?;
        for wording in &prompts.wordings {
            for (decision, source) in [(Decision::Adopt, &wording.adopt), (Decision::Retain, &wording.retain)] {
                add(&mut environment, &template_name(wording, decision), source, &QUESTION_SLOTS, &QUESTION_SLOTS)?;
            }
        }
        Ok(Self { prompts, environment })
    }

    pub(crate) fn prompts(&self) -> &Prompts {
        &self.prompts
    }

    /// Every wording in every order.
    pub(crate) fn variants(&self) -> impl Iterator<Item = (&Wording, Order)> {
        let Prompts { wordings, orders, .. } = &self.prompts;
        wordings.iter().flat_map(move |wording| orders.iter().map(move |&order| (wording, order)))
    }

    pub(crate) fn messages(
        &self,
        question: Scenario<'_>,
        wording: &Wording,
        order: Order,
    ) -> Result<Vec<Message>, KernelError> {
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

    fn render(&self, name: &str, slots: Value) -> Result<String, KernelError> {
        let rendered = self.environment.get_template(name).and_then(|template| template.render(slots));
        rendered.map_err(|error| invalid(name, error))
    }
}

fn template_name(wording: &Wording, decision: Decision) -> String {
    format!("{}.{}", wording.name, decision.as_str())
}

fn paragraph(sentences: [&String; 2]) -> String {
    sentences.into_iter().map(|sentence| sentence.trim()).filter(|s| !s.is_empty()).collect::<Vec<_>>().join(" ")
}

fn invalid(part: &str, reason: impl ToString) -> KernelError {
    KernelError::Prompt { part: part.into(), reason: reason.to_string() }
}

fn check_distinct<'a>(part: &str, entries: impl Iterator<Item = &'a str>) -> Result<(), KernelError> {
    let mut seen = HashSet::new();
    for entry in entries {
        if entry.trim().is_empty() {
            return Err(invalid(part, "an entry is blank"));
        }
        if !seen.insert(entry) {
            return Err(invalid(part, format!("\"{entry}\" is listed twice")));
        }
    }
    if seen.is_empty() { Err(invalid(part, "list at least one")) } else { Ok(()) }
}

/// Compiles a template. One that left out a slot would measure something other than its results claim.
fn add(
    environment: &mut Environment<'static>,
    name: &str,
    source: &str,
    slots: &[&str],
    required: &[&str],
) -> Result<(), KernelError> {
    environment.add_template_owned(name.to_owned(), source.to_owned()).map_err(|error| invalid(name, error))?;
    let used = environment.get_template(name).map_err(|error| invalid(name, error))?.undeclared_variables(false);
    if let Some(unknown) = used.iter().filter(|slot| !slots.contains(&slot.as_str())).min() {
        return Err(invalid(name, format!("there is no slot {{{{ {unknown} }}}}; the slots are {}", slots.join(", "))));
    }
    match required.iter().find(|slot| !used.contains(**slot)) {
        Some(missing) => Err(invalid(name, format!("it must contain {{{{ {missing} }}}}"))),
        None => Ok(()),
    }
}
