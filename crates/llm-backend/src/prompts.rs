//! What the prompts of every measurement share: the built-in personas, and checked templates.

use std::sync::LazyLock;

use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde::{Deserialize, Serialize};

/// Who an agent is told that it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    /// A short name for tables.
    pub name: String,
    /// The system message. An empty one is left out.
    #[serde(alias = "text")]
    pub description: String,
    /// Whether every turn also shows the agent its initial opinion, as Friedkin-Johnsen anchoring needs.
    #[serde(default)]
    pub recalls_initial: bool,
}

impl Persona {
    /// The built-in personas, from `data/personas.toml`.
    pub fn all() -> &'static [Self] {
        #[derive(Deserialize)]
        struct File {
            persona: Vec<Persona>,
        }
        static FILE: LazyLock<File> =
            LazyLock::new(|| toml::from_str(include_str!("../data/personas.toml")).expect("the personas are valid"));
        &FILE.persona
    }

    /// The built-in persona of this name.
    pub fn builtin(name: &str) -> Result<Self, UnknownName> {
        find("persona", name, Self::all(), |persona| &persona.name).cloned()
    }
}

impl Default for Persona {
    fn default() -> Self {
        Self::all()[0].clone()
    }
}

/// Nothing built in has this name. The message suggests the nearest that does.
#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no built-in {kind} called \"{name}\"; {hint}choose from {known}, or define your own")]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    hint: String,
    known: String,
}

/// Whether a setting is one word, which can only be meant as a name. Anything else is text for the model to read.
pub fn is_name(setting: &str) -> bool {
    let word = setting.trim();
    !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}

/// The one of `all` that has this name, in any case, and with spaces, hyphens or underscores.
pub fn find<'a, T>(kind: &'static str, name: &str, all: &'a [T], of: fn(&T) -> &str) -> Result<&'a T, UnknownName> {
    let plain = |name: &str| name.trim().to_lowercase().replace([' ', '_'], "-");
    let wanted = plain(name);
    all.iter().find(|item| plain(of(item)) == wanted).ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(of).collect();
        let near = names.iter().map(|known| (strsim::osa_distance(known, &wanted), known)).min();
        let hint = near.filter(|near| near.0 <= 2).map(|(_, near)| format!("did you mean \"{near}\"? Otherwise "));
        UnknownName { kind, name: name.into(), hint: hint.unwrap_or_default(), known: names.join(", ") }
    })
}

/// Jinja templates whose slots have been checked. What fills a slot stays text.
#[derive(Clone, Debug)]
pub struct Templates(Environment<'static>);

/// Why a template cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl From<minijinja::Error> for TemplateError {
    fn from(error: minijinja::Error) -> Self {
        Self(error.to_string())
    }
}

impl Default for Templates {
    fn default() -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        Self(environment)
    }
}

impl Templates {
    /// Compiles a template. One that left out a `needed` slot would measure something other than its results claim.
    pub fn add(&mut self, name: &str, source: &str, needed: &[&str], optional: &[&str]) -> Result<(), TemplateError> {
        self.0.add_template_owned(name.to_owned(), source.to_owned())?;
        let (used, slots) = (self.0.get_template(name)?.undeclared_variables(false), [needed, optional].concat());
        let is_known = |slot: &str| slots.contains(&slot) || self.0.globals().any(|(global, _)| global == slot);
        if let Some(stray) = used.iter().filter(|slot| !is_known(slot)).min() {
            return Err(TemplateError(format!(
                "there is no slot {{{{ {stray} }}}}; the slots are {}",
                slots.join(", ")
            )));
        }
        let missing = needed.iter().find(|slot| !used.contains(**slot));
        missing.map_or(Ok(()), |slot| Err(TemplateError(format!("it must contain {{{{ {slot} }}}}"))))
    }

    /// Fills the template of this name.
    pub fn render(&self, name: &str, slots: Value) -> Result<String, TemplateError> {
        Ok(self.0.get_template(name)?.render(slots)?)
    }
}
