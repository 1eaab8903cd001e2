//! Reading study files.

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::cell::StudyCell;
use super::grid::{CellKeys, take_cells};
use super::header::{FORMAT, Header};
use super::kinds::Kind;
use super::migration;
use super::mistakes::Mistake;
use super::shared::{inherit, keys_for, merge};
use super::step::Step;
use super::{Kinds, Study};
use crate::inputs::bytes_of;
use crate::{Error, Result};

const TOP_KEYS: &[&str] =
    &["format", "title", "description", "seed", "planted", "model", "inputs", "shared", "sweep", "cell", "experiment"];

impl Study {
    /// Reads a study file. Its paths are relative to its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Kinds::default().load(path)
    }

    /// Reads the text of a study file. Its paths are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Kinds::default().parse(text)
    }
}

impl Kinds {
    /// [`Study::load`], for a file that may name any of these kinds.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Study> {
        let mut study = self.load_recorded(path)?;
        for model in &mut study.header.models {
            let folder = study.inputs.base.join(&model.name);
            if model.base_url.is_none() && !model.name.is_empty() && folder.is_dir() {
                model.name = folder.to_string_lossy().into_owned();
            }
        }
        Ok(study)
    }

    /// [`Self::load`], leaving the models' names as they were recorded.
    pub(crate) fn load_recorded(&self, path: impl AsRef<Path>) -> Result<Study> {
        let path = path.as_ref();
        // A file saved on Windows must give the model the same prompts.
        let text =
            study_tables::Table::from_bytes(path.to_string_lossy(), bytes_of(path)?)?.text().replace("\r\n", "\n");
        let mut study =
            read(&text, &self.0).map_err(|mistake| Error::invalid(mistake.describe(&path.to_string_lossy(), &text)))?;
        study.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        study.inputs.base = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(study)
    }

    /// [`Study::parse`], for a text that may name any of these kinds.
    pub fn parse(&self, text: &str) -> Result<Study> {
        read(text, &self.0).map_err(|mistake| Error::invalid(mistake.describe("the study", text)))
    }
}

fn read(text: &str, kinds: &[Kind]) -> Result<Study, Mistake> {
    let mut document = DeTable::parse(text).map_err(|error| Mistake::in_syntax(error, text))?;
    let top = document.get_mut();
    let format = format_of(top)?;
    if let Some(key) = top.keys().find(|key| !TOP_KEYS.contains(&key.get_ref().as_ref())) {
        return Err(misplaced(key.span(), key.get_ref(), kinds));
    }
    if let Some(model) = top.get("model")
        && !model.get_ref().as_array().is_some_and(|models| models.iter().all(|model| model.get_ref().is_table()))
    {
        return Err(Mistake::at(model.span(), "write `[[model]]`, in double brackets, above each model's `name`"));
    }
    let shared = top.remove("shared").map(|value| table(value, "write `[shared]` above its keys")).transpose()?;
    let cells = take_cells(top, shared.map(Spanned::into_inner).unwrap_or_default())?;
    let Some(experiments) = top.remove("experiment") else {
        return Err(Mistake::at(None, "there is nothing to run; add an `[[experiment]]` table with a `kind`"));
    };
    let mut study = Study::new("study", "");
    study.header = Header::deserialize(toml::Deserializer::from(document))?;
    if study.header.planted && !study.header.models.is_empty() {
        return Err(Mistake::at(None, "a planted study has no model; remove `planted` or `[[model]]`"));
    }

    migration::upgrade(&mut study.header);

    let (span, fix) = (experiments.span(), "write `[[experiment]]`, in double brackets, above each experiment's keys");
    let experiments = match experiments.into_inner() {
        DeValue::Array(experiments) if !experiments.is_empty() => experiments,
        _ => return Err(Mistake::at(span, fix)),
    };
    let experiments: Vec<_> =
        experiments.into_iter().map(|experiment| table(experiment, fix)).collect::<Result<_, _>>()?;
    let read = |keys: CellKeys<'_>| {
        let (seed, steps) = (keys.seed()?, read_steps(&experiments, &keys, kinds, format, &mut study.header)?);
        Ok(StudyCell { values: keys.values, seed, steps })
    };
    study.cells = cells.into_iter().map(read).collect::<Result<_, Mistake>>()?;
    Ok(study)
}

/// The experiments of one cell. A lone one that stands for several may give the `header` its title.
fn read_steps<'a>(
    experiments: &[Spanned<DeTable<'a>>],
    CellKeys { values, shared, settings: own }: &CellKeys<'a>,
    kinds: &[Kind],
    format: u32,
    header: &mut Header,
) -> Result<Vec<Step>, Mistake> {
    let mut study = Study::new("", "");
    let (mut known_keys, is_alone) = (Vec::new(), experiments.len() == 1);
    for mut settings in experiments.iter().cloned() {
        let kind = take_kind(&mut settings, kinds)?;
        let name = take_text(settings.get_mut(), "name")?.map(Spanned::into_inner);
        let keys = (kind.keys)();
        check_keys(settings.get_ref(), kind)?;
        if let Some(own) = name.as_ref().and_then(|name| own.get(name.as_str())?.get_ref().as_table()) {
            merge(settings.get_mut(), own);
        }
        inherit(settings.get_mut(), shared, &migration::inherited(format, kind));
        migration::fill_in(format, kind, settings.get_mut());
        known_keys.extend(keys_for(keys));
        let part = (kind.read)(settings)?;
        if is_alone && header.title.is_empty() {
            header.title = part.header.title;
            if header.description.is_empty() && values.is_empty() {
                header.description = part.header.description;
            }
        }
        let is_compound = part.cells[0].steps.len() > 1;
        for step in part.cells.into_iter().flat_map(|cell| cell.steps) {
            match &name {
                Some(name) if is_compound => study.push(&format!("{name}-{}", step.name), step.experiment),
                name => study.push(name.as_ref().unwrap_or(&step.name), step.experiment),
            }
        }
    }
    let steps = study.cells.swap_remove(0).steps;
    let names: Vec<_> = steps.iter().map(|step| step.name.as_str()).collect();
    if let Some(name) = own.keys().find(|name| !names.contains(&name.get_ref().as_ref())) {
        return Err(Mistake::unknown(Some(name.span()), "experiment", name.get_ref(), &names));
    }
    match shared.keys().find(|key| !known_keys.contains(&key.get_ref().as_ref())) {
        Some(key) => Err(Mistake::unknown(Some(key.span()), "key", key.get_ref(), &study_report::distinct(known_keys))),
        None => Ok(steps),
    }
}

/// Comes first, since a newer file's other keys would be reported as misspelt.
fn format_of(top: &DeTable) -> Result<u32, Mistake> {
    let Some(value) = top.get("format") else { return Ok(FORMAT) };
    match u32::deserialize(toml::de::ValueDeserializer::from(value.clone()))? {
        format @ 1..=FORMAT => Ok(format),
        0 => Err(Mistake::at(value.span(), format!("there is no format 0; write `format = {FORMAT}`"))),
        newer => Err(Mistake::at(
            value.span(),
            format!("this study has format {newer}, but this doxa reads only up to {FORMAT}; upgrade doxa"),
        )),
    }
}

/// An unknown key at the top of the file, which may only be in the wrong place.
fn misplaced(span: std::ops::Range<usize>, key: &str, kinds: &[Kind]) -> Mistake {
    if key == "kind" || kinds.iter().any(|kind| (kind.keys)().contains(&key)) {
        Mistake::at(span, format!("`{key}` belongs to an experiment; move it under `[[experiment]]`"))
    } else {
        Mistake::unknown(Some(span), "key", key, TOP_KEYS)
    }
}

/// Finds keys of the whole study that TOML has given to the experiment above them.
fn check_keys(settings: &DeTable, kind: &Kind) -> Result<(), Mistake> {
    let is_misplaced = |key: &str| TOP_KEYS.contains(&key) && !(kind.keys)().contains(&key);
    let Some(key) = settings.keys().find(|key| is_misplaced(key.get_ref())) else { return Ok(()) };
    Err(Mistake::at(key.span(), format!("`{key}` belongs to the whole study; move it above the first table")))
}

fn take_kind<'k>(settings: &mut Spanned<DeTable>, kinds: &'k [Kind]) -> Result<&'k Kind, Mistake> {
    let names: Vec<&str> = kinds.iter().map(|kind| kind.name).collect();
    let Some(name) = take_text(settings.get_mut(), "kind")? else {
        return Err(Mistake::at(settings.span(), format!("this experiment needs a `kind`: `{}`", names.join("`, `"))));
    };
    let kind = kinds.iter().find(|kind| kind.name == name.get_ref());
    kind.ok_or_else(|| Mistake::unknown(Some(name.span()), "kind", name.get_ref(), &names))
}

fn take_text(table: &mut DeTable, key: &str) -> Result<Option<Spanned<String>>, Mistake> {
    Ok(table.remove(key).map(|value| Spanned::deserialize(toml::de::ValueDeserializer::from(value))).transpose()?)
}

fn table<'a>(value: Spanned<DeValue<'a>>, fix: &str) -> Result<Spanned<DeTable<'a>>, Mistake> {
    let span = value.span();
    match value.into_inner() {
        DeValue::Table(table) => Ok(Spanned::new(span, table)),
        _ => Err(Mistake::at(span, fix)),
    }
}
