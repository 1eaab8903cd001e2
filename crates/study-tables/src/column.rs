/// A column that a reader wants. Headers match whatever their case, spaces and punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub(crate) name: &'a str,
    pub(crate) required: bool,
    pub(crate) naming: Naming,
    aliases: &'static [&'static str],
}

/// Who chooses a column's heading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Naming {
    Fixed,
    /// The user could have given another.
    Renamable,
    Given,
}

impl<'a> Column<'a> {
    /// A column that the table must have.
    pub const fn required(name: &'a str) -> Self {
        Self { name, required: true, naming: Naming::Fixed, aliases: &[] }
    }

    /// A column that the table may have. List these after the required ones.
    pub const fn optional(name: &'a str) -> Self {
        Self { name, required: false, naming: Naming::Fixed, aliases: &[] }
    }

    /// Other headings for this column, best first, used when its own name is absent.
    pub const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(crate) fn renamable(self) -> Self {
        Self { naming: Naming::Renamable, ..self }
    }

    pub(crate) fn given(heading: &'a str) -> Self {
        Self { naming: Naming::Given, ..Self::required(heading) }
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        !self.positions(&[fold(name)]).is_empty()
    }

    /// The positions of the folded `headings` that bear this column's best name.
    pub(crate) fn positions(&self, headings: &[String]) -> Vec<usize> {
        let named = |name: String| (0..headings.len()).filter(|&at| headings[at] == name).collect::<Vec<_>>();
        let names = std::iter::once(&self.name).chain(self.aliases);
        names.map(|name| named(fold(name))).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether a folded heading looks like a misspelling of this column's name.
    pub(crate) fn resembles(&self, heading: &str) -> bool {
        let name = fold(self.name);
        heading.len() <= 2 * name.len() && strsim::damerau_levenshtein(&name, heading) <= name.len() / 4
    }
}

/// A heading without its case, spaces and punctuation, which is how headings are compared.
pub fn fold(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The end of a message about an unknown `name`, if one of the `known` is close to it.
pub(crate) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = fold(name);
    let short = known.filter(|other| other.len() <= 100);
    let scored = short.map(|other| (strsim::normalized_damerau_levenshtein(&name, &fold(other)), other));
    let closest = scored.filter(|(score, _)| *score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0));
    closest.map_or(String::new(), |(_, other)| format!(" (did you mean {other:?}?)"))
}

/// The position among `headings` of a name that a user gave, or of each of several that are joined by `+`.
pub(crate) fn find(name: &str, headings: &[&str], purpose: &str) -> Result<Vec<usize>, String> {
    let exactly = |name: &str| headings.iter().position(|heading| *heading == name.trim());
    let one = |name: &str| {
        exactly(name).or_else(|| headings.iter().position(|heading| fold(heading) == fold(name))).ok_or_else(|| {
            let hint = if name.contains(',') { " (join several with +)" } else { "" };
            let close = suggestion(name, headings.iter().copied());
            let known = if headings.is_empty() { "none".to_owned() } else { headings.join(", ") };
            format!("there is no column {name:?} {purpose}{hint}{close}; the possible columns are: {known}")
        })
    };
    exactly(name).map_or_else(|| name.split('+').map(one).collect(), |at| Ok(vec![at]))
}
