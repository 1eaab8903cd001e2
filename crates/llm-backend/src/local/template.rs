//! Renders a conversation with the model's own chat template.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind};
use serde_json::{Map, Value, json};

use super::error::{LocalError, Result};
use crate::Message;

const NAME: &str = "chat template";

/// Llama 3 templates state a date. This is their own default, pinned so that a prompt never depends on the day.
const DATE: &str = "26 Jul 2024";
/// The same day for `strftime_now`, which Mistral Small's template calls.
const DATE_FIELDS: [(&str, &str); 6] =
    [("%Y", "2024"), ("%m", "07"), ("%d", "26"), ("%b", "Jul"), ("%B", "July"), ("%A", "Friday")];

pub(super) struct Template {
    environment: Environment<'static>,
    variables: Map<String, Value>,
}

impl Template {
    pub fn new(source: String, tokenizer_config: &Value) -> Result<Self> {
        let refuse = |error: minijinja::Error| LocalError::NotImplemented(format!("this chat template ({error})"));
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().map_err(refuse)?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |reason: String| -> Result<String, minijinja::Error> {
            Err(minijinja::Error::new(ErrorKind::InvalidOperation, reason))
        });
        environment.add_function("strftime_now", pinned_date);
        let mut variables = Map::new();
        for name in ["bos_token", "eos_token", "pad_token", "unk_token"] {
            match special_token(tokenizer_config, name) {
                Some(token) => drop(variables.insert(name.into(), token.into())),
                // An undefined variable would silently render as nothing. A null one is the model's own choice.
                None if source.contains(name) && tokenizer_config.get(name).is_none() => {
                    let reason = format!("the chat template uses {name}, which tokenizer_config.json does not define");
                    return Err(LocalError::Inconsistent(reason));
                }
                None => {}
            }
        }
        variables.extend([("enable_thinking".into(), false.into()), ("date_string".into(), DATE.into())]);
        environment.add_template_owned(NAME, without_generation_tags(&source)).map_err(refuse)?;
        Ok(Self { environment, variables })
    }

    /// The conversation up to where the model's answer starts. Reasoning that the template always opens is closed.
    pub fn invitation(&self, messages: &[Message]) -> Result<String, String> {
        let text = self.render(messages, true)?;
        Ok(match text.trim_end() {
            opened if opened.ends_with("<think>") => format!("{opened}\n\n</think>\n\n"),
            _ => text,
        })
    }

    /// What the template puts between an invitation and the reply's first word: a space, as Mistral's does, or nothing.
    pub fn gap(&self) -> Result<&'static str, String> {
        let exchange = [Message::user("Hello"), Message::assistant("Yes")];
        let (invitation, whole) = (self.render(&exchange[..1], true)?, self.render(&exchange, false)?);
        Ok(if whole.strip_prefix(&invitation).is_some_and(|rest| rest.starts_with(" Yes")) { " " } else { "" })
    }

    fn render(&self, messages: &[Message], invite_reply: bool) -> Result<String, String> {
        let mut variables = self.variables.clone();
        variables.extend([("messages".into(), json!(messages)), ("add_generation_prompt".into(), invite_reply.into())]);
        let text = self
            .environment
            .get_template(NAME)
            .and_then(|template| template.render(Serde(&variables)))
            .map_err(|error| format!("the model's chat template refuses this conversation: {error}"))?;
        // Some lose the system text unless the user speaks last.
        match messages.iter().position(|message| !text.contains(message.content.trim())) {
            Some(lost) => Err(format!("the model's chat template leaves out message {}; reorder the roles", lost + 1)),
            None => Ok(text),
        }
    }
}

/// `{% generation %}` is transformers' mark for the text to train on. A `with` block renders the same.
fn without_generation_tags(source: &str) -> String {
    let renamed = |piece: &str| {
        let tag = piece.split_once("%}").map(|(tag, _)| tag.trim_matches(['-', '+']).trim());
        match tag {
            Some("generation" | "endgeneration") => piece.replacen("generation", "with", 1),
            _ => piece.to_owned(),
        }
    };
    source.split("{%").map(renamed).collect::<Vec<_>>().join("{%")
}

fn pinned_date(format: &str) -> Result<String, minijinja::Error> {
    let date = DATE_FIELDS.iter().fold(format.to_owned(), |date, (field, value)| date.replace(field, value));
    if date.contains('%') {
        return Err(minijinja::Error::new(ErrorKind::InvalidOperation, format!("unknown date format {format}")));
    }
    Ok(date)
}

/// The template in `tokenizer_config.json`, which is a string or a list of named ones.
pub(super) fn embedded_source(tokenizer_config: &Value) -> Option<&str> {
    match &tokenizer_config["chat_template"] {
        Value::Array(named) => named.iter().find(|entry| entry["name"] == "default")?["template"].as_str(),
        single => single.as_str(),
    }
}

pub(super) fn special_token<'a>(tokenizer_config: &'a Value, name: &str) -> Option<&'a str> {
    tokenizer_config[name].as_str().or_else(|| tokenizer_config[name]["content"].as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_that_asks_for_today_gets_the_pinned_day() {
        let render = |format: &str| {
            let template = Template::new(format!("{{{{ strftime_now('{format}') }}}}"), &Value::Null).unwrap();
            template.render(&[], true)
        };
        assert_eq!(render("%Y-%m-%d").unwrap(), "2024-07-26");
        assert_eq!(render("%d %b %Y").unwrap(), DATE);
        assert!(render("%H").unwrap_err().contains("unknown date format"));
    }

    #[test]
    fn reasoning_that_a_template_always_opens_is_closed() {
        let source = "{{ messages[0].content }}{% if add_generation_prompt %}{{ '<A><think>\\n' }}{% endif %}";
        let template = Template::new(source.into(), &Value::Null).unwrap();
        assert_eq!(template.invitation(&[Message::user("Hm")]).unwrap(), "Hm<A><think>\n\n</think>\n\n");
    }
}
