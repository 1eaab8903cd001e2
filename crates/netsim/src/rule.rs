use serde::{Deserialize, Serialize};

use crate::{Result, SimulationError};

/// What an agent sees when it decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Situation {
    /// The agent's class: the one given to [`Simulation::classes`](crate::Simulation::classes), else its block, else 0.
    pub class: usize,
    /// How many neighbours it has.
    pub degree: usize,
    /// How many of them believe.
    pub believers: usize,
}

/// The two decisions that agents face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Decision {
    /// Whether to take up the belief.
    Adopt,
    /// Whether to keep it.
    Retain,
}

/// A decision in a situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display)]
#[display("to {decision} when {} of {} neighbours believe", situation.believers, situation.degree)]
pub struct Question {
    /// What is decided.
    pub decision: Decision,
    /// What the agent sees.
    pub situation: Situation,
}

impl Question {
    /// The rule's answer, checked to be a probability.
    pub(crate) fn ask(self, rule: &dyn Rule) -> Result<Option<f64>> {
        let answer = match self.decision {
            Decision::Adopt => rule.adopt(self.situation),
            Decision::Retain => rule.retain(self.situation),
        };
        match answer {
            Some(chance) if !(0.0..=1.0).contains(&chance) => {
                Err(SimulationError::NotAProbability { question: self, chance })
            }
            answer => Ok(answer),
        }
    }
}

/// An agent's chances of adopting and of retaining a belief.
///
/// `None` means "not measured yet", which matters only if that situation arises. A rule must give the same answer
/// every time it is asked, since a simulation tabulates it once per network.
pub trait Rule: Sync {
    /// The chance that an undecided agent adopts in one step.
    fn adopt(&self, situation: Situation) -> Option<f64>;

    /// The chance that a believer keeps the belief for one step. It is 1 unless overridden.
    fn retain(&self, _situation: Situation) -> Option<f64> {
        Some(1.0)
    }

    /// The number of classes that the population must have, if the rule depends on it.
    fn class_count(&self) -> Option<usize> {
        None
    }

    /// What has to be measured when this question has no answer. Only a rule that asks another overrides it.
    fn lacking(&self, question: Question) -> Question {
        question
    }

    /// The rule's [variants](crate::Variants), if it has several. Replicates then use them in its place.
    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        Vec::new()
    }
}

macro_rules! forward_rule {
    ($($pointer:ty),+) => {$(
        impl<R: Rule + ?Sized> Rule for $pointer {
            fn adopt(&self, situation: Situation) -> Option<f64> {
                (**self).adopt(situation)
            }

            fn retain(&self, situation: Situation) -> Option<f64> {
                (**self).retain(situation)
            }

            fn class_count(&self) -> Option<usize> {
                (**self).class_count()
            }

            fn lacking(&self, question: Question) -> Question {
                (**self).lacking(question)
            }

            fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
                (**self).variants()
            }
        }
    )+};
}
forward_rule!(&R, Box<R>);

/// The variant that a replicate of this number takes: the rule itself, if it has none.
pub(crate) fn variant_of(rule: &dyn Rule, replicate: usize) -> Box<dyn Rule + '_> {
    let mut all = rule.variants();
    if all.is_empty() { Box::new(rule) } else { all.swap_remove(replicate % all.len()) }
}

/// One rule for each class of agents: by default, for each block of the network.
#[derive(Clone, Debug)]
pub struct PerClass<R>(pub Vec<R>);

impl<R: Rule> Rule for PerClass<R> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.0.get(situation.class)?.adopt(situation)
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.0.get(situation.class)?.retain(situation)
    }

    fn class_count(&self) -> Option<usize> {
        Some(self.0.len())
    }

    fn lacking(&self, question: Question) -> Question {
        self.0.get(question.situation.class).map_or(question, |rule| rule.lacking(question))
    }

    /// A class with fewer variants than another repeats them.
    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        let count = self.0.iter().map(|rule| rule.variants().len()).max().unwrap_or(0);
        let of_classes = |at| PerClass(self.0.iter().map(|rule| variant_of(rule, at)).collect());
        (0..count).map(|at| Box::new(of_classes(at)) as _).collect()
    }
}

/// The control for contagion: every agent decides as if none of its neighbours believed.
#[derive(Clone, Debug)]
pub struct WithoutPeers<R>(pub R);

impl<R: Rule> Rule for WithoutPeers<R> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.0.adopt(Situation { believers: 0, ..situation })
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.0.retain(Situation { believers: 0, ..situation })
    }

    fn class_count(&self) -> Option<usize> {
        self.0.class_count()
    }

    fn lacking(&self, question: Question) -> Question {
        self.0.lacking(Question { situation: Situation { believers: 0, ..question.situation }, ..question })
    }

    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        self.0.variants().into_iter().map(|rule| Box::new(WithoutPeers(rule)) as _).collect()
    }
}

/// The control for lock-in: a believer keeps the belief only as readily as anyone would adopt it.
#[derive(Clone, Debug)]
pub struct RetentionAsAdoption<R>(pub R);

impl<R: Rule> Rule for RetentionAsAdoption<R> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.0.adopt(situation)
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.0.adopt(situation)
    }

    fn class_count(&self) -> Option<usize> {
        self.0.class_count()
    }

    fn lacking(&self, question: Question) -> Question {
        self.0.lacking(Question { decision: Decision::Adopt, ..question })
    }

    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        self.0.variants().into_iter().map(|rule| Box::new(RetentionAsAdoption(rule)) as _).collect()
    }
}
