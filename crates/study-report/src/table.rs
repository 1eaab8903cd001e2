use std::path::Path;
use std::{fmt, io};

use study_stats::Estimate;
use study_tables::TableWriter;

/// A tidy table: one observation a row, one variable a column.
///
/// ```
/// use study_report::table;
/// use study_stats::Estimate;
///
/// let results = [("planted", Estimate::new(0.4, 0.3, 0.5))];
/// let table = table!("gamma", "Coupling gain", for (model, gamma) in results => { "model": model, "gamma±": gamma });
/// assert_eq!(table.columns, ["model", "gamma", "gamma_low", "gamma_high"]);
/// assert_eq!(table.rows[0].len(), 4);
/// ```
#[derive(Clone, Debug)]
pub struct TidyTable {
    /// The file's name, without `.csv`.
    pub name: String,
    /// What a row is.
    pub caption: String,
    /// The header.
    pub columns: Vec<String>,
    /// The rows, each as long as the header.
    pub rows: Vec<Vec<Cell>>,
    /// Whether the report and the terminal print the table, as well as naming its file.
    pub shown: bool,
}

impl TidyTable {
    /// A table with no rows.
    pub fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Self { name: name.into(), caption: caption.into(), columns, rows: Vec::new(), shown: false }
    }

    /// Has the table printed in the report and the terminal. Keep this for small tables.
    #[must_use]
    pub fn shown(self) -> Self {
        Self { shown: true, ..self }
    }

    /// Adds a row, usually made by [`row!`](crate::row).
    ///
    /// # Panics
    /// If the row is not as long as the header, which is a fault of the calling code.
    pub fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "a row of `{}` does not match its columns", self.name);
        self.rows.push(row);
    }

    /// Writes the table as CSV that is safe in a spreadsheet.
    pub fn write_csv(&self, path: &Path) -> io::Result<()> {
        let mut writer = TableWriter::create(path, &self.columns)?;
        let mut cells = Vec::new();
        for row in &self.rows {
            cells.clear();
            cells.extend(row.iter().map(Cell::written));
            writer.row(&cells)?;
        }
        writer.finish().map(drop)
    }
}

/// One value in a [`TidyTable`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// No value. It is never written as zero.
    Missing,
    /// Yes or no.
    Flag(bool),
    /// A count.
    Count(u64),
    /// A measurement.
    Number(f64),
    /// A name or a sentence.
    Text(String),
}

impl Cell {
    fn written(&self) -> study_tables::Field<'_> {
        match self {
            Self::Missing => study_tables::Field::Empty,
            Self::Flag(flag) => (*flag).into(),
            Self::Count(count) => (*count).into(),
            Self::Number(number) => (*number).into(),
            Self::Text(text) => text.into(),
        }
    }
}

/// Rounds for reading. Files keep every digit.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Flag(flag) => f.write_str(if flag { "yes" } else { "no" }),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e9 => write!(f, "{}", number as i64),
            Self::Number(number) if (1e-3..1e9).contains(&number.abs()) => write!(f, "{number:.3}"),
            Self::Number(number) => write!(f, "{number:.1e}"),
            _ => self.written().fmt(f),
        }
    }
}

/// A value that fills cells of a row: one for a number or a text, and three for an [`Estimate`].
pub trait Cells {
    /// How many cells it fills.
    const WIDTH: usize = 1;

    /// Appends the cells.
    fn append_to(&self, row: &mut Vec<Cell>);
}

/// Makes a row for [`TidyTable::push`] from numbers, texts, estimates (three cells) and options of these.
#[macro_export]
macro_rules! row {
    ($($value:expr),+ $(,)?) => {{
        let mut row = ::std::vec::Vec::new();
        $($crate::Cells::append_to(&$value, &mut row);)+
        row
    }};
}

/// Makes a [`TidyTable`] with a row for each pass through nested loops. Each key is read by [`columns`].
#[macro_export]
macro_rules! table {
    (@rows $push:block) => { $push };
    (@rows $push:block for $item:pat in $items:expr; $($inner:tt)*) => {
        for $item in $items { $crate::table!(@rows $push $($inner)*) }
    };
    ($name:expr, $caption:expr, $(for $item:pat in $items:expr),+ => { $($key:literal: $value:expr),+ $(,)? }) => {{
        let mut table = $crate::TidyTable::new($name, $caption, $crate::columns(concat!($($key, " "),+)));
        $crate::table!(@rows { table.push($crate::row![$($value),+]) } $(for $item in $items;)+);
        table
    }};
}

/// Column names from a list with spaces between them, where `gamma±` stands for an estimate and its two ends.
pub fn columns(names: &str) -> Vec<String> {
    let expand = |name: &str| match name.strip_suffix('±') {
        Some(name) => vec![name.to_owned(), format!("{name}_low"), format!("{name}_high")],
        None => vec![name.to_owned()],
    };
    names.split_whitespace().flat_map(expand).collect()
}

macro_rules! one_cell {
    ($($type:ty => |$value:ident| $cell:expr;)+) => {$(
        impl Cells for $type {
            fn append_to(&self, row: &mut Vec<Cell>) {
                let $value = self;
                row.push($cell);
            }
        }
    )+};
}

one_cell! {
    Cell => |cell| cell.clone();
    bool => |flag| Cell::Flag(*flag);
    u32 => |count| Cell::Count((*count).into());
    u64 => |count| Cell::Count(*count);
    usize => |count| Cell::Count(*count as u64);
    i32 => |number| Cell::Number((*number).into());
    f64 => |number| if number.is_nan() { Cell::Missing } else { Cell::Number(*number) };
    str => |text| Cell::Text(text.to_owned());
    String => |text| Cell::Text(text.clone());
}

impl Cells for Estimate {
    const WIDTH: usize = 3;

    fn append_to(&self, row: &mut Vec<Cell>) {
        for number in [self.estimate, self.low, self.high] {
            number.append_to(row);
        }
    }
}

/// Cells that several tables share, such as those that name a condition.
impl Cells for Vec<Cell> {
    fn append_to(&self, row: &mut Vec<Cell>) {
        row.extend_from_slice(self);
    }
}

impl<T: Cells> Cells for Option<T> {
    const WIDTH: usize = T::WIDTH;

    fn append_to(&self, row: &mut Vec<Cell>) {
        match self {
            Some(value) => value.append_to(row),
            None => row.resize(row.len() + T::WIDTH, Cell::Missing),
        }
    }
}

impl<T: Cells + ?Sized> Cells for &T {
    const WIDTH: usize = T::WIDTH;

    fn append_to(&self, row: &mut Vec<Cell>) {
        (**self).append_to(row);
    }
}
