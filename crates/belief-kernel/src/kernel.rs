use llm_backend::Identity;
use serde::{Deserialize, Serialize};

use crate::measurement::shape_caveat;
use crate::{Caveat, Condition, Curve, Decision, KernelError, MeasuredKernel, Method, Prompts, Readout, Result};

/// Who was asked, about what, and in which words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The model or planted agent.
    pub model: Identity,
    /// The claim and its setting.
    pub condition: Condition,
    /// The wordings and orders that the curves average over.
    pub prompts: Prompts,
    /// How the answers were read.
    #[serde(flatten)]
    pub method: Method,
}

/// A kernel's curves under one wording, averaged over the orders of the answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordingKernel {
    /// The wording's name.
    pub name: String,
    /// The chance that an agent takes up the belief.
    pub adopt: Curve,
    /// The chance that a believer keeps it, if that is known.
    pub retain: Option<Curve>,
}

/// How an agent adopts a belief, and optionally how it retains one, as more of its peers hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    adopt: Curve,
    retain: Option<Curve>,
    record: Option<Record>,
    wordings: Vec<WordingKernel>,
    caveats: Vec<(Decision, Caveat)>,
}

impl Kernel {
    /// A kernel from curves over the same number of peers.
    pub fn new(adopt: Curve, retain: Option<Curve>) -> Result<Self> {
        match retain.as_ref().map(Curve::peers) {
            Some(retain) if retain != adopt.peers() => Err(KernelError::UnequalCurves { adopt: adopt.peers(), retain }),
            _ => {
                let caveats = shape_caveat(&adopt).map(|caveat| (Decision::Adopt, caveat)).into_iter().collect();
                Ok(Self { adopt, retain, record: None, wordings: Vec::new(), caveats })
            }
        }
    }

    /// The mean curves of a measurement, with each wording's own and with its warnings.
    pub fn measured(adopt: &MeasuredKernel, retain: Option<&MeasuredKernel>) -> Result<Self> {
        let mut retentions = retain.map(|it| it.by_wording().into_iter());
        let wordings = adopt.by_wording().into_iter().filter_map(|(name, adopt)| {
            let retain = retentions.as_mut().map(|curves| curves.next().and_then(|(_, curve)| curve));
            (retain != Some(None)).then_some(WordingKernel {
                name: name.into(),
                adopt: adopt?,
                retain: retain.flatten(),
            })
        });
        let caveats =
            [adopt].into_iter().chain(retain).flat_map(|it| it.warnings().map(|caveat| (it.decision(), caveat)));
        let mean = Self::new(adopt.curve()?, retain.map(MeasuredKernel::curve).transpose()?)?;
        mean.with_details(wordings.collect(), caveats.collect())
    }

    /// Adds the wordings, unless all agree, and caveats in place of those that the curves themselves show.
    pub(crate) fn with_details(self, wordings: Vec<WordingKernel>, caveats: Vec<(Decision, Caveat)>) -> Result<Self> {
        let shape = |adopt: &Curve, retain: &Option<Curve>| (adopt.peers(), retain.as_ref().map(Curve::peers));
        if let Some(odd) = wordings.iter().find(|it| shape(&it.adopt, &it.retain) != shape(&self.adopt, &self.retain)) {
            return Err(KernelError::UnequalWording(odd.name.clone()));
        }
        let differ = wordings.windows(2).any(|it| (&it[0].adopt, &it[0].retain) != (&it[1].adopt, &it[1].retain));
        Ok(Self { wordings: if differ { wordings } else { Vec::new() }, caveats, ..self })
    }

    /// The mean curves alone, as if every decision drew its wording afresh. Intervals then do not cover wordings.
    #[must_use]
    pub fn averaged(self) -> Self {
        Self { wordings: Vec::new(), ..self }
    }

    /// Keeps in each kernel of one population the wordings that all have, in one order, and returns the others' names.
    ///
    /// Every agent of a run then hears the same wording. A kernel that lists none serves under all.
    pub fn share_wordings(kernels: &mut [Self]) -> Result<Vec<String>> {
        let worded = || kernels.iter().filter(|kernel| !kernel.wordings.is_empty());
        let mut names = Vec::new();
        for wording in worded().flat_map(|kernel| &kernel.wordings) {
            names.extend((!names.contains(&wording.name)).then(|| wording.name.clone()));
        }
        let is_shared = |name: &String| worded().all(|kernel| kernel.wordings.iter().any(|it| it.name == *name));
        let (shared, others): (Vec<_>, Vec<_>) = names.into_iter().partition(is_shared);
        if shared.is_empty() && !others.is_empty() {
            return Err(KernelError::NoSharedWording);
        }
        for kernel in kernels {
            kernel.wordings.retain(|wording| shared.contains(&wording.name));
            kernel.wordings.sort_by_key(|wording| shared.iter().position(|name| *name == wording.name));
        }
        Ok(others)
    }

    /// The curves under each wording, if they are known and differ.
    pub fn wordings(&self) -> &[WordingKernel] {
        &self.wordings
    }

    /// What a reader must know before trusting it. A kernel from bare curves has only what their shape shows.
    pub fn caveats(&self) -> &[(Decision, Caveat)] {
        &self.caveats
    }

    /// Notes what stands behind the curves.
    #[must_use]
    pub fn with_record(self, record: Record) -> Self {
        Self { record: Some(record), ..self }
    }

    /// The same agent, except that it never abandons the belief.
    #[must_use]
    pub fn without_retention(mut self) -> Self {
        self.wordings.iter_mut().for_each(|wording| wording.retain = None);
        self.caveats.retain(|(decision, _)| *decision == Decision::Adopt);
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
