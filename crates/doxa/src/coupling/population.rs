//! Who the members of an experiment's societies are.

use std::path::{Path, PathBuf};

use coupling_gain::Persona;
use opinion_dynamics::{Mixture, check_memory};
use social_graph::Graph;

use crate::roster::{Class, Groups, Roster, Troupe};
use crate::{Context, Error, Result, Subject};

/// The keys that every experiment on societies shares.
#[derive(Clone, Copy)]
pub(crate) struct Enrolment<'a> {
    pub roster: Option<&'a Path>,
    pub group_by: Option<&'a str>,
    pub memory: usize,
}

/// The members under one of an experiment's personas.
#[derive(Clone, Debug)]
pub struct Population {
    /// The persona of all whose rows give none. Where the rows give everyone their own, it is called `roster`.
    pub persona: Persona,
    /// The roster in the order of each network's nodes. There are none without a roster.
    pub(super) seatings: Vec<Seating>,
}

#[derive(Clone, Debug)]
pub(super) struct Seating {
    pub roster: Roster,
    pub groups: Option<Groups>,
}

impl<'a> Enrolment<'a> {
    pub fn new(roster: &'a Option<PathBuf>, group_by: &'a Option<String>, memory: usize) -> Self {
        Self { roster: roster.as_deref(), group_by: group_by.as_deref(), memory }
    }

    /// Whether the members are all alike and remember nothing.
    pub fn is_plain(self) -> bool {
        self.roster.is_none() && self.memory == 0
    }

    /// Refuses a memory that would never be used, or that is too much for societies that hear so many statements.
    pub fn check_memory(self, rounds: usize, members: usize, heard: usize) -> Result<()> {
        if self.memory > 0 && rounds < 2 {
            return Err(Error::invalid(
                "there is nothing to remember in one round; raise `rounds`, or leave out `memory`",
            ));
        }
        Ok(check_memory(self.memory, rounds, members, heard)?)
    }

    /// The roster on one network, for its starts and commitments.
    pub fn roster_on(self, network: &Graph, context: &mut Context) -> Result<Option<Roster>> {
        let Some(path) = self.roster else { return Ok(None) };
        let roster = context.roster(path, network, &Persona::default())?;
        if !roster.committed().contains(&false) {
            return Err(Error::invalid(format!("every member of {} is committed, so nobody moves", roster.file())));
        }
        Ok(Some(roster))
    }

    /// The members of these networks. `key` is the setting that gave `persona`, unless it has its default.
    pub fn population<'g>(
        self,
        networks: impl IntoIterator<Item = &'g Graph>,
        persona: &Persona,
        key: Option<&str>,
        context: &mut Context,
    ) -> Result<Population> {
        let mut population = Population { persona: persona.clone(), seatings: Vec::new() };
        let Some(path) = self.roster else {
            let refusal = || Error::invalid("`group_by` names a column of a roster; give a `roster`, or leave it out");
            return self.group_by.map_or(Ok(population), |_| Err(refusal()));
        };
        for network in networks {
            let roster = context.roster(path, network, persona)?;
            if let Some(key) = key.filter(|_| roster.overrides_persona()) {
                let file = roster.file();
                return Err(Error::invalid(format!(
                    "every row of {file} has its own `persona`, so the key `{key}` would not be used; remove one of the two"
                )));
            }
            let groups = self.group_by.map(|heading| roster.groups(heading)).transpose()?;
            population.seatings.push(Seating { roster, groups });
        }
        if let Some(classes) = population.roster().filter(|it| it.overrides_persona()).map(Roster::classes) {
            let recalls_initial = classes.iter().all(|class| class.persona.recalls_initial);
            population.persona = match classes.iter().all(|class| class.persona == classes[0].persona) {
                true => classes[0].persona.clone(),
                false => Persona { name: "roster".into(), description: String::new(), recalls_initial },
            };
        }
        Ok(population)
    }
}

impl Population {
    /// The roster, in the order of the first network's nodes.
    pub fn roster(&self) -> Option<&Roster> {
        self.seatings.first().map(|seating| &seating.roster)
    }

    /// The classes that have a member who can change. The rest are never probed.
    pub(super) fn moving(&self) -> impl Iterator<Item = &Class> {
        self.roster().into_iter().flat_map(Roster::classes).filter(|class| class.committed < class.members)
    }

    /// How many classes are probed.
    pub(crate) fn probed(&self) -> usize {
        self.moving().count().max(1)
    }

    /// Whether one coupling describes every member.
    pub(crate) fn is_uniform(&self) -> bool {
        self.probed() == 1 && self.roster().is_none_or(|roster| !roster.committed().contains(&true))
    }

    /// Gives the members of a network what was measured on each class that is probed.
    pub(super) fn mixture<T>(&self, network: usize, measured: Vec<T>) -> Result<Mixture<T>> {
        let Some(Seating { roster, .. }) = self.seatings.get(network) else { return Ok(Mixture::new(measured, [])?) };
        // A member of a class that is not probed hears nobody, so any class will do for it.
        let position = |next: &mut u32, class: &Class| {
            Some(if class.committed < class.members { std::mem::replace(next, *next + 1) } else { 0 })
        };
        let positions: Vec<u32> = roster.classes().iter().scan(0, position).collect();
        Ok(Mixture::new(measured, Vec::from_iter(roster.class_of().iter().map(|&class| positions[class as usize])))?)
    }

    pub(super) fn troupes(&self, subjects: &[Subject]) -> Result<Vec<Troupe>> {
        self.roster().map_or_else(|| Ok(subjects.iter().map(Troupe::of).collect()), |roster| roster.troupes(subjects))
    }

    /// The subjects of a planted run.
    pub(crate) fn stand_ins(&self, panel: Vec<Subject>) -> Vec<Subject> {
        match self.roster() {
            Some(roster) => roster.stand_ins(panel),
            None => panel,
        }
    }
}
