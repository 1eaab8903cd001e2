//! One experiment of a sweep, as sentences and figures in facets.

use study_report::{Axis, Figure, Section, distinct};
use study_stats::Estimate;

use super::contrasts::{Contrast, Mean, Summary, grouped};
use super::place::{Place, cell, describe, quoted};
use crate::Caution;
use crate::run::Done;

/// The most panels of one kind, and the most cautions. The tables and the JSON have the rest.
pub(super) const MOST_FACETS: usize = 12;
/// The most contrasts that are put into words, and the most series in a panel.
const MOST_SERIES: usize = 8;

const METHOD: &str = "Each cell is the study as it would run alone, and its own files are under cells/. A contrast is the \
    difference from a key's first value, paired by run under one seed. Its t interval is over wordings where runs take \
    them in turn, and otherwise over runs and seeds. Intervals are not adjusted for the number of contrasts.";

/// `cells` holds the experiment's results at each of the `places`.
pub(super) fn section(places: &[Place], cells: &[Done], summaries: &[Summary]) -> Section {
    let (mut section, total) = (Section::new(&cells[0].section.title), cells.len());
    let cautions = cells.iter().flat_map(|done| &done.section.findings).filter(|finding| finding.caution);
    let mut cautions = grouped(cautions.map(|it| ((it.subject.as_deref(), it.text.as_str()), ())));
    let silence = Caution::NotAnswering.to_string();
    cautions.sort_by_key(|((_, text), count)| (*text != silence, std::cmp::Reverse(count.len())));
    for ((subject, text), count) in cautions.iter().take(MOST_FACETS) {
        let said = format!("In {} of {total} cells: {text}", count.len());
        section.caution(*subject, &said);
        if *text == silence {
            section.headline(*subject, said);
        }
    }
    if cautions.len() > MOST_FACETS {
        section
            .caution(None, format!("The JSON has {} more cautions about single cells.", cautions.len() - MOST_FACETS));
    }

    // Each subject's first result leads.
    let leading = grouped(summaries.iter().filter(|it| !it.means.is_empty()).map(|it| (&it.model, it)));
    for (_, own) in &leading {
        describe_result(&mut section, own[0]);
        facets(own[0]).take(MOST_FACETS).for_each(|figure| section.figure(figure));
    }
    if leading.is_empty() {
        section.headline(None, format!("The tables have the results of all {total} cells."));
    }
    for ((number, place), done) in (1..).zip(places).zip(cells) {
        for figure in &done.section.figures {
            let place = describe(&place.labels);
            done.section
                .headlines
                .iter()
                .for_each(|it| section.finding(it.subject.as_deref(), format!("With {place}: {}", it.text)));
            let mut facet = figure.clone();
            (facet.name, facet.title) =
                (format!("{}-cell-{number}", figure.name), format!("{}, with {place}", figure.title));
            section.figure(facet);
        }
    }
    section.method(METHOD);
    let is_common = |paragraph: &&String| cells.iter().all(|done| done.section.methods.contains(paragraph));
    cells[0].section.methods.iter().filter(is_common).for_each(|paragraph| section.method(paragraph));
    section
}

fn shown(value: Estimate) -> String {
    if value.low.is_nan() { format!("{:.2}", value.estimate) } else { value.to_string() }
}

fn describe_result(section: &mut Section, Summary { model, measure, means, contrasts }: &Summary) {
    let mut ranked: Vec<_> = means.iter().collect();
    ranked.sort_by(|a, b| a.mean.estimate.total_cmp(&b.mean.estimate));
    let (subject, at) = (model.as_deref(), |it: &Mean| format!("{} with {}", shown(it.mean), describe(&it.settings)));
    let [least, .., most] = ranked[..] else {
        let text = format!("Over all its cells, the {measure} is {}.", shown(means[0].mean));
        section.headline(subject, &text);
        return section.finding(subject, text);
    };
    let (low, high) = (least.mean.estimate, most.mean.estimate);
    section
        .headline(subject, format!("Over {} conditions, the {measure} runs from {low:.2} to {high:.2}.", means.len()));
    section.finding(subject, format!("The {measure} is lowest at {}, and highest at {}.", at(least), at(most)));
    let mut overall: Vec<_> = contrasts.iter().filter(|it| it.settings.is_empty()).collect();
    overall.sort_by(|a, b| b.difference.estimate.abs().total_cmp(&a.difference.estimate.abs()));
    for Contrast { key, from, to, difference, .. } in overall.into_iter().take(MOST_SERIES) {
        let (from, to, difference) = (quoted(from), quoted(to), shown(*difference));
        section.finding(subject, format!("With {key} {to} in place of {from}, it changes by {difference} on average."));
    }
}

/// The first key runs along the axis, the second gives the series if they are few, and the rest give the panels.
fn facets(Summary { model, measure, means, .. }: &Summary) -> impl Iterator<Item = Figure> {
    let keys = &means[0].settings;
    let values = |at: usize| distinct(means.iter().filter_map(|it| Some(&it.settings.get(at)?.1)));
    let (along, in_panel) = (values(0), keys.len().min(if values(1).len() <= MOST_SERIES { 2 } else { 1 }));
    let is_numeric = along.iter().all(|value| value.is_number());
    let extent = means.iter().flat_map(|it| [it.mean.low, it.mean.estimate, it.mean.high]);
    let y = Axis::new(measure).range(extent.clone().fold(f64::NAN, f64::min), extent.fold(f64::NAN, f64::max));
    let panels = grouped(means.iter().filter(|_| !keys.is_empty()).map(|it| (&it.settings[in_panel..], it)));
    panels.into_iter().map(move |(rest, means)| {
        let x = Axis::new(&keys[0].0).categories(along.iter().filter(|_| !is_numeric).map(|value| cell(value)));
        let about = model.iter().cloned().chain(Some(describe(rest)).filter(|text| !text.is_empty()));
        let title = [format!("The {measure}")].into_iter().chain(about).collect::<Vec<_>>().join(", ");
        let point = |it: &Mean| {
            let position = along.iter().position(|value| **value == it.settings[0].1).unwrap_or_default() as f64;
            (it.settings[0].1.as_f64().filter(|_| is_numeric).unwrap_or(position), it.mean)
        };
        let series = grouped(means.into_iter().map(|it| (describe(&it.settings[1..in_panel]), point(it))));
        let figure =
            Figure::new("sweep", title, x, y.clone()).caption("Whiskers are 95% intervals. Panels share their scale.");
        series.into_iter().fold(figure, |figure, (label, points)| figure.points(label, points))
    })
}
