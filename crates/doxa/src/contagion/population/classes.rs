//! The kinds of agent in a population. Each has one model and one persona, and is measured once.

use belief_kernel::Level;
use coupling_gain::Persona;
use netsim::Role;
use social_graph::Graph;

use super::settings::Common;
use crate::cascade::SeedGroup;
use crate::cascade::members::Members;
use crate::contagion::asking::Asking;
use crate::named::is_template;
use crate::{Context, Result, refuse_if};

/// The agents who share a kernel.
#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    /// Their model's position in a troupe.
    pub model: usize,
    /// Their persona, unless it is the study's.
    pub persona: Option<Level>,
    /// How many of them can change their minds.
    pub members: usize,
}

/// Who the agents are: all alike, or as `block_personas` or a roster say.
pub(super) struct Classes {
    /// At least one, in the order of their models.
    pub all: Vec<Class>,
    /// Each agent's position in `all`. It is empty if nothing tells them apart.
    pub of: Vec<u32>,
    pub members: Option<Members>,
}

impl Classes {
    /// Where no agent has the study's persona, `asking` is left with the one that all share, or with none.
    pub fn new(
        settings: &Common,
        seed_group: Option<&SeedGroup>,
        graph: &Graph,
        asking: &mut Asking,
        context: &mut Context,
    ) -> Result<Self> {
        let own = if asking.calibration.is_some() { Level::of("calibrated") } else { asking.persona.clone() };
        let persona = Persona { name: own.name, description: own.text, recalls_initial: false };
        let keys = (settings.roster.as_deref(), settings.group_by.as_deref(), seed_group);
        let classes = match Members::read(keys, graph, &persona, context)? {
            Some(members) => Self::of_roster(members, settings, &persona)?,
            None => Self::of_blocks(settings.personas_of_blocks()?, graph)?,
        };
        if classes.all.iter().all(|class| class.persona.is_some()) {
            let only = classes.members.as_ref().filter(|_| classes.all.len() == 1).and(classes.all[0].persona.clone());
            asking.persona = only.unwrap_or_else(|| Level::of(""));
        }
        Ok(classes)
    }

    fn of_blocks(personas: Vec<Level>, graph: &Graph) -> Result<Self> {
        if personas.is_empty() {
            let everyone = Class { members: graph.node_count(), ..Class::default() };
            return Ok(Self { all: vec![everyone], of: Vec::new(), members: None });
        }
        let (given, blocks) = (personas.len(), graph.blocks().map_or(0, |_| graph.block_count()));
        refuse_if(given != blocks, format!("`block_personas` lists {given}, but the network has {blocks} blocks"))?;
        let mut all = Vec::from_iter(personas.into_iter().map(|it| Class { persona: Some(it), ..Class::default() }));
        let of = graph.blocks().unwrap_or_default().to_vec();
        of.iter().for_each(|&block| all[block as usize].members += 1);
        Ok(Self { all, of, members: None })
    }

    fn of_roster(members: Members, settings: &Common, study: &Persona) -> Result<Self> {
        let roster = &members.roster;
        if !settings.kernel_files.is_empty() {
            let because = "`kernel_files` give every member the same kernel";
            ["persona", "model"].into_iter().try_for_each(|column| roster.refuse(column, because))?;
        }
        let is_given = !study.name.is_empty() && !Common::default().persona.is(&study.name);
        let problem = format!("every row of {} has its own `persona`; leave out the study's `persona`", roster.file());
        refuse_if(is_given && roster.overrides_persona(), problem)?;

        // The committed never decide, so a class of them alone is not measured, and any other serves for them.
        let mut deciding =
            Vec::from_iter(roster.classes().iter().enumerate().filter(|(_, it)| it.members > it.committed));
        // In the order of the file, so that it is the same on every network.
        let mut first_lines = vec![u32::MAX; roster.classes().len()];
        for (&class, &line) in roster.class_of().iter().zip(roster.lines()) {
            first_lines[class as usize] = first_lines[class as usize].min(line);
        }
        deciding.sort_by_key(|&(at, class)| (class.model, first_lines[at]));
        let mut places = vec![0; roster.classes().len()];
        (0..).zip(&deciding).for_each(|(place, &(at, _))| places[at] = place);
        let is_studys = |it: &Persona| {
            (&it.name, &it.description) == (&study.name, &study.description) && !is_template(&study.description)
        };
        let all = deciding.into_iter().map(|(_, class)| Class {
            model: class.model.unwrap_or(0),
            persona: (!is_studys(&class.persona)).then(|| Level::from(&class.persona)),
            members: class.members - class.committed,
        });
        let (all, of) = (all.collect(), roster.class_of().iter().map(|&class| places[class as usize]).collect());
        Ok(Self { all, of, members: Some(members) })
    }

    /// The classes of each model that has any.
    pub fn by_model(&self) -> impl Iterator<Item = &[Class]> {
        self.all.chunk_by(|first, second| first.model == second.model)
    }

    /// Lets those who only start undecided be chosen, where the choice is made after the start.
    pub fn open_undecided(&mut self) {
        let roles = self.members.iter_mut().flat_map(|members| &mut members.roles);
        roles.filter(|role| **role == Role::Undecided).for_each(|role| *role = Role::Open);
    }
}
