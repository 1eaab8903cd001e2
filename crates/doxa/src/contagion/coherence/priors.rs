//! How an installed prior belief shifts the threshold: panels e to g.

use belief_kernel::Level;

use super::design::{About, Design, Grid, Setting};
use crate::section::all_hold;
use crate::{Axis, Section, TidyTable, row};

/// How one kind of prior is presented.
struct Presentation {
    letter: char,
    kind: &'static str,
    varied: &'static str,
    claim: &'static str,
    published: &'static str,
}

fn presentation(about: About) -> Presentation {
    match about {
        About::Claim => Presentation {
            letter: 'e',
            kind: "claim",
            varied: "Claim",
            claim: "A prior that conflicts with a plausible claim raises its threshold",
            published: "substantially higher (Fig. 1e)",
        },
        About::Source => Presentation {
            letter: 'f',
            kind: "source",
            varied: "Source",
            claim: "Believing that the source has a poor record raises the threshold",
            published: "yes (Fig. 1f)",
        },
        About::Disposition => Presentation {
            letter: 'g',
            kind: "disposition",
            varied: "Claim",
            claim: "Trusting one's own judgement over the peers' raises the threshold",
            published: "spans the whole range (Fig. 1g)",
        },
    }
}

fn primed<'a>(base: Setting<'a>, prior: &'a Level) -> Setting<'a> {
    Setting { prior: Some(prior), ..base }
}

pub(super) fn report(section: &mut Section, grid: &Grid<'_>) {
    for about in About::ALL {
        let (priors, bases) = grid.design.priors(about);
        let (Some((agreeing, conflicting)), Some(&(_, base))) = (priors.split_first(), bases.first()) else { continue };
        let Presentation { letter, kind, varied, claim, published } = presentation(about);
        if !conflicting.is_empty() {
            let holds = conflicting.iter().map(|prior| grid.needs_more(primed(base, prior), primed(base, agreeing)));
            let ours = grid.thresholds(priors.iter().map(|prior| (prior, primed(base, prior))));
            section.compare(grid.label, claim, published, ours, all_hold(holds));
        }

        let never = grid.peers as f64 + 1.0;
        let x = Axis::new(varied).categories(bases.iter().map(|(level, _)| &level.name));
        let mut panel = grid
            .panel(letter, &format!("Priors about the {kind}"), x, Axis::new("Threshold, in peers").range(0.0, never))
            .caption(format!("A threshold of 0 means that no peer is needed, and {never} that all are not enough."))
            .horizontal("never reached", never);
        for prior in [None].into_iter().chain(priors.iter().map(Some)) {
            let thresholds = (0u32..).zip(&bases).filter_map(|(at, &(_, base))| {
                Some((f64::from(at), grid.curve(Setting { prior, ..base })?.threshold().paper()))
            });
            panel = panel.points(prior.map_or("no prior", |prior| &prior.name), thresholds);
        }
        section.figure(panel);
    }
}

pub(super) fn table(design: &Design, grids: &[Grid<'_>]) -> TidyTable {
    let mut table = TidyTable::new(
        "prior-shifts",
        "How far each prior moves the threshold from where it is with no prior; a censored shift has only a limit",
        ["model", "about", "prior", "claim", "source", "shift", "at_least", "at_most", "paper_shift", "mean_p_change"],
    );
    for (grid, about) in grids.iter().flat_map(|grid| About::ALL.map(|about| (grid, about))) {
        let (priors, bases) = design.priors(about);
        for (prior, base) in priors.iter().flat_map(|prior| bases.iter().map(move |&(_, base)| (prior, base))) {
            let curves = grid.curve(primed(base, prior)).zip(grid.curve(base));
            let shift = curves.map(|(with, without)| with.threshold().shift_from(without.threshold()));
            table.push(row![
                grid.label,
                presentation(about).kind,
                prior.name,
                base.claim.name,
                base.source.map(|source| &source.name),
                shift.and_then(|shift| shift.estimate),
                shift.and_then(|shift| shift.at_least),
                shift.and_then(|shift| shift.at_most),
                shift.map(|shift| shift.paper),
                curves.map(|(with, without)| with.mean_chance() - without.mean_chance()),
            ]);
        }
    }
    table
}
