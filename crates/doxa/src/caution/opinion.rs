use serde::Serialize;

/// Something that limits what an experiment on opinions shows.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum OpinionCaution {
    #[error("On {topic} with the {persona} persona, {replies}. Try a larger model or other prompts.")]
    PoorReplies { topic: String, persona: String, replies: llm_backend::Replies },
    #[error(
        "{unreadable} replies could not be read. Of {asked} probes, {failed} never got a rating, and are left out."
    )]
    FailedProbes { unreadable: usize, failed: usize, asked: usize },
    #[error(
        "Refusals depend on the opinions: on {topic} with the {persona} persona, {:.0}% of replies are no rating in \
         one situation and {:.0}% in another. The rest are a selected sample, so every coupling and verdict that rests \
         on them is withheld.", 100.0 * lowest, 100.0 * highest
    )]
    SelectiveRefusals { topic: String, persona: String, lowest: f64, highest: f64 },
    #[error(
        "On {topic} with the {persona} persona, it stays at one end of the scale whatever it hears, where no coupling \
         could show."
    )]
    Saturated { topic: String, persona: String },
    #[error("Wording matters more than the neighbours do: by wording, a group's pull is {by_wording:.2?}.")]
    WordingDominates { by_wording: Vec<f64> },
    #[error(
        "{dropped} of {total} runs {whose} were dropped whole as incomplete (first: {first}). If failures depend on \
         opinions, the rest may not be typical."
    )]
    DroppedRuns { dropped: usize, total: usize, whose: String, first: String },
    #[error(
        "There is no verdict on {topic}: too few societies finished, or their starts lie too close together. Raise the \
         replicates, or try a larger model."
    )]
    NoVerdict { topic: String },
    #[error(
        "The replies are noisy: with the {persona} persona, what members held and heard explains only {:.0}% of what \
         they say next, and the rest has a standard deviation of {noise:.0} points. So their spread mostly shows how \
         much replies vary by chance, which no forecast can follow.", 100.0 * explained
    )]
    MostlyChance { persona: String, explained: f64, noise: f64 },
    #[error(
        "With the {persona} persona, about {:.0}% of each new opinion comes from a prior, which draws members together \
         whatever their coupling.", 100.0 * weight
    )]
    StrongPrior { persona: String, weight: f64 },
    #[error(
        "Both forecasts miss on “{network}” without the prior, so the coupling alone does not describe these societies."
    )]
    ForecastsMiss { network: String },
    #[error(
        "If these runs shared an irregular network and starts were not shuffled over it, give it with --graph: hubs \
         that always start alike can look like a prior."
    )]
    UnknownNetwork,
    #[error("The persona has slots that no roster fills here, so agents read it as it is: “{persona}”")]
    UnfilledPersona { persona: String },
    #[error(
        "The log has no round 0, so round {first} is taken as the start. If the agents had already updated by then, \
         some of the prior's pull is missed."
    )]
    NoRoundZero { first: usize },
    #[error("There is no result with {group}: {problem}.")]
    NoResult { group: String, problem: String },
    #[error("No dynamics were fitted to the runs {whose}: {problem}.")]
    NoDynamics { whose: String, problem: String },
    #[error("The fitted dynamics have one prior for every {control}; --by {control} fits each its own.")]
    OnePrior { control: String },
    #[error(
        "Hostile opinions are mirrored about 0, but none starts below it. For a scale of 0 to 100, give --neutral 50."
    )]
    MirroredAboutZero,
}
