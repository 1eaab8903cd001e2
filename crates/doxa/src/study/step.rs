//! Experiments of different types behind one interface.

use std::pin::Pin;

use serde::Serialize;

use crate::{Context, Experiment, Result, Section};

/// An experiment with the name that it has in its study.
pub(crate) struct Step {
    pub name: String,
    pub experiment: Box<dyn AnyExperiment>,
}

/// [`Experiment`] as a trait object.
pub(crate) trait AnyExperiment {
    fn kind(&self) -> &'static str;

    fn needs_model(&self) -> bool;

    fn run<'a>(&'a self, context: &'a Context) -> Pin<Box<dyn Future<Output = Result<Section>> + 'a>>;

    /// Its `[[experiment]]` table, with every default written out.
    fn to_toml(&self, name: &str) -> Result<String, toml::ser::Error>;
}

impl<E: Experiment> AnyExperiment for E {
    fn kind(&self) -> &'static str {
        E::KIND
    }

    fn needs_model(&self) -> bool {
        Experiment::needs_model(self)
    }

    fn run<'a>(&'a self, context: &'a Context) -> Pin<Box<dyn Future<Output = Result<Section>> + 'a>> {
        Box::pin(Experiment::run(self, context))
    }

    fn to_toml(&self, name: &str) -> Result<String, toml::ser::Error> {
        #[derive(Serialize)]
        struct Entry<'a, E> {
            kind: &'a str,
            name: &'a str,
            #[serde(flatten)]
            settings: &'a E,
        }
        #[derive(Serialize)]
        struct Document<'a, E> {
            experiment: [Entry<'a, E>; 1],
        }
        toml::to_string(&Document { experiment: [Entry { kind: E::KIND, name, settings: self }] })
    }
}
