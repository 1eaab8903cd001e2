//! The keys that every population experiment has.

use social_graph::{GraphSource, Topology};

/// Declares an experiment's settings: its own keys with their defaults, followed by the [`Common`] ones.
macro_rules! population_settings {
    ($(#[$doc:meta])* pub struct $name:ident { $($own:tt)* }) => {
        population_settings! { @declare $(#[$doc])* $name { $($own)* } {
            /// The statement that spreads.
            claim: String = String::new(),
            /// Several statements in place of one, from the most to the least plausible.
            claims: Vec<$crate::Named<$crate::contagion::conditions::Phrase>> = Vec::new(),
            /// The claims to use if you give none: `boston` (unless given) or `commute`.
            family: Option<$crate::Named<belief_kernel::Family>> = None,
            /// Saved kernels, one for each claim, in place of asking a model.
            kernel_files: Vec<std::path::PathBuf> = Vec::new(),
            /// A persona for each block of the network, in place of one for everyone.
            block_personas: Vec<$crate::Named<$crate::contagion::conditions::Phrase>> = Vec::new(),
            /// A table with a row for each node, which gives its persona, model, start, commitment and attributes.
            roster: Option<std::path::PathBuf> = None,
            /// A column of the roster, for each of whose values there are results.
            group_by: Option<String> = None,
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
            /// Whether to ask in every wording, and not in the first alone.
            all_wordings: bool = true,
            /// Whether every decision draws its wording afresh. Otherwise each run keeps one, and intervals cover them.
            mix_wordings: bool = false,
        }}
    };
    (
        @declare $(#[$doc:meta])* $name:ident { $($own:tt)* }
        { $($(#[$key_doc:meta])* $key:ident: $key_type:ty = $key_default:expr,)* }
    ) => {
        $crate::contagion::settings::belief_settings! {
            $(#[$doc])* pub struct $name { $($own)* $($(#[$key_doc])* $key: $key_type = $key_default,)* }
        }

        #[allow(dead_code, reason = "`Common` itself is declared this way too")]
        impl $name {
            pub(super) fn common(&self) -> $crate::contagion::population::settings::Common {
                use $crate::contagion::population::settings::Common;
                Common { $($key: Clone::clone(&self.$key),)* ..Default::default() }.with_questioning(self.questioning())
            }

            pub(super) fn with_common(self, keys: &$crate::contagion::population::settings::Common) -> Self {
                Self { $($key: Clone::clone(&keys.$key),)* ..self }.with_questioning(keys.questioning())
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

        fn spelled_out(&self) -> Option<Self> {
            Some(self.clone().with_common(&self.common().spelled_out()?))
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
