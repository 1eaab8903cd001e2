//! The few lines that sum up a report of several experiments.

use serde::Serialize;

use crate::Report;
use crate::section::distinct;
use crate::{Comparison, Finding, Section};

/// A question and its short answers.
#[derive(Serialize)]
pub(crate) struct Brief<'a> {
    pub question: &'a str,
    /// The position of the experiment that says more.
    part: usize,
    pub answers: Vec<Answer<'a>>,
    /// How many subjects' answers are left to that experiment.
    pub omitted: usize,
}

#[derive(Serialize)]
pub(crate) struct Answer<'a> {
    pub name: Option<&'a str>,
    pub text: String,
    /// How many findings warn against trusting it.
    pub cautions: usize,
}

impl<'a> Brief<'a> {
    fn new(question: &'a str, part: usize, mut answers: Vec<Answer<'a>>, most: usize) -> Self {
        let all = answers.len();
        if all > most {
            // Where there is a statement about everyone, it stands for the list.
            answers.sort_by_key(|answer| answer.name.is_some());
            answers.truncate(if answers[0].name.is_none() { 1 } else { most });
        }
        Self { question, part, omitted: all - answers.len(), answers }
    }
}

impl Report {
    /// Each experiment's question with at most `most` answers, unless that would only repeat a lone experiment's findings.
    pub(crate) fn briefs(&self, most: usize) -> Vec<Brief<'_>> {
        if self.chapters.len() < 2 && self.sections().all(|section| section.headlines.is_empty()) {
            return Vec::new();
        }
        let briefs = self.sections().enumerate();
        let briefs = briefs.map(|(part, section)| Brief::new(&section.title, part, self.answers(section), most));
        briefs.chain(self.tally()).collect()
    }

    fn answers<'a>(&self, section: &'a Section) -> Vec<Answer<'a>> {
        let Section { headlines, findings, .. } = section;
        let name_in = |finding: &'a Finding| self.name_of(finding.subject.as_deref());
        let names = distinct(headlines.iter().chain(findings).map(name_in));
        let answer = |&name: &Option<&'a str>| {
            let own = |list: &'a [Finding]| list.iter().filter(move |finding| name_in(finding) == name);
            // A remark about the whole run is no answer where the subjects have headlines.
            let may_borrow = headlines.is_empty() || name.is_some();
            let first = || own(findings).min_by_key(|finding| finding.caution).filter(|_| may_borrow);
            let text = own(headlines).next().or_else(first)?.text.clone();
            let bears_on_it =
                |finding: &&'a Finding| name.is_none() || name_in(finding).is_none_or(|of| Some(of) == name);
            let cautions = findings.iter().filter(bears_on_it).filter(|finding| finding.caution).count();
            Some(Answer { name, text, cautions })
        };
        self.unlabelled_if_alone(names.iter().filter_map(answer).collect())
    }

    /// How the published findings fare, over all experiments.
    fn tally(&self) -> Option<Brief<'_>> {
        let part = self.sections().position(|section| !section.comparisons.is_empty())?;
        let all = || self.sections().flat_map(|section| &section.comparisons);
        let answer = |name| {
            let is_own = |line: &&Comparison| self.name_of(line.subject.as_deref()) == name;
            let [hold, fail, open] = [Some(true), Some(false), None]
                .map(|holds| all().filter(is_own).filter(|line| line.holds == holds).count());
            let text = format!("Holds: {hold}. Does not hold: {fail}. Cannot tell: {open}.");
            Answer { name, text, cautions: 0 }
        };
        let names = distinct(all().map(|line| self.name_of(line.subject.as_deref())));
        let mut answers: Vec<_> = names.into_iter().map(answer).collect();
        if answers.len() > 1 {
            answers.iter_mut().for_each(|answer| answer.name = answer.name.or(Some("Across them")));
        }
        let answers = self.unlabelled_if_alone(answers);
        Some(Brief { question: "Do the published findings hold here?", part, answers, omitted: 0 })
    }

    /// A planted run says so above the brief, so its only agent needs no name.
    fn unlabelled_if_alone<'a>(&self, mut answers: Vec<Answer<'a>>) -> Vec<Answer<'a>> {
        if let (true, [only]) = (self.planted, &mut answers[..]) {
            only.name = None;
        }
        answers
    }
}
