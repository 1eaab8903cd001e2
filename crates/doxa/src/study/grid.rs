//! Reads a study's `[sweep]`, or the `[[cell]]` tables that it is saved as.

use serde::Deserialize;
use study_stats::Seed;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, ValueDeserializer};

use super::mistakes::Mistake;
use super::shared::merge;

/// The most cells in a sweep.
const MAX_CELLS: usize = 10_000;
const SEED: &str = "seed";

/// What one cell adds to the rest of the file.
#[derive(Clone, Default)]
pub(super) struct CellKeys<'a> {
    /// Each swept key with its value, for the results.
    pub values: toml::Table,
    /// The shared keys, swept or not.
    pub shared: DeTable<'a>,
    /// Keys for single experiments, by their names.
    pub settings: DeTable<'a>,
}

impl CellKeys<'_> {
    pub fn seed(&self) -> Result<Option<Seed>, Mistake> {
        let seed = self.values.get(SEED).cloned().map(Seed::deserialize).transpose();
        seed.map_err(|_| Mistake::at(None, "each swept `seed` is a whole number, 0 or more"))
    }
}

/// A swept key, by its path through any tables, and its values.
type Swept<'t, 'a> = (Vec<&'t Spanned<DeString<'a>>>, &'t [Spanned<DeValue<'a>>]);

/// Takes the cells out of the top of a file. There is at least one.
pub(super) fn take_cells<'a>(top: &mut DeTable<'a>, shared: DeTable<'a>) -> Result<Vec<CellKeys<'a>>, Mistake> {
    let plain = CellKeys { shared, ..CellKeys::default() };
    match (top.remove("sweep"), top.remove("cell")) {
        (None, None) => Ok(vec![plain]),
        (Some(sweep), None) => grid(&sweep, plain),
        (None, Some(cells)) => saved(&cells, &plain),
        (Some(sweep), Some(_)) => {
            Err(Mistake::at(sweep.span(), "this study already lists its cells; remove them or `[sweep]`"))
        }
    }
}

/// Every combination of the values, with the last key changing fastest.
fn grid<'a>(sweep: &Spanned<DeValue<'a>>, plain: CellKeys<'a>) -> Result<Vec<CellKeys<'a>>, Mistake> {
    let mut axes = Vec::new();
    find_axes(Vec::new(), sweep, &mut axes)?;
    axes.sort_by_key(|(path, _)| path.last().map(|key| key.span().start));
    let count = axes.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
    if count > MAX_CELLS {
        return Err(Mistake::at(
            sweep.span(),
            format!("this sweep has {count} cells, which is over the limit of {MAX_CELLS}"),
        ));
    }
    let mut cells = vec![plain];
    for (path, values) in axes {
        let name = path.iter().map(|key| key.get_ref().as_ref()).collect::<Vec<_>>().join(".");
        let mut held = cells[0].shared.get(path[0]);
        path[1..].iter().for_each(|key| held = held.and_then(|table| table.get_ref().get(key.get_ref().as_ref())));
        if let Some(held) = held {
            return Err(Mistake::at(held.span(), format!("`{name}` is swept, so remove it from [shared]")));
        }
        let labels: Vec<_> = values.iter().map(plain_value).collect::<Result<_, _>>()?;
        if let Some(twice) = (1..labels.len()).find(|&at| labels[..at].contains(&labels[at])) {
            return Err(Mistake::at(values[twice].span(), format!("`{name}` lists {} twice", labels[twice])));
        }
        let with = |cell: &CellKeys<'a>, (value, label): (&Spanned<DeValue<'a>>, &toml::Value)| {
            let mut cell = cell.clone();
            cell.values.insert(name.clone(), label.clone());
            let nest = |inner, key: &&Spanned<DeString<'a>>| {
                Spanned::new(value.span(), DeValue::Table(DeTable::from_iter([((*key).clone(), inner)])))
            };
            if let (DeValue::Table(keys), false) = (path.iter().rev().fold(value.clone(), nest).get_ref(), name == SEED)
            {
                merge(&mut cell.shared, keys);
            }
            cell
        };
        cells = cells.iter().flat_map(|cell| values.iter().zip(&labels).map(|value| with(cell, value))).collect();
    }
    Ok(cells)
}

fn find_axes<'t, 'a>(
    path: Vec<&'t Spanned<DeString<'a>>>,
    value: &'t Spanned<DeValue<'a>>,
    axes: &mut Vec<Swept<'t, 'a>>,
) -> Result<(), Mistake> {
    match value.get_ref() {
        DeValue::Table(keys) if !keys.is_empty() => {
            keys.iter().try_for_each(|(key, inner)| find_axes([&path[..], &[key]].concat(), inner, axes))
        }
        DeValue::Array(values) if !path.is_empty() && !values.is_empty() => {
            axes.push((path, values));
            Ok(())
        }
        _ => Err(Mistake::at(value.span(), "under `[sweep]`, give each key a list of values, such as `seed = [1, 2]`")),
    }
}

fn saved<'a>(cells: &Spanned<DeValue<'a>>, plain: &CellKeys<'a>) -> Result<Vec<CellKeys<'a>>, Mistake> {
    let form =
        format!("a study has 1 to {MAX_CELLS} `[[cell]]` tables, each with `values` for the same keys, and `settings`");
    let read = |cell: &Spanned<DeValue<'a>>| {
        let table = cell.get_ref().as_table().filter(|table| table.len() == 2)?;
        let values = plain_value(table.get("values")?).ok()?.as_table().filter(|values| !values.is_empty())?.clone();
        Some(CellKeys { values, settings: table.get("settings")?.get_ref().as_table()?.clone(), ..plain.clone() })
    };
    let listed = cells.get_ref().as_array().filter(|listed| (1..=MAX_CELLS).contains(&listed.len()));
    let read: Option<Vec<_>> = listed.and_then(|listed| listed.iter().map(read).collect());
    let read = read.filter(|all| all.iter().all(|cell| cell.values.keys().eq(all[0].values.keys())));
    read.ok_or_else(|| Mistake::at(cells.span(), form))
}

fn plain_value(value: &Spanned<DeValue<'_>>) -> Result<toml::Value, Mistake> {
    Ok(toml::Value::deserialize(ValueDeserializer::from(value.clone()))?)
}
