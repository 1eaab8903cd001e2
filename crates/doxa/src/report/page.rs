//! `report.html`: one page that needs no network and runs no script.

use std::collections::HashSet;

use minijinja::Environment;
use serde::Serialize;

use super::brief::Brief;
use super::grid::{Grid, Group};
use super::{Part, Report};
use crate::folder::FIGURES;
use crate::text::{Names, slug, words};
use crate::{Error, Result};

/// A figure, drawn.
#[derive(Serialize)]
pub(crate) struct Drawing<'a> {
    /// Its path inside the result folder.
    pub file: String,
    pub svg: String,
    title: &'a str,
    caption: &'a str,
}

#[derive(Serialize)]
struct Page<'a> {
    report: &'a Report,
    notices: Vec<&'a str>,
    interval_key: Option<&'a str>,
    briefs: Vec<Brief<'a>>,
    chapters: Vec<Chapter<'a>>,
}

#[derive(Serialize)]
struct Chapter<'a> {
    part: &'a Part,
    groups: Vec<Group<'a>>,
    grids: Vec<Grid>,
    drawings: &'a [Drawing<'a>],
    methods: Vec<&'a String>,
    /// Its paragraphs of methods that an earlier chapter has too.
    repeated_methods: Vec<&'a String>,
}

impl Report {
    /// The report as a self-contained page.
    pub fn to_html(&self) -> Result<String> {
        self.page(&self.drawings())
    }

    /// Each experiment's figures.
    pub(crate) fn drawings(&self) -> Vec<Vec<Drawing<'_>>> {
        let mut names = Names::default();
        let mut drawings = Vec::new();
        for section in self.sections() {
            let drawn = section.figures.iter().map(|figure| Drawing {
                file: format!("{FIGURES}/{}", names.claim(&figure.name, ".svg")),
                svg: figure.to_svg(),
                title: &figure.title,
                caption: &figure.caption,
            });
            drawings.push(drawn.collect());
        }
        drawings
    }

    pub(crate) fn page(&self, drawings: &[Vec<Drawing>]) -> Result<String> {
        let mut said = HashSet::new();
        let chapters = self.parts.iter().zip(drawings).map(|(part, drawings)| {
            let (methods, repeated_methods) =
                part.section.methods.iter().partition(|&paragraph| said.insert(paragraph));
            Chapter { part, groups: self.groups(part), grids: self.grids(part), drawings, methods, repeated_methods }
        });
        let page = Page {
            report: self,
            notices: self.notices().collect(),
            interval_key: self.interval_key(),
            briefs: self.briefs(),
            chapters: chapters.collect(),
        };
        let mut environment = Environment::new();
        // A stored report is not trusted to say where its links lead.
        environment.add_filter("file", |name: &str| slug(name));
        environment.add_filter("words", |text: &str| words(text));
        // The name's extension turns escaping on.
        let html =
            environment.render_named_str("report.html", include_str!("page.html"), minijinja::value::Serde(&page));
        html.map_err(|error| Error::invalid(format!("the report cannot be drawn: {error}")))
    }
}
