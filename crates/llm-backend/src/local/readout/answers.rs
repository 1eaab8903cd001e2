//! Every way that a vocabulary can spell a set of whole answers.
//!
//! A reply counts as an answer if it is that answer, with an optional space before and an optional full stop or per cent
//! sign after, and then the turn or the line ends. Working on text covers "42" as one token and as "4" then "2".
//! After an opening such as "Answer:", it may also be in bold.

use std::collections::{BTreeMap, HashMap};

use crate::local::text::Text;

/// What may come before an answer, and after it.
type Margins = (&'static [&'static str], &'static [&'static str]);

const BARE: Margins = (&["", " "], &["", ".", "%"]);
const AFTER_OPENING: Margins = (&["", " ", "**", " **"], &["", ".", "%", "**", "**.", ".**", "%**"]);

/// The text written so far, which is the start of some answer. The empty reply is 0.
pub(super) type State = usize;

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// The reply goes on.
    To(State),
    /// The reply is complete, and is this answer.
    Answer(usize),
}

pub(in crate::local) struct Answers {
    pub(super) count: usize,
    /// For each state, the tokens that stay on course for an answer.
    pub(super) steps: Vec<BTreeMap<u32, Step>>,
    /// The most tokens in a spelling.
    pub longest: usize,
}

impl Answers {
    pub fn new(text: &Text, answers: &[String], is_opened: bool) -> Result<Self, String> {
        if answers.is_empty() {
            return Err("it has no answers".into());
        }
        let mut seen = std::collections::HashSet::new();
        for answer in answers {
            if !seen.insert(answer) || answer.trim() != answer || answer.contains('\n') {
                return Err(format!("the answer {answer:?} is repeated, or has a line break or an outer space"));
            }
            text.check_spelling(answer)?;
        }
        Ok(Self::spelt_with(text.spellings(), &text.stops, answers, if is_opened { AFTER_OPENING } else { BARE }))
    }

    fn spelt_with(spellings: &[String], stops: &[u32], answers: &[String], (leads, closings): Margins) -> Self {
        // Tokens by their text, and tokens that end the answer by their text before the line break.
        let mut going_on: HashMap<&str, Vec<u32>> = HashMap::new();
        let mut ending: HashMap<&str, Vec<u32>> = HashMap::from([("", stops.to_vec())]);
        for (token, spelling) in (0..).zip(spellings).filter(|(token, _)| !stops.contains(token)) {
            match spelling.split_once('\n') {
                Some((before, _)) => ending.entry(before.trim_end()).or_default().push(token),
                None => going_on.entry(spelling).or_default().push(token),
            }
        }
        // Bare answers come first, so that they win if "a" and "a." are both answers.
        let mut forms = Vec::new();
        for closing in closings {
            for (index, answer) in answers.iter().enumerate() {
                forms.extend(leads.iter().map(|lead| (index, format!("{lead}{answer}{closing}"))));
            }
        }
        let mut states: HashMap<&str, State> = HashMap::new();
        let mut steps: Vec<BTreeMap<u32, Step>> = Vec::new();
        for (answer, form) in &forms {
            let mut cuts: Vec<(usize, State)> = Vec::new();
            for cut in form.char_indices().map(|(at, _)| at).chain([form.len()]) {
                let state = *states.entry(&form[..cut]).or_insert_with(|| {
                    steps.push(BTreeMap::new());
                    steps.len() - 1
                });
                for &(start, from) in &cuts {
                    let tokens = going_on.get(&form[start..cut]).into_iter().flatten();
                    steps[from].extend(tokens.map(|&token| (token, Step::To(state))));
                }
                for &token in ending.get(&form[cut..]).into_iter().flatten() {
                    steps[state].entry(token).or_insert(Step::Answer(*answer));
                }
                cuts.push((cut, state));
            }
        }
        let longest = forms.iter().map(|(_, form)| form.chars().count()).max().unwrap_or(0);
        Self { count: answers.len(), steps, longest }
    }
}
