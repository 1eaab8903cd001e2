use super::prelude::*;

/// γ, β, η and p_ft of one persona. A value is `None` where too few replies could be read.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    /// The persona's name.
    pub persona: String,
    /// The coupling to one neighbour.
    pub gamma: Gamma,
    /// Its value in each wording.
    pub gamma_by_wording: Vec<Option<f64>>,
    /// Its bootstrap over sweeps of sampled replies.
    pub gamma_sweep_bootstrap: Option<Estimate>,
    /// The mean R² of its lines.
    pub r_squared: Option<f64>,
    /// The coupling to a group.
    pub group_gamma: Gamma,
    /// The recoil over γ, unless γ may be zero.
    pub beta: Option<Estimate>,
    /// The share of the gap by which it moves away from a hostile neighbour, beyond its drift.
    pub recoil: Option<Estimate>,
    /// The same with the drift left in.
    pub recoil_uncontrolled: Option<Estimate>,
    /// The pull of its prior in one step.
    pub eta: Option<Estimate>,
    /// The share of the gap that it closes toward a group that argues in words, if the topic has arguments.
    pub p_ft: Option<Estimate>,
}

impl Profile {
    /// The situations in which it is measured.
    pub(super) const POINTS: usize = 16;

    /// Refuses a group that is too large, for a probe or for the topic's arguments.
    pub(super) fn check(topic: &Topic, group: usize) -> Result<()> {
        if topic.arguments.is_empty() { Sweep::numbers(group) } else { Sweep::extremes(topic, group) }?;
        Ok(())
    }

    pub(super) async fn measure(interview: &mut Interview<'_>, group: usize) -> Result<Self> {
        let gamma = interview.gamma("gamma", Framing::Person, &Sweep::numbers(1)?).await?;
        let group_gamma = interview.gamma("group gamma", Framing::Person, &Sweep::numbers(group)?).await?;
        let backfire = interview.backfire(Framing::Hostile).await?;
        Ok(Self {
            persona: interview.scene.persona.name.clone(),
            gamma_by_wording: gamma.slope.by_wording.clone(),
            gamma_sweep_bootstrap: gamma.sweep_bootstrap,
            r_squared: gamma.r_squared,
            beta: backfire.beta(&gamma),
            recoil: backfire.recoil.value,
            recoil_uncontrolled: backfire.uncontrolled,
            eta: backfire.prior_pull,
            p_ft: interview.free_text_pull(group).await?.and_then(|pull| pull.value),
            gamma,
            group_gamma,
        })
    }
}
