/// A column that a reader wants. Headers match whatever their case, spaces and punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub(crate) name: &'static str,
    pub(crate) required: bool,
    aliases: &'static [&'static str],
}

impl Column {
    /// A column that the table must have.
    pub const fn required(name: &'static str) -> Self {
        Self { name, required: true, aliases: &[] }
    }

    /// A column that the table may have. List these after the required ones.
    pub const fn optional(name: &'static str) -> Self {
        Self { name, required: false, aliases: &[] }
    }

    /// Other headings for this column, best first, used when its own name is absent.
    pub const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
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
