//! The keys that every population experiment has.

use social_graph::{GraphSource, Topology};

/// Declares an experiment's settings: its own keys with their defaults, followed by the [`Common`] ones.
///
/// serde's `flatten` would do the same, but it lets misspelt keys through.
macro_rules! population_settings {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($own:tt)* }) => {
        population_settings! { @declare $(#[$doc])* $visibility $name { $($own)* } {
            /// The statement that spreads.
            claim: String = String::new(),
            /// Several statements in place of one, from the most to the least plausible.
            claims: Vec<$crate::Named<belief_kernel::Level>> = Vec::new(),
            /// The built-in claims to use if you give none: `boston` or `commute`.
            family: String = $crate::contagion::conditions::DEFAULT_FAMILY.into(),
            /// Saved kernels, one for each claim, in place of asking a model.
            kernel_files: Vec<std::path::PathBuf> = Vec::new(),
            /// Who the agents are: a text, or the name of a built-in persona.
            persona: String = $crate::contagion::conditions::DEFAULT_PERSONA.into(),
            /// A persona for each block of the network, in place of one for everyone.
            block_personas: Vec<String> = Vec::new(),
            /// Who the peers are: a text, the name of a built-in source, or nothing.
            source: String = String::new(),
            /// A belief that the agents already hold, or nothing.
            prior: String = String::new(),
            /// Whether each row of the network's file runs one way.
            directed: bool = false,
            /// The number of independent runs behind each result.
            replicates: usize = 100,
            /// The order in which agents decide.
            schedule: netsim::Schedule = Default::default(),
            /// What the kernel's probabilities describe.
            chance: netsim::Randomness = Default::default(),
            /// How a share of neighbours that falls halfway between two counts is rounded.
            rounding: netsim::Rounding = Default::default(),
            /// Whether to ask about each situation when it first arises, and not about all in advance.
            live: bool = false,
            /// Whether agents are told their true counts, such as "2 of your 6 peers". This is always live.
            true_counts: bool = false,
            /// Whether to average over every wording, and not use the first alone.
            all_wordings: bool = true,
            /// The wordings, answer words and peer count.
            prompts: belief_kernel::Prompts = Default::default(),
            /// The agent of a planted run.
            planted_kernel: $crate::contagion::PlantedKernel = Default::default(),
        }}
    };
    (
        @declare $(#[$doc:meta])* $visibility:vis $name:ident
        { $($(#[$own_doc:meta])* $own:ident: $own_type:ty = $own_default:expr,)* }
        { $($(#[$key_doc:meta])* $key:ident: $key_type:ty = $key_default:expr,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, smart_default::SmartDefault)]
        #[serde(default, deny_unknown_fields)]
        $visibility struct $name {
            $($(#[$own_doc])* #[default($own_default)] pub $own: $own_type,)*
            $($(#[$key_doc])* #[default($key_default)] pub $key: $key_type,)*
        }

        impl From<&$name> for $crate::contagion::population::settings::Common {
            fn from(settings: &$name) -> Self {
                Self { $($key: Clone::clone(&settings.$key),)* }
            }
        }
    };
}

/// The methods of `Experiment` that say whom a population experiment studies. Its plan starts with a `Society`.
macro_rules! population_subjects {
    () => {
        fn needs_model(&self) -> bool {
            self.kernel_files.is_empty()
        }

        fn planted(&self, plan: &Self::Plan) -> $crate::Result<Vec<$crate::Subject>> {
            plan.0.planted()
        }
    };
}
pub(super) use {population_settings, population_subjects};

population_settings! {
    /// Who the agents are, what they are asked about, and how they decide.
    pub struct Common {}
}

/// A ring of 30 agents with 6 neighbours each, and this chance that an edge is rewired.
pub(super) fn small_world(rewiring: f64) -> GraphSource {
    GraphSource::Generated(Topology::watts_strogatz(30, 6, rewiring).expect("the rewiring is a probability"))
}
