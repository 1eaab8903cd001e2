//! The keys that every experiment on beliefs has.

/// Declares an experiment's settings: its own keys with their defaults, followed by those of [`Questioning`].
///
/// serde's `flatten` would do the same, but it lets misspelt keys through.
macro_rules! belief_settings {
    ($(#[$doc:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $crate::contagion::settings::belief_settings! { @declare $(#[$doc])* $name { $($own)* } {
            /// Who the agent is: a text, the name of a built-in persona, or `calibrated`.
            persona: $crate::Named<$crate::contagion::conditions::Phrase> = "peer-sensitive".into(),
            /// Who the peers are: a text, a built-in name, or empty. If unset, a calibration may set it.
            source: Option<$crate::Named<$crate::contagion::conditions::Phrase>> = None,
            /// What the persona `calibrated` chooses from, in place of what is built in.
            calibration: Option<belief_kernel::Calibration> = None,
            /// Whether an answer's chance is that of the whole reply, or of its first token.
            readout: llm_backend::Readout = Default::default(),
            /// The temperature that replies are taken to be sampled at.
            temperature: llm_backend::Temperature = Default::default(),
            /// The wordings, answer words and peer count.
            prompts: belief_kernel::Prompts = Default::default(),
            /// The agent of a planted run.
            planted_kernel: $crate::contagion::planted::PlantedKernel = Default::default(),
        }}
    };
    (
        @declare $(#[$doc:meta])* $name:ident
        { $($(#[$own_doc:meta])* $own:ident: $own_type:ty = $own_default:expr,)* }
        { $($(#[$key_doc:meta])* $key:ident: $key_type:ty = $key_default:expr,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$own_doc])* pub $own: $own_type,)*
            $($(#[$key_doc])* pub $key: $key_type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($own: $own_default,)* $($key: $key_default,)* }
            }
        }

        #[allow(dead_code, clippy::needless_update, reason = "`Questioning` itself is declared this way too")]
        impl $name {
            pub(crate) fn questioning(&self) -> $crate::contagion::settings::Questioning {
                $crate::contagion::settings::Questioning { $($key: Clone::clone(&self.$key),)* }
            }

            pub(crate) fn with_questioning(self, keys: $crate::contagion::settings::Questioning) -> Self {
                Self { $($key: keys.$key,)* ..self }
            }
        }
    };
}
pub(super) use belief_settings;

belief_settings! {
    /// Who the agent is, and how it is asked.
    pub struct Questioning {}
}
