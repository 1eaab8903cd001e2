//! Mistakes in a study file, in words that say how to fix them.

use std::ops::Range;

/// What is wrong, and where in the text.
pub(super) struct Mistake {
    pub span: Option<Range<usize>>,
    pub message: String,
}

impl Mistake {
    pub fn at(span: impl Into<Option<Range<usize>>>, message: impl Into<String>) -> Self {
        Self { span: span.into(), message: message.into() }
    }

    /// `word` is not one of the `known` things of its sort, such as "key".
    pub fn unknown(span: Option<Range<usize>>, sort: &str, word: &str, known: &[&str]) -> Self {
        let folded = word.to_lowercase().replace('-', "_");
        let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&folded, other);
        let is_near = |other: &str| likeness(other) >= 0.6 || (folded.len() > 3 && other.contains(&folded));
        let nearest = known.iter().filter(|other| is_near(other)).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let fix = match nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => "remove it".into(),
            None => format!("use one of `{}`", known.join("`, `")),
        };
        Self { span, message: format!("unknown {sort} `{word}`; {fix}") }
    }

    /// Explains the slips that TOML's own messages leave obscure.
    pub fn in_syntax(error: toml::de::Error, text: &str) -> Self {
        let Self { span, message } = error.into();
        let start = span.as_ref().and_then(|span| text.get(..span.start)?.rfind('\n')).map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let value = line.split_once('=').map_or("", |(_, value)| value.trim_start());
        let message = if value.starts_with(['“', '”', '„', '‘', '’']) {
            r#"curly quotes do not mark text here; use straight ones, as in "text""#.into()
        } else if line.starts_with("```") {
            "remove the ``` lines around the study".into()
        } else if line.contains('\u{a0}') {
            "this line has a non-breaking space, as pasted text often does; type it again".into()
        } else if message.contains("escape") || message.contains("unicode") {
            r"a backslash in double quotes starts an escape; put a path in single quotes, as in 'data\ties.csv'".into()
        } else {
            message
        };
        Self { span, message }
    }

    /// The message, after the place in `text` that it is about.
    pub fn describe(self, source: &str, text: &str) -> String {
        match self.span.and_then(|span| text.get(..span.start)) {
            Some(before) => format!("{source}, line {}: {}", before.matches('\n').count() + 1, self.message),
            None => format!("{source}: {}", self.message),
        }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let (span, message) = (error.span(), error.message());
        // serde gives the unknown word and the known ones only inside its message, between backticks.
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        match quoted.split_first() {
            Some((word, known)) if message.starts_with("unknown field") => Self::unknown(span, "key", word, known),
            Some((word, known)) if message.starts_with("unknown variant") => Self::unknown(span, "value", word, known),
            Some((key, _)) if message.starts_with("missing field") => {
                Self::at(span, format!("this table needs the key `{key}`"))
            }
            _ => Self { span, message: in_plain_words(message) },
        }
    }
}

/// Replaces Rust's names for types with what one writes in TOML.
fn in_plain_words(message: &str) -> String {
    let message = message.trim().replace('\n', "; ");
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message };
    let plain = match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "path string" => "text in quotes",
        "a sequence" => "a list in [brackets], or tables in [[double brackets]]",
        _ if expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    format!("{found}, expected {plain}")
}
