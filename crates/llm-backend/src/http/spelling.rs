//! Which listed tokens stand for a choice.
//!
//! A local model scores a choice by its first token alone. A small model may put as much again on other ways to start
//! the word, so a server's kernel equals the local one only if its tokenizer says which token that is.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::json;

use super::HttpError;
use super::dialect::TokenizerFields;
use super::listing::Served;
use super::transport::Transport;
use crate::lock;

/// A line break and a word's leading space may each be a token of their own.
const MOST_BLANK_TOKENS: usize = 3;

pub(super) struct Spelling {
    model: String,
    tokenizer: Option<TokenizerFields>,
    first_tokens: Mutex<HashMap<String, Vec<String>>>,
}

impl Spelling {
    /// Tries the server's tokenizer, which an old version or a proxy may not offer.
    pub(super) async fn discover(transport: &Transport, served: &Served) -> Result<Self, HttpError> {
        let (model, tokenizer) = (served.name.clone(), served.dialect.tokenizer);
        let mut spelling = Self { model, tokenizer, first_tokens: Mutex::default() };
        if spelling.first_token(transport, "Yes").await?.is_none() {
            spelling.tokenizer = None;
        }
        Ok(spelling)
    }

    /// What the probability of a choice is the probability of.
    pub(super) fn describe(&self) -> &'static str {
        if self.tokenizer.is_some() { "first token" } else { "any token that starts it" }
    }

    /// Looks up how `choice` starts, unless that is known or the server cannot say.
    pub(super) async fn learn(&self, transport: &Transport, choice: &str) -> Result<(), HttpError> {
        let choice = choice.trim();
        if self.tokenizer.is_none() || lock(&self.first_tokens).contains_key(choice) {
            return Ok(());
        }
        let mut tokens = Vec::new();
        // SentencePiece spells a word differently after a line break, which ends some chat templates.
        for text in [choice.to_owned(), format!("\n{choice}")] {
            let token = self.first_token(transport, &text).await?;
            tokens.push(token.ok_or_else(|| HttpError::Down(format!("its tokenizer fails on {choice:?}")))?);
        }
        // A token that holds part of a character has no text to be recognised by.
        tokens.retain(|token| !token.is_empty() && choice.starts_with(token));
        lock(&self.first_tokens).insert(choice.to_owned(), tokens);
        Ok(())
    }

    /// Whether `token`, which is trimmed and not empty, counts toward `choice`.
    pub(super) fn starts(&self, choice: &str, token: &str) -> bool {
        let choice = choice.trim();
        let is_first = |known: &Vec<String>| known.is_empty() || known.iter().any(|first| first == token);
        choice.starts_with(token) && lock(&self.first_tokens).get(choice).is_none_or(is_first)
    }

    /// The first token of `text` that is not blank, trimmed, or `None` if the server does not say.
    async fn first_token(&self, transport: &Transport, text: &str) -> Result<Option<String>, HttpError> {
        let Some(fields) = self.tokenizer else { return Ok(None) };
        let request = json!({"model": self.model, fields.text: text, fields.add_special: false});
        let response = transport.beside_the_api("tokenize", &request).await?;
        let Some(tokens) = response["tokens"].as_array() else { return Ok(None) };
        for token in tokens.iter().take(MOST_BLANK_TOKENS + 1) {
            let response =
                transport.beside_the_api("detokenize", &json!({"model": self.model, "tokens": [token]})).await?;
            match response[fields.decoded].as_str().map(str::trim) {
                Some("") => {}
                decoded => return Ok(decoded.map(str::to_owned)),
            }
        }
        Ok(Some(String::new()))
    }
}
