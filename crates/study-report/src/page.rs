//! `report.html`: one page that needs no network and runs no script.

use std::collections::HashSet;

use minijinja::{Environment, value::Serde};
use serde::Serialize;

use crate::brief::Brief;
use crate::grid::{Grid, Group};
use crate::text::{Names, slug, words};
use crate::{Chapter, Figure, Finding, Report, ReportError, Term};

/// The most subjects that each get an answer to one question in the brief.
const MOST_ANSWERS: usize = 4;

/// A figure, drawn.
#[derive(Serialize)]
pub(crate) struct Drawing<'a> {
    /// Its path inside the result folder.
    pub file: String,
    pub svg: String,
    #[serde(skip)]
    figure: &'a Figure,
    title: &'a str,
    caption: &'a str,
}

#[derive(Serialize)]
struct Page<'a> {
    report: &'a Report,
    notices: Vec<&'a str>,
    interval_key: Option<&'a str>,
    briefs: Vec<Brief<'a>>,
    terms: Vec<Term>,
    chapters: Vec<Laid<'a>>,
}

/// A chapter, laid out.
#[derive(Serialize)]
struct Laid<'a> {
    part: &'a Chapter,
    blocks: Vec<Block<'a>>,
    grids: Vec<Grid>,
    terms: Vec<Term>,
    methods: Vec<&'a String>,
    /// Its paragraphs of methods that an earlier chapter has too.
    repeated_methods: Vec<&'a String>,
}

/// Findings, and the figures that show them.
#[derive(Serialize)]
struct Block<'a> {
    groups: Vec<Group<'a>>,
    drawings: &'a [Drawing<'a>],
    terms: Vec<Term>,
}

impl Report {
    /// The report as a self-contained page.
    pub fn to_html(&self) -> Result<String, ReportError> {
        self.page(&self.drawings())
    }

    /// Each experiment's figures.
    pub(crate) fn drawings<'a>(&'a self) -> Vec<Vec<Drawing<'a>>> {
        let mut names = Names::default();
        let mut draw = |figure: &'a Figure| {
            let file = format!("figures/{}", names.claim(&figure.name, ".svg"));
            Drawing { file, svg: figure.to_svg(), figure, title: &figure.title, caption: &figure.caption }
        };
        self.sections().map(|section| section.figures.iter().map(&mut draw).collect()).collect()
    }

    pub(crate) fn page(&self, drawings: &[Vec<Drawing>]) -> Result<String, ReportError> {
        let (mut said, mut unexplained, briefs) = (HashSet::new(), self.terms.to_vec(), self.briefs(MOST_ANSWERS));
        let terms = Self::explain(&mut unexplained, briefs.iter().flat_map(|it| &it.answers).map(|it| &it.text));
        let chapters = self.chapters.iter().zip(drawings).map(|(part, drawings)| {
            let (blocks, grids) = (self.blocks(&part.section.findings, drawings, &mut unexplained), self.grids(part));
            let terms = Self::explain(&mut unexplained, grids.iter().flat_map(Grid::lines).flatten());
            let (methods, repeated_methods) = part.section.methods.iter().partition(|&text| said.insert(text));
            Laid { part, blocks, grids, terms, methods, repeated_methods }
        });
        let (notices, interval_key) = (self.notices().collect(), self.interval_key());
        let page = Page { report: self, notices, interval_key, chapters: chapters.collect(), briefs, terms };
        let mut environment = Environment::new();
        // A stored report is not trusted to say where its links lead.
        environment.add_filter("file", |name: &str| slug(name));
        environment.add_filter("words", |text: &str| words(text));
        // The name's extension turns escaping on.
        Ok(environment.render_named_str("report.html", include_str!("page.html"), Serde(&page))?)
    }

    /// The cautions, which bear on all that follows, and then each finding beside its figures.
    fn blocks<'a>(&self, all: &'a [Finding], drawings: &'a [Drawing], unexplained: &mut Vec<Term>) -> Vec<Block<'a>> {
        let mut block = |findings: &'a [Finding], caution: bool, drawings: &'a [Drawing]| {
            let findings: Vec<_> = findings.iter().filter(|finding| finding.caution == caution).collect();
            let texts = findings.iter().map(|it| &it.text).chain(drawings.iter().flat_map(|it| it.figure.texts()));
            Block { terms: Self::explain(unexplained, texts), groups: self.groups(&findings), drawings }
        };
        let (mut blocks, mut start) = (vec![block(all, true, &[])], 0);
        for together in drawings.chunk_by(|a, b| a.figure.follows == b.figure.follows) {
            let end = together[0].figure.follows.unwrap_or(all.len()).clamp(start, all.len());
            blocks.push(block(&all[start..end], false, together));
            start = end;
        }
        blocks.push(block(&all[start..], false, &[]));
        blocks.retain(|block| !(block.groups.is_empty() && block.drawings.is_empty()));
        blocks
    }
}
