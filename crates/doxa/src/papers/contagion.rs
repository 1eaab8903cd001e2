use study_report::Section;

use super::Finished;

pub(super) fn review(_finished: &Finished<'_>, _section: &mut Section) {}
