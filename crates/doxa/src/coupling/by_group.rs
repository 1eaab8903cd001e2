//! How results by class, name and group are shown.

use study_report::words::{shown, shown_to};
use study_report::{by_position, row};

use super::census::{GroupResult, Occasion};
use super::record::Interviewed;
use super::words::scale;
use crate::{Axis, Figure, Measured, Section, TidyTable, table};

/// The most classes or groups that the page lists. The tables have them all.
const MAX_SHOWN: usize = 12;

/// The tables `stem-classes`, `stem-members` and `stem-groups`, those that have rows.
pub(crate) fn tables<T>(stem: &str, subjects: &[Measured<Interviewed<T>>]) -> impl Iterator<Item = TidyTable> + use<T> {
    let place = |it: &Occasion| row![it.topic, it.condition, it.network];
    let classes = table!(format!("{stem}-classes"), "What the probes found for each model and persona",
        for who in subjects, for it in &who.census.classes => {
        "society": who.label, "topic": it.topic, "model": it.model, "persona": it.persona, "members": it.members,
        "committed": it.committed, "measure": it.measure, "value±": it.value,
    });
    let members = table!(format!("{stem}-members"), "Where each member starts and ends",
        for who in subjects, for it in &who.census.members => {
        "society": who.label, "topic condition network": place(&it.occasion), "node": it.node, "model": it.model,
        "persona": it.persona, "committed": it.committed, "group": it.group, "start": it.standing.start,
        "final±": it.standing.end, "change±": it.standing.change, "forecast": it.standing.forecast,
    });
    let groups = table!(format!("{stem}-groups"), "Where each group starts and ends",
        for who in subjects, for it in &who.census.groups => {
        "society": who.label, "topic condition network": place(&it.occasion), "group": it.group,
        "members": it.members, "start": it.standing.start, "final±": it.standing.end, "change±": it.standing.change,
        "forecast": it.standing.forecast, "gamma±": it.gamma, "slope±": it.slope,
    });
    [classes, members, groups].into_iter().filter(|table| !table.rows.is_empty())
}

/// Adds what a roster and a memory bring to a section.
pub(crate) fn present<T>(section: &mut Section, stem: &str, subjects: &[Measured<Interviewed<T>>], memory: usize) {
    if memory > 0 {
        section.method(format!(
            "Each member is also shown up to {memory} earlier round(s): what it said, and what each neighbour said, by \
             name. Probes have no past, so forecasts leave it out."
        ));
    }
    let Some(first) = subjects.iter().find_map(|who| who.census.members.first()) else { return };
    section.method(
        "A roster gives each member its persona and model. Members who share both are probed together, and each is \
         forecast from the probes of its own class. A coupling of the whole society is the mean over the members who \
         can change. A committed member keeps its start, and is heard like any other.",
    );
    let mut figure = None;
    for who in subjects {
        let (label, classes) = (who.label.as_str(), &who.census.classes);
        let leading = classes.iter().filter(|it| (&it.topic, &it.measure) == (&classes[0].topic, &classes[0].measure));
        for it in leading.clone().filter(|_| leading.clone().nth(MAX_SHOWN).is_none() && classes.len() > 1) {
            let class = if it.model == label { it.persona.clone() } else { format!("{}, {}", it.model, it.persona) };
            section.measure(label, format!("{}: {class}", it.measure), shown(it.value));
        }
        let groups: Vec<_> = who.census.groups.iter().filter(|it| it.occasion == first.occasion).collect();
        if !(1..=MAX_SHOWN).contains(&groups.len()) {
            continue;
        }
        let each = Vec::from_iter(groups.iter().map(|it| in_words(it))).join("; ");
        section.finding(label, format!("By group, on “{}”: {each}.", first.occasion.network));
        let names = Axis::new("").categories(groups.iter().map(|it| &it.group));
        let blank =
            || Figure::new(format!("{stem}-groups"), "Where each group ends", names, scale("Mean final opinion"));
        let ends = by_position(groups.iter().map(|it| it.standing.end));
        figure = Some(figure.unwrap_or_else(blank).points(label, ends));
    }
    if let Some(figure) = figure {
        let Occasion { topic, condition, network } = &first.occasion;
        section
            .figure(figure.caption(format!("{topic}, {condition}, {network}. Whiskers are 95% intervals over runs.")));
    }
}

fn in_words(GroupResult { group, standing, slope, .. }: &GroupResult) -> String {
    let forecast = standing.forecast.map_or(String::new(), |forecast| format!(" (forecast {forecast:.1})"));
    let slope = slope.map_or(String::new(), |slope| format!(", with a slope of {slope}"));
    format!("{group} goes from {} to {}{forecast}{slope}", shown_to(1, standing.start), shown_to(1, standing.end))
}
