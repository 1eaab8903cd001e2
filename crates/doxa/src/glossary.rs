//! The symbols and technical words that a report explains where they first appear.

pub(crate) const TERMS: &[study_report::Term] = &[
    ("kernel", "the chance of adopting or keeping a belief at each count of believing peers"),
    ("threshold", "the count of believing peers at which that chance reaches one half"),
    ("log-odds", "ln(p / (1 − p)), which still tells chances apart near 0 and 1"),
    ("censored", "beyond the counts of peers that were asked about"),
    ("zealots", "agents who believe throughout"),
    ("mean field", "the average course of a very large network with no clustering"),
    ("rank-biserial", "how much more often a run of one kind beats a run of the other than the reverse, from −1 to 1"),
    ("γ", "the coupling gain, or the share of the gap to its neighbours that an agent closes in one round"),
    ("β", "the response to a hostile neighbour, where −1 is ordinary attraction, 0 is none and above 0 is backfire"),
    ("η", "the share of the way to its own prior that an agent moves in one round"),
    ("p_ft", "the share of the gap that an agent closes toward a group that argues in words"),
    ("κ", "the share of the differences between societies' starts that the prior erases"),
    ("ρ", "Spearman's rank correlation"),
    ("R²", "the share of the variance that a fit explains"),
    ("Friedkin-Johnsen", "averaging with neighbours while staying anchored to one's first opinion"),
    ("DeGroot", "averaging with neighbours from one's latest opinion"),
];
