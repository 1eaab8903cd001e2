//! Fitting people's and models' text into lines, terminals and file names.

/// Breaks `text` between words into lines of at most `width` characters, without control characters.
///
/// A word longer than a line is left whole, so that paths and addresses can still be copied.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words(text) {
        match lines.last_mut() {
            Some(line) if length(line) + 1 + length(&word) <= width => line.extend([" ", &word]),
            _ => lines.push(word),
        }
    }
    lines
}

/// The pieces between which a line may break. A number keeps its symbol and interval, as in `γ = 0.4 [0.3, 0.5]`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let is_number = |word: &str| word.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
    let text = printable(text);
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    let (mut pieces, mut rest) = (Vec::new(), words.as_slice());
    while !rest.is_empty() {
        let number =
            if matches!(rest, [name, "=", value, ..] if length(name) <= 5 && is_number(value)) { 2 } else { 0 };
        let has_interval = matches!(rest[number..], [_, low, high, ..]
            if low.strip_prefix('[').is_some_and(is_number) && low.ends_with(',') && is_number(high));
        let (piece, after) = rest.split_at(number + if has_interval { 3 } else { 1 });
        pieces.push(piece.join(" "));
        rest = after;
    }
    pieces
}

/// `text` without the characters that a terminal would obey or XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// `text` cut to `width` characters, with an ellipsis if anything is lost.
pub(crate) fn shorten(text: &str, width: usize) -> String {
    console::truncate_str(&printable(text), width.max(1), "…").into_owned()
}

/// The columns that `text` takes, of which a Chinese character has two.
pub(crate) fn length(text: &str) -> usize {
    console::measure_text_width(text)
}

/// A lower-case name that is safe as a file name and in a link.
pub fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '.')).filter(|word| !word.is_empty()).collect();
    let joined = words.join("-");
    let slug = joined[..joined.floor_char_boundary(120)].trim_matches(['.', '-']);
    if slug.is_empty() { "unnamed".into() } else { slug.into() }
}

/// `stem`, `stem-2`, `stem-3` and so on.
pub fn numbered(stem: &str) -> impl Iterator<Item = String> {
    (1u64..).map(move |n| if n == 1 { stem.to_owned() } else { format!("{stem}-{n}") })
}

/// Hands out file names that are safe and distinct.
#[derive(Default)]
pub struct Names(std::collections::HashSet<String>);

impl Names {
    /// The slug of `stem`, numbered if need be, with `suffix` after it.
    pub fn claim(&mut self, stem: &str, suffix: &str) -> String {
        numbered(&slug(stem)).map(|stem| stem + suffix).find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }

    /// [`Self::claim`] for a whole file name, whose extension is kept.
    pub fn claim_file(&mut self, name: &str) -> String {
        match name.rsplit_once('.') {
            Some((stem, extension)) => self.claim(stem, &format!(".{}", slug(extension))),
            None => self.claim(name, ""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words_and_lose_control_characters() {
        assert_eq!(wrap("one two\u{1b}[0m three\nunbreakable", 8), ["one two", "[0m", "three", "unbreakable"]);
    }

    #[test]
    fn an_interval_stays_with_its_number() {
        assert_eq!(wrap("So γ = 0.4 [-0.3, 0.5]. Or [it, is]", 9), ["So", "γ = 0.4 [-0.3, 0.5].", "Or [it,", "is]"]);
    }

    #[test]
    fn names_stay_inside_their_folder_and_never_collide() {
        let mut names = Names::default();
        assert_eq!(names.claim("../../Kernel (A)", ".csv"), "kernel-a.csv");
        assert_eq!(names.claim_file("kernel a.CSV"), "kernel-a-2.csv");
        assert_eq!(names.claim("..", ""), "unnamed");
    }
}
