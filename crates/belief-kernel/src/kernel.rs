use llm_backend::Identity;
use serde::{Deserialize, Serialize};

use crate::{Condition, Curve, KernelError, Prompts, Readout, Result};

/// Who was asked, about what, and in which words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The model or planted agent.
    pub model: Identity,
    /// The claim and its setting.
    pub condition: Condition,
    /// The wordings and orders that the curves average over.
    pub prompts: Prompts,
}

/// How an agent adopts a belief, and optionally how it retains one, as more of its peers hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    adopt: Curve,
    retain: Option<Curve>,
    record: Option<Record>,
}

impl Kernel {
    /// A kernel from curves over the same number of peers.
    pub fn new(adopt: Curve, retain: Option<Curve>) -> Result<Self> {
        match retain.as_ref().map(Curve::peers) {
            Some(retain) if retain != adopt.peers() => Err(KernelError::UnequalCurves { adopt: adopt.peers(), retain }),
            _ => Ok(Self { adopt, retain, record: None }),
        }
    }

    /// Notes what stands behind the curves.
    #[must_use]
    pub fn with_record(self, record: Record) -> Self {
        Self { record: Some(record), ..self }
    }

    /// The same agent, except that it never abandons the belief.
    #[must_use]
    pub fn without_retention(self) -> Self {
        Self { retain: None, ..self }
    }

    /// The chance that an agent takes up the belief.
    pub fn adopt(&self) -> &Curve {
        &self.adopt
    }

    /// The chance that a believer keeps it, if that is known.
    pub fn retain(&self) -> Option<&Curve> {
        self.retain.as_ref()
    }

    /// What stands behind the curves, if that is known.
    pub fn record(&self) -> Option<&Record> {
        self.record.as_ref()
    }

    /// The number of peers.
    pub fn peers(&self) -> usize {
        self.adopt.peers()
    }

    /// The least informative readout of any point.
    pub fn readout(&self) -> Readout {
        self.retain.iter().map(Curve::readout).fold(self.adopt.readout(), Readout::max)
    }
}
