//! Turns conversations into tokens, and tokens into text. Errors are sentences about one query.

use std::sync::OnceLock;

use rayon::prelude::*;
use serde_json::Value;
use tokenizers::{Model, OffsetReferential, OffsetType, PreTokenizer, Tokenizer};

use super::error::{LocalError, Result};
use super::files::{self, Config, Files};
use super::template::{self, Template};
use crate::{Message, opening};

/// No vocabulary averages this many bytes a token, so a longer prompt is refused before it is tokenised.
const MOST_BYTES_PER_TOKEN: usize = 128;

pub(super) struct Text {
    tokenizer: Tokenizer,
    template: Template,
    /// Text that the tokenizer would turn into a control token.
    controls: Vec<String>,
    context: usize,
    vocabulary: usize,
    /// The tokens that end the model's turn.
    pub stops: Vec<u32>,
    spellings: OnceLock<Vec<String>>,
}

impl Text {
    pub fn load(files: &Files, config: &Config) -> Result<Self> {
        let path = files.required(files::TOKENIZER)?;
        let tokenizer = Tokenizer::from_file(&path).map_err(|error| LocalError::unreadable(&path, error))?;
        // A template file overrides the embedded one. Fetching both together spares later runs a request.
        if files.at_hand(files::TOKENIZER_CONFIG).is_none() {
            files.optional(files::CHAT_TEMPLATE)?;
        }
        let settings: Value = files::read_json(&files.required(files::TOKENIZER_CONFIG)?)?;
        let source = match template::embedded_source(&settings) {
            Some(source) if files.at_hand(files::CHAT_TEMPLATE).is_none() => source.into(),
            _ => files::read_text(&files.required(files::CHAT_TEMPLATE)?)?,
        };
        let generation: Option<Value> =
            files.optional(files::GENERATION_CONFIG)?.map(|path| files::read_json(&path)).transpose()?;
        let mut stops: Vec<u32> = [&config.eos_token_id, &generation.unwrap_or_default()["eos_token_id"]]
            .into_iter()
            .flat_map(|ids| ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice))
            .filter_map(|id| u32::try_from(id.as_u64()?).ok())
            .chain(template::special_token(&settings, "eos_token").and_then(|token| tokenizer.token_to_id(token)))
            .filter(|&id| (id as usize) < config.vocabulary)
            .collect();
        stops.sort_unstable();
        stops.dedup();
        // Qwen's <think> and <tool_call> steer the model, though they are not marked special.
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let controls = added.filter(|token| token.special || token.content.starts_with('<'));
        Ok(Self {
            controls: controls.map(|token| token.content).collect(),
            template: Template::new(source, &settings)?,
            tokenizer,
            context: config.context,
            vocabulary: config.vocabulary,
            stops,
            spellings: OnceLock::new(),
        })
    }

    /// The tokens up to the model's reply, or through its opening, leaving the context room for `reply_tokens` more.
    pub fn prompt(&self, messages: &[Message], reply_tokens: usize) -> Result<Vec<u32>, String> {
        let too_long = |size: String| {
            format!("it has {size}, too many for the model's context of {} tokens; shorten it", self.context)
        };
        let opening = opening(messages);
        let earlier = &messages[..messages.len() - usize::from(opening.is_some())];
        if earlier.is_empty() {
            return Err("it has no messages to reply to".into());
        }
        let bytes: usize = messages.iter().map(|message| message.content.len()).sum();
        if bytes > self.context * MOST_BYTES_PER_TOKEN {
            return Err(too_long(format!("{bytes} bytes")));
        }
        let guard = Guard::absent_from(messages.iter().map(|message| message.content.as_str()))?;
        let guarded =
            |message: &Message| Message { role: message.role, content: self.guarded(&message.content, guard) };
        let invitation = self.template.invitation(&earlier.iter().map(guarded).collect::<Vec<_>>())?;
        let tokens = self.encode(&(invitation + &self.turn_start(opening.unwrap_or_default(), guard)?), guard)?;
        if tokens.is_empty() {
            return Err("it has no tokens".into());
        }
        if tokens.len() + reply_tokens > self.context {
            return Err(too_long(format!("{} tokens with its reply", tokens.len() + reply_tokens)));
        }
        Ok(tokens)
    }

    /// The tokens of `reply` where the model would write it, after `opening`. They depend on how the template starts
    /// a turn.
    pub fn reply(&self, opening: &str, reply: &str) -> Result<Vec<u32>, String> {
        let guard = Guard::absent_from([opening, reply].into_iter())?;
        let before = self.template.invitation(&[Message::user("Hello")])? + &self.turn_start(opening, guard)?;
        let written = if opening.is_empty() { self.turn_start(reply, guard)? } else { self.guarded(reply, guard) };
        let in_place = self.encode(&format!("{before}{written}"), guard)?;
        // A reply can change how the end of the prompt splits, but the model has read that already.
        let tokens = match in_place.strip_prefix(self.encode(&before, guard)?.as_slice()) {
            Some(rest) => rest.to_vec(),
            None => self.encode(&written, guard)?,
        };
        if tokens.is_empty() || reply.trim().is_empty() {
            return Err(format!("the answer {reply:?} is blank"));
        }
        Ok(tokens)
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String, String> {
        self.tokenizer.decode(tokens, false).map_err(|error| error.to_string())
    }

    /// The text that each token adds in the middle of a reply.
    pub fn spellings(&self) -> &[String] {
        self.spellings.get_or_init(|| {
            // Decoders strip a space from the first token, so each is read after another.
            let anchor = self.tokenizer.token_to_id("a").unwrap_or(0);
            let lead = self.decode(&[anchor]).unwrap_or_default();
            let spell = |token| Some(self.decode(&[anchor, token]).ok()?.strip_prefix(&lead)?.to_owned());
            (0..self.vocabulary as u32).into_par_iter().map(|token| spell(token).unwrap_or_default()).collect()
        })
    }

    /// The model's first words, as its template would set them down.
    fn turn_start(&self, words: &str, guard: Guard) -> Result<String, String> {
        let gap = if words.is_empty() || words.starts_with(' ') { "" } else { self.template.gap()? };
        Ok(format!("{gap}{}", self.guarded(words, guard)))
    }

    /// Refuses an answer that cannot be followed by the text of its tokens.
    pub fn check_spelling(&self, answer: &str) -> Result<(), String> {
        let spelt: String = self.reply("", answer)?.iter().map(|&token| &*self.spellings()[token as usize]).collect();
        if spelt.trim() != answer.trim() {
            return Err(format!("the model's tokens split a character of {answer:?}; use plainer answers"));
        }
        Ok(())
    }

    /// Breaks up any control token's text in `content`, so that the tokenizer does not recognise it.
    fn guarded(&self, content: &str, Guard(guard): Guard) -> String {
        self.controls.iter().fold(content.to_owned(), |content, control| match control.chars().next() {
            Some(first) if content.contains(control) => {
                content.replace(control, &format!("{first}{guard}{}", &control[first.len_utf8()..]))
            }
            _ => content,
        })
    }

    /// The tokenizer's own stages, with the guard removed once control tokens have been picked out.
    fn encode(&self, text: &str, Guard(guard): Guard) -> Result<Vec<u32>, String> {
        let tokenize = || -> tokenizers::Result<Vec<u32>> {
            let mut pieces =
                self.tokenizer.get_added_vocabulary().extract_and_normalize(self.tokenizer.get_normalizer(), text);
            if text.contains(guard) {
                pieces.normalize(|piece| piece.replace(guard, ""))?;
            }
            if let Some(pre_tokenizer) = self.tokenizer.get_pre_tokenizer() {
                pre_tokenizer.pre_tokenize(&mut pieces)?;
            }
            pieces.tokenize(|piece| self.tokenizer.get_model().tokenize(piece.get()))?;
            let splits = pieces.get_splits(OffsetReferential::Normalized, OffsetType::None);
            Ok(splits.into_iter().flat_map(|(_, _, tokens)| tokens.iter().flatten().map(|token| token.id)).collect())
        };
        let tokens = tokenize().map_err(|error| format!("it cannot be tokenised: {error}"))?;
        match tokens.iter().find(|&&token| token as usize >= self.vocabulary) {
            Some(token) => Err(format!("it needs token {token}, which the model's weights lack")),
            None => Ok(tokens),
        }
    }
}

/// A character that the text does not use.
#[derive(Clone, Copy)]
struct Guard(char);

impl Guard {
    fn absent_from<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Result<Self, String> {
        let unused = ('\u{FDD0}'..='\u{FDEF}').find(|&guard| !texts.clone().any(|text| text.contains(guard)));
        unused.map(Self).ok_or_else(|| "it is full of Unicode noncharacters; remove them".into())
    }
}
