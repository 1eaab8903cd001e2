//! The form of request that a server has shown that it takes.

use serde_json::{Map, Value};

/// What may be left out without asking for anything else, the least missed first. Each is a bit of [`Form::left_out`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Optional {
    Seed = 1,
    /// The switch that turns off reasoning.
    Switch = 2,
    TopP = 4,
    /// Only a temperature of 1, which is every service's default.
    Temperature = 8,
}

const OPTIONAL: [(Optional, &[&str]); 4] = [
    (Optional::Seed, &["seed"]),
    (Optional::Switch, &["reasoning", "think", "chat_template"]),
    (Optional::TopP, &["top_p"]),
    (Optional::Temperature, &["temperature"]),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Form {
    left_out: u8,
    /// Whether the list of likeliest tokens is one that every provider allows.
    pub(super) short_list: bool,
    /// Whether `logprobs` holds the list's length, as on Together.
    pub(super) counts_logprobs: bool,
    /// Whether the token limit goes by OpenAI's newer name.
    pub(super) renames_length: bool,
}

/// What to do about a rejected request.
pub(super) enum Remedy {
    Try(Form),
    Sample,
    None,
}

impl Form {
    pub(super) fn has(self, field: Optional) -> bool {
        self.left_out & field as u8 == 0
    }

    /// Goes by the field that `reason` names. A router names none, so then every set of optional fields is tried.
    pub(super) fn after(self, reason: &str, body: impl Fn(Self) -> Map<String, Value>) -> Remedy {
        let (reason, rejected) = (reason.to_lowercase(), body(self));
        let wants_logprobs = rejected.contains_key("logprobs");
        let differs = |form: &Self| body(*form) != rejected;
        let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        if wants_logprobs && says(&["logprobs"]) {
            let forms = [
                says(&["integer"]).then_some(Self { counts_logprobs: true, ..self }),
                says(&["top_logprobs", "max"]).then_some(Self { short_list: true, ..self }),
            ];
            return forms.into_iter().flatten().find(differs).map_or(Remedy::Sample, Remedy::Try);
        }
        let named = OPTIONAL.iter().filter(|(_, names)| says(names));
        let named: Vec<_> = named
            .map(|&(field, _)| Self { left_out: self.left_out | field as u8, ..self })
            .chain(says(&["max_completion_tokens"]).then_some(Self { renames_length: true, ..self }))
            .collect();
        if !named.is_empty() {
            return named.into_iter().find(differs).map_or(Remedy::None, Remedy::Try);
        }
        // Sets that differ only in a field which this request lacks are the same set.
        let all = body(Self { left_out: 0, ..self });
        let absent =
            OPTIONAL.iter().map(|&(field, _)| field as u8).filter(|&bit| body(Self { left_out: bit, ..self }) == all);
        let absent: u8 = absent.sum();
        match (self.left_out + 1..1 << OPTIONAL.len()).find(|left_out| left_out & absent == 0) {
            Some(left_out) => Remedy::Try(Self { left_out, ..self }),
            None if wants_logprobs && says(&[super::dialect::NO_PROVIDER]) => Remedy::Sample,
            None => Remedy::None,
        }
    }
}
