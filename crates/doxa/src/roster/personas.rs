//! Each member's persona, from its own cell or from the study's template, and the classes that follow.

use coupling_gain::Persona;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use rustc_hash::FxHashMap;
use social_graph::Graph;
use study_tables::fold;

use super::attribute::{Groups, MISSING};
use super::members::{Class, Roster, missing};
use crate::named::{FromName, is_template};
use crate::{Error, Result};

/// The study's persona, which members have whose rows name none.
struct Fallback<'a> {
    persona: &'a Persona,
    /// Empty unless it is a template.
    slots: Vec<Slot<'a>>,
    environment: Option<Environment<'a>>,
}

struct Slot<'a> {
    name: String,
    /// `None` for the node's name.
    column: Option<&'a Groups>,
    /// Whether every value is a plain number, so that `age > 30` compares numbers.
    is_numeric: bool,
}

const NAME: &str = "persona";

impl<'a> Fallback<'a> {
    /// `first` is the first member that has this persona.
    fn new(persona: &'a Persona, roster: &'a Roster, first: usize) -> Result<Self> {
        if !is_template(&persona.description) {
            return Ok(Self { persona, slots: Vec::new(), environment: None });
        }
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        let invalid = |error| Error::invalid(format!("the persona is not a valid template: {error}"));
        environment.add_template(NAME, &persona.description).map_err(invalid)?;
        let mut names = Vec::from_iter(environment.get_template(NAME).map_err(invalid)?.undeclared_variables(false));
        names.sort();
        let mut slots = Vec::new();
        for name in names {
            let column = roster.column(&name);
            if column.is_some() || fold(&name) == "node" {
                let is_numeric = column.is_some_and(|it| it.values.iter().all(|value| number(value).is_some()));
                slots.push(Slot { name, column, is_numeric });
            } else if environment.globals().all(|(global, _)| global != name) {
                let columns = roster.list_columns();
                let problem =
                    format!("the persona uses {{{{ {name} }}}}, but the roster has no such column; {columns}");
                return Err(roster.error(first, problem));
            }
        }
        Ok(Self { persona, slots, environment: Some(environment) })
    }

    fn of(&self, roster: &Roster, graph: &Graph, node: usize) -> Result<Persona> {
        let Some(environment) = &self.environment else { return Ok(self.persona.clone()) };
        let value = |slot: &Slot| {
            let Some(column) = slot.column else { return Some(Value::from(&*graph.label(node))) };
            let text = column.value(node)?;
            Some(number(text).filter(|_| slot.is_numeric).unwrap_or_else(|| text.into()))
        };
        let values = self.slots.iter().filter_map(|slot| Some((slot.name.clone(), value(slot)?)));
        let values = Value::from(std::collections::BTreeMap::from_iter(values));
        let text = environment.get_template(NAME).and_then(|template| template.render(values)).map_err(|error| {
            let absent = self.slots.iter().find(|slot| value(slot).is_none());
            let other = || format!("the persona cannot be filled in: {error}");
            roster.error(node, absent.map_or_else(other, |slot| missing(&slot.name)))
        })?;
        let text = text.trim();
        Ok(Persona { name: text.into(), description: text.into(), ..*self.persona })
    }
}

/// The number that prints as this very text.
fn number(text: &str) -> Option<Value> {
    let value = text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<f64>().map(Value::from)).ok()?;
    (value.to_string() == text).then_some(value)
}

/// The classes and each node's, and whether no member has the study's `persona`.
pub(super) fn classify(roster: &Roster, graph: &Graph, persona: &Persona) -> Result<(Vec<Class>, Vec<u32>, bool)> {
    let [own, models] = ["persona", "model"].map(|heading| roster.column(heading));
    let at = |column: Option<&Groups>, node: usize| column.map_or(MISSING, |column| column.of[node]);
    let first = roster.first_in_file(|node| at(own, node) == MISSING);
    if first.is_none() && is_template(&persona.description) {
        return Err(Error::invalid(format!(
            "every row of {} has its own `persona`, so the study's template would not be used; remove one of the two",
            roster.file
        )));
    }
    let fallback = Fallback::new(persona, roster, first.unwrap_or_default())?;
    let (mut classes, mut class_of, mut key) = (Vec::new(), vec![0; graph.node_count()], Vec::new());
    // Different cells may come to one persona, so the cells only save working it out again.
    let (mut by_cells, mut by_text) = (FxHashMap::<Vec<u32>, u32>::default(), FxHashMap::default());
    for node in roster.nodes() {
        key.clear();
        key.extend([at(models, node), at(own, node)]);
        if key[1] == MISSING {
            key.extend(fallback.slots.iter().map(|slot| slot.column.map_or(node as u32, |column| column.of[node])));
        }
        let class = match by_cells.get(&key) {
            Some(&class) => class,
            None => {
                let persona = match own.and_then(|own| own.value(node)) {
                    Some(text) => Persona::find(text).map_err(|error| roster.error(node, error.to_string()))?,
                    None => fallback.of(roster, graph, node)?,
                };
                let model = models.map(|models| models.of[node] as usize);
                let class =
                    *by_text.entry((model, persona.name.clone(), persona.description.clone())).or_insert_with(|| {
                        classes.push(Class { persona, model, members: 0, committed: 0 });
                        classes.len() as u32 - 1
                    });
                *by_cells.entry(key.clone()).or_insert(class)
            }
        };
        classes[class as usize].members += 1;
        classes[class as usize].committed += usize::from(roster.committed[node]);
        class_of[node] = class;
    }
    Ok((classes, class_of, first.is_none()))
}
