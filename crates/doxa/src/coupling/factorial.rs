use coupling_gain::{Additivity, Pooling};

use super::prelude::*;
use super::profile::Profile;

/// γ for one neighbour or a group, in numbers or words, from a person or an anchor, by persona and by axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Factorial {
    /// What is discussed. The free-text cells need its arguments.
    #[default(builtin("remote-work"))]
    pub topic: Named<Topic>,
    /// The first goes through the whole design, and each gets γ, β and p_ft.
    #[default(["default", "stubborn", "confirmation-bias"].map(builtin).into())]
    pub personas: Vec<Named<Persona>>,
    /// The topic of the rating task, which is left out if it has no `axes`.
    #[default(builtin("restaurant"))]
    pub rating_task: Named<Topic>,
    /// The neighbours in a group.
    #[default(5)]
    pub group: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

/// What [`Factorial`] finds for one subject.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Gammas {
    /// One neighbour and then a group for `numbers`, `anchor` and, given arguments, `words`; and then each axis.
    pub cells: Vec<GammaCell>,
    /// Each persona's measures.
    pub personas: Vec<Profile>,
}

/// γ in one cell of the design.
#[derive(Clone, Debug, Serialize)]
pub struct GammaCell {
    /// How neighbours were presented, or the axis that was rated.
    pub cell: String,
    /// How many there were.
    pub neighbours: usize,
    /// The coupling.
    pub gamma: Gamma,
    /// For a group, how it compares with one neighbour.
    pub additivity: Option<Additivity>,
    /// Whether it belongs to the rating task.
    pub is_axis: bool,
}

impl Gammas {
    /// γ toward one neighbour and toward a group, presented as `numbers`, an `anchor` or `words`.
    pub fn presented(&self, cell: &str) -> Option<[&Gamma; 2]> {
        let mut both = self.cells.iter().filter(|one| !one.is_axis && one.cell == cell).map(|one| &one.gamma);
        Some([both.next()?, both.next()?])
    }

    /// The cells of the rating task.
    pub fn axes(&self) -> impl Iterator<Item = &GammaCell> {
        self.cells.iter().filter(|one| one.is_axis)
    }
}

impl Experiment for Factorial {
    const KIND: &'static str = "coupling-factorial";
    type Plan = (Casting, Vec<(&'static str, Framing, [Sweep; 2])>);
    type Found = Interviewed<Gammas>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        check_names("personas", self.personas.iter().map(|persona| &persona.name))?;
        Profile::check(&self.topic, self.group)?;
        let numbers = [Sweep::numbers(1)?, Sweep::numbers(self.group)?];
        let mut designs = vec![("numbers", Framing::Person, numbers.clone()), ("anchor", Framing::Anchor, numbers)];
        if !self.topic.arguments.is_empty() {
            let words = |neighbours| Sweep::arguments(&self.topic, neighbours);
            designs.push(("words", Framing::Person, [words(1)?, words(self.group)?]));
        }
        let swept: usize = designs.iter().flat_map(|(_, _, sweeps)| sweeps).map(Sweep::points).sum();
        let points = swept + 5 * self.rating_task.axes.len() + Profile::POINTS * self.personas.len();
        Ok((self.agents.check(points, 0, context)?, designs))
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        self.agents.stand_ins()
    }

    async fn measure(&self, (casting, designs): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in casting.interviews(subjects, &self.topic, &self.personas[0])? {
            let mut found = Gammas::default();
            for (name, framing, [one, many]) in designs {
                let one = interview.gamma(&format!("{name} from 1"), *framing, one).await?;
                let many = interview.gamma(&format!("{name} from {}", self.group), *framing, many).await?;
                let additivity = Additivity::of(&one, &many);
                for (neighbours, additivity, gamma) in [(1, None, one), (self.group, additivity, many)] {
                    found.cells.push(GammaCell { cell: (*name).into(), neighbours, gamma, additivity, is_axis: false });
                }
            }
            interview.scene.topic = self.rating_task.0.clone();
            for (at, axis) in self.rating_task.axes.iter().enumerate() {
                let gamma = interview.gamma(&format!("{axis} from 1"), Framing::Axis(at), &Sweep::numbers(1)?).await?;
                let cell = GammaCell { cell: axis.clone(), neighbours: 1, gamma, additivity: None, is_axis: true };
                found.cells.push(cell);
            }
            interview.scene.topic = self.topic.0.clone();
            for persona in &self.personas {
                interview.scene.persona = persona.0.clone();
                found.personas.push(Profile::measure(&mut interview, self.group).await?);
            }
            measured.push(interview.finish(found).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let cells = table!("gamma", "γ in each cell of the design", for who in subjects, for one in &who.cells => {
            "model": who.label, "cell": one.cell, "neighbours": one.neighbours, "gamma±": one.gamma.slope.value,
            "r_squared": one.gamma.r_squared, "bootstrap±": one.gamma.sweep_bootstrap,
        });
        let wordings = table!("gamma-by-wording", "γ in each cell and wording", for who in subjects,
            for one in &who.cells,
            for (wording, gamma) in who.prompts.wordings().iter().zip(&one.gamma.slope.by_wording) => {
            "model": who.label, "cell": one.cell, "neighbours": one.neighbours, "wording": wording.name, "gamma": gamma,
        });
        let pooling = table!("additivity", "Group γ against pairwise γ",
            for who in subjects, for one in &who.cells, for it in one.additivity.iter() => {
            "model": who.label, "cell": one.cell, "difference±": it.difference, "ratio": it.ratio,
            "pooling": word(it.pooling),
        });
        let personas = table!("personas", "γ, β and p_ft of each persona", for who in subjects,
            for one in &who.personas => {
            "model": who.label, "persona": one.persona, "gamma±": one.gamma.slope.value,
            "group_gamma±": one.group_gamma.slope.value, "beta±": one.beta, "recoil±": one.recoil,
            "recoil_uncontrolled±": one.recoil_uncontrolled, "p_ft±": one.p_ft,
        });
        vec![cells, wordings, pooling, personas, logs::replies("factorial", subjects)]
    }

    fn present(&self, _: &Self::Plan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Does the coupling depend on who speaks, how, and how many they are?", subjects);
        section.about(&self.topic.claim);
        subjects.iter().for_each(|who| describe(&mut section, &who.label, who));
        let blank = |name: &str, title: &str| {
            let figure = Figure::new(name, title, models(subjects), Axis::new("Coupling gain γ").range(0.0, 0.5));
            figure.caption("Whiskers are 95% intervals over wordings.").horizontal("", 0.0)
        };
        let series = |pick: &dyn Fn(&Gammas) -> Option<&Gamma>| {
            subjects.iter().map(|who| pick(who)?.slope.value).collect::<Vec<_>>()
        };
        let presented = |cell: &str, size: usize| series(&|found| Some(found.presented(cell)?[size]));
        let transfer = ["numbers", "words"].into_iter().flat_map(|cell| [(cell, 0, "one"), (cell, 1, "group")]);
        let transfer = transfer.map(|(cell, size, name)| (format!("{name} in {cell}"), presented(cell, size)));
        let source =
            [("a person", "numbers"), ("an anchor", "anchor")].map(|(name, cell)| (name.into(), presented(cell, 0)));
        let personas = self.personas.iter().enumerate();
        let personas = personas.map(|(at, one)| (one.name.clone(), series(&|found| Some(&found.personas[at].gamma))));
        let axes = self.rating_task.axes.iter().enumerate();
        let axes = axes.map(|(at, axis)| (axis.clone(), series(&|found| Some(&found.axes().nth(at)?.gamma))));
        let panels: [(_, Vec<(String, _)>); 4] = [
            (blank("gamma-transfer", "By medium and number of neighbours"), transfer.collect()),
            (blank("gamma-source", "By source of the number"), source.into()),
            (blank("gamma-persona", "By persona, toward one neighbour"), personas.collect()),
            (blank("gamma-axes", "By axis of a rating").about(&self.rating_task.claim), axes.collect()),
        ];
        for (figure, layers) in panels.into_iter().filter(|(_, layers)| !layers.is_empty()) {
            for (at, who) in subjects.iter().enumerate() {
                let values: Vec<_> = layers.iter().map(|(name, of)| format!("{} for {name}", shown(of[at]))).collect();
                section.finding(who.label.as_str(), format!("{}, γ is {}.", figure.title, values.join("; ")));
            }
            section.figure(layers.into_iter().fold(figure, |figure, (name, of)| figure.points(name, by_position(of))));
        }
        section.method(
            "Additivity is judged within each model, from group γ minus pairwise γ in each wording. Correlations \
             across models say nothing about it, since additive agents that pool differently can correlate either way.",
        );
        section
    }
}

fn describe(section: &mut Section, label: &str, found: &Gammas) {
    let cells = || found.cells.iter().filter(|one| !one.is_axis);
    let percents = || cells().filter_map(|one| Some((100.0 * one.gamma.slope.value?.estimate).round() as i64));
    let answer = percents().min().zip(percents().max()).map(|(low, high)| {
        let share = if low == high { low.to_string() } else { format!("{low}% to {high}") };
        format!("Over every way of presenting its neighbours, it closes {share}% of the gap to them.")
    });
    section.headline(label, answer.unwrap_or(TOO_FEW.into()));
    for GammaCell { cell, neighbours, gamma, additivity, .. } in cells() {
        section.measure(label, format!("γ, {cell} from {neighbours}"), shown(gamma.slope.value));
        let Some(Additivity { pooling, difference, .. }) = additivity.filter(|_| cell != "anchor") else { continue };
        let pattern = match pooling {
            Pooling::Averaged => "pulls as hard as one neighbour, as if they were averaged",
            Pooling::Amplified => "pulls harder than one neighbour",
            Pooling::Weakened => "pulls less than one neighbour, which an additive rule allows only if it saturates",
            Pooling::Reversed => "pushes the opposite way to one neighbour, which no additive rule allows",
            Pooling::Undetermined => "cannot be told from one neighbour",
        };
        section.finding(label, format!("In {cell}, a group {pattern} (the coupling gain γ differs by {difference})."));
    }
    for one in &found.personas {
        section.measure(label, format!("γ as {}", one.persona), shown(one.gamma.slope.value));
    }
}
