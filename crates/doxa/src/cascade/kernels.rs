//! Which kernel file each agent of a cascade follows.

use std::path::{Path, PathBuf};

use crate::roster::Roster;
use crate::{Result, refuse_if};

/// The kernel files in the order of the roster's models, and each member's position among them.
///
/// A model is one of the files that are `given`, by its path, name or stem. If none are, it is a path itself.
pub(super) fn of_models(roster: &Roster, given: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<u32>)> {
    let models = roster.groups("model")?;
    let file = |(at, model): (usize, &str)| {
        let is_named = |path: &&PathBuf| {
            *path == Path::new(model) || [path.file_name(), path.file_stem()].contains(&Some(model.as_ref()))
        };
        match given.iter().filter(is_named).collect::<Vec<_>>()[..] {
            _ if given.is_empty() => Ok(model.into()),
            [path] => Ok(path.clone()),
            ref found => {
                let node = roster.first_in_file(|node| models.of[node] as usize == at).unwrap_or_default();
                let problem =
                    format!("the model {model:?} names {} of the files in `kernel`, and not one", found.len());
                Err(roster.error(node, problem))
            }
        }
    };
    let files: Vec<PathBuf> = roster.models().into_iter().enumerate().map(file).collect::<Result<_>>()?;
    for path in given {
        let problem = format!("no `model` in {} names {}; leave it out of `kernel`", roster.file(), path.display());
        refuse_if(!files.contains(path), problem)?;
    }
    Ok((files, models.of))
}
