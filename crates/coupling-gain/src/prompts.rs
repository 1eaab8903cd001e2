//! Prompt templates, in several wordings.

use std::sync::{Arc, LazyLock};

use llm_backend::prompts::Templates;
use minijinja::{Value, context};
use serde::{Deserialize, Serialize};

use crate::{CouplingError, MIN_WORDINGS, Result, Topic};

/// One paraphrase of every prompt, as Jinja templates. `data/prompts.toml` lists the variables of each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneWording {
    /// A short name for tables.
    pub name: String,
    /// Plain text that starts the reply to a request for a rating, if the model can continue a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_opening: Option<String>,
    /// States the topic and the scale.
    pub opening: String,
    /// Introduces what ordinary neighbours say.
    pub person: String,
    /// Introduces numbers that come from nobody.
    pub anchor: String,
    /// Introduces what a hostile neighbour says.
    pub hostile: String,
    /// Asks for an updated opinion.
    pub update: String,
    /// Asks for an opinion with no neighbours.
    pub alone: String,
    /// Asks for an opinion in words.
    pub speak: String,
    /// Asks for a factual rating, outside any discussion.
    pub neutral: String,
    /// Lists the earlier rounds that a member remembers. The default is `data/history.jinja`.
    #[serde(default = "history")]
    pub history: String,
}

fn history() -> String {
    include_str!("../data/history.jinja").trim_end().to_owned()
}

/// The templates of a [`SceneWording`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Opening,
    Person,
    Anchor,
    Hostile,
    Update,
    Alone,
    Speak,
    Neutral,
    History,
}

/// What any template may use. Which of them are set depends on its part.
const SLOTS: [&str; 9] = ["rounds", "claim", "percentage", "count", "said", "own", "initial", "heard", "axis"];

impl SceneWording {
    /// Each template with its key, and the variables without which it would measure nothing.
    fn parts(&self) -> [(Part, &'static str, &str, &'static [&'static str]); 9] {
        [
            (Part::Opening, "opening", &self.opening, &[]),
            (Part::Person, "person", &self.person, &["said"]),
            (Part::Anchor, "anchor", &self.anchor, &["said"]),
            (Part::Hostile, "hostile", &self.hostile, &["said"]),
            (Part::Update, "update", &self.update, &["own", "heard"]),
            (Part::Alone, "alone", &self.alone, &[]),
            (Part::Speak, "speak", &self.speak, &["own"]),
            (Part::Neutral, "neutral", &self.neutral, &[]),
            (Part::History, "history", &self.history, &["rounds"]),
        ]
    }
}

/// Three or more wordings whose templates compile. Serialised as a list of [`SceneWording`]s.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<SceneWording>", into = "Vec<SceneWording>")]
pub struct ScenePrompts(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    wordings: Vec<SceneWording>,
    templates: Templates,
}

impl ScenePrompts {
    /// The text of the built-in prompts file, to copy and edit.
    pub const BUILTIN: &str = include_str!("../data/prompts.toml");

    /// Reads a file of `[[wording]]` tables.
    pub fn from_toml(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            wording: Vec<SceneWording>,
        }
        toml::from_str::<File>(&text.replace("\r\n", "\n")).map_err(Box::new)?.wording.try_into()
    }

    /// The paraphrases.
    pub fn wordings(&self) -> &[SceneWording] {
        &self.0.wordings
    }

    /// Fills one template. Values are inserted as they are, and never read as templates themselves.
    pub(crate) fn render(&self, wording: usize, part: Part, topic: &Topic, values: Value) -> Result<String> {
        let values = context! { claim => topic.claim.as_str(), percentage => topic.percentage, ..values };
        let text = self.0.templates.render(&template_name(wording, part), values);
        let wording = &self.0.wordings[wording];
        Ok(text.map_err(|error| template_error(wording, wording.parts()[part as usize].1, error))?.trim().to_owned())
    }
}

impl Default for ScenePrompts {
    fn default() -> Self {
        static BUILTIN: LazyLock<ScenePrompts> =
            LazyLock::new(|| ScenePrompts::from_toml(ScenePrompts::BUILTIN).expect("the built-in prompts are valid"));
        BUILTIN.clone()
    }
}

impl PartialEq for ScenePrompts {
    fn eq(&self, other: &Self) -> bool {
        self.wordings() == other.wordings()
    }
}

impl TryFrom<Vec<SceneWording>> for ScenePrompts {
    type Error = CouplingError;

    fn try_from(wordings: Vec<SceneWording>) -> Result<Self> {
        if wordings.len() < MIN_WORDINGS {
            return Err(CouplingError::TooFewWordings(wordings.len()));
        }
        let mut templates = Templates::default();
        for (index, wording) in wordings.iter().enumerate() {
            for (part, key, source, needed) in wording.parts() {
                let optional: Vec<_> = SLOTS.into_iter().filter(|slot| !needed.contains(slot)).collect();
                let added = templates.add(&template_name(index, part), source, needed, &optional);
                added.map_err(|error| template_error(wording, key, error))?;
            }
        }
        Ok(Self(Arc::new(Compiled { wordings, templates })))
    }
}

impl From<ScenePrompts> for Vec<SceneWording> {
    fn from(prompts: ScenePrompts) -> Self {
        prompts.wordings().to_vec()
    }
}

fn template_name(wording: usize, part: Part) -> String {
    format!("{part:?} {}", wording + 1)
}

fn template_error(wording: &SceneWording, key: &'static str, reason: impl ToString) -> CouplingError {
    CouplingError::Template { wording: wording.name.clone(), key, reason: reason.to_string() }
}
