//! The first-token readout: which listed tokens stand for a choice.
//!
//! A local model scores a choice by its first token alone. A small model may put as much again on other ways to start
//! the word, so a server's kernel equals the local one only if its tokenizer says which token that is.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::json;

use super::HttpError;
use super::dialect::TokenizerFields;
use super::listing::Served;
use super::top::{NONE_LISTED, TOLERANCE, Top, log_sum, undecided};
use super::transport::Transport;
use crate::{Outcome, Probability, ReadoutQuery, lock, opening};

/// A line break and a word's leading space may each be a token of their own.
const MOST_BLANK_TOKENS: usize = 3;

pub(super) struct Spelling {
    model: String,
    tokenizer: Option<TokenizerFields>,
    /// By the choice, and whether it follows an opening.
    first_tokens: Mutex<HashMap<(String, bool), Vec<String>>>,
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

    /// Looks up how each choice starts, unless that is known or the server cannot say.
    pub(super) async fn learn(&self, transport: &Transport, query: &ReadoutQuery) -> Result<(), HttpError> {
        for choice in query.choices.iter().map(|choice| choice.trim()) {
            let key = (choice.to_owned(), opening(&query.messages).is_some());
            if self.tokenizer.is_none() || lock(&self.first_tokens).contains_key(&key) {
                continue;
            }
            let mut tokens = Vec::new();
            // SentencePiece spells a word differently after a line break, which ends some chat templates.
            for lead in ["", "\n"].into_iter().chain(key.1.then_some(" ")) {
                let token = self.first_token(transport, &format!("{lead}{choice}")).await?;
                tokens.push(token.ok_or_else(|| HttpError::Down(format!("its tokenizer fails on {choice:?}")))?);
            }
            // A token that holds part of a character has no text to be recognised by.
            tokens.retain(|token| !token.is_empty() && choice.starts_with(token));
            lock(&self.first_tokens).insert(key, tokens);
        }
        Ok(())
    }

    /// Sums for each choice the listed tokens that are its first and no other's. A choice with none gets a bound.
    pub(super) fn read(&self, query: &ReadoutQuery, top: &Top) -> Outcome<Vec<Probability>> {
        let count = query.choices.len();
        // The tokens that start only this choice, and those that may.
        let (mut own, mut doubtful) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut shared = Vec::new();
        for (token, logprob) in &top.tokens {
            let start = |choice: usize| Some((choice, self.starts(query, &query.choices[choice], token.trim())?));
            let started: Vec<_> = (0..count).filter_map(start).collect();
            if started.iter().filter(|&&(_, surely)| surely).count() > 1 {
                shared.push(*logprob);
            }
            for &(choice, surely) in &started {
                (if surely && started.len() == 1 { &mut own } else { &mut doubtful })[choice].push(*logprob);
            }
        }
        let total = |logprobs: &[f64]| logprobs.iter().map(|logprob| logprob.exp()).sum::<f64>();
        let told_apart = total(&own.concat());
        if total(&shared) > told_apart {
            return Err(top.unreadable("the choices start with the same token; use words that start differently"));
        } else if own.iter().all(Vec::is_empty) {
            return Err(top.unreadable(NONE_LISTED));
        } else if top.doubt > TOLERANCE * told_apart {
            return Err(undecided("too much of the probability is not listed"));
        }
        let probability = |(own, mut doubtful): (Vec<f64>, Vec<f64>)| {
            if own.is_empty() {
                doubtful.push(top.each);
                Probability::AtMost { logprob: log_sum(&doubtful) }
            } else {
                Probability::Exact { logprob: log_sum(&own) }
            }
        };
        Ok(own.into_iter().zip(doubtful).map(probability).collect())
    }

    /// Whether `token` surely is the first of `choice`, or `None` if it cannot be. A lone letter starts many words.
    fn starts(&self, query: &ReadoutQuery, choice: &str, token: &str) -> Option<bool> {
        let choice = Some(choice.trim()).filter(|choice| !token.is_empty() && choice.starts_with(token))?;
        match lock(&self.first_tokens).get(&(choice.to_owned(), opening(&query.messages).is_some())) {
            Some(known) if !known.is_empty() => known.iter().any(|first| first == token).then_some(true),
            _ => Some(token == choice || token.len() > 1),
        }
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
