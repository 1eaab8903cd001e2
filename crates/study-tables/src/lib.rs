//! Reads and writes tables as people and spreadsheets save them.
//!
//! ```
//! use study_tables::{Column, Table, TableWriter};
//!
//! let table = Table::from_text("opinions.csv", "Survey, wave 2\nOpinion;Node\n37,5;Zoë\n");
//! let mut rows = table.rows(&[Column::required("node"), Column::required("opinion")])?;
//! let mut writer = TableWriter::new(Vec::new(), ["node", "opinion"])?;
//! while let Some(row) = rows.next_row()? {
//!     writer.row([row.text(0)?.into(), row.number(1)?.into()])?;
//! }
//! assert_eq!(writer.finish()?, "node,opinion\nZoë,37.5\n".as_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A table may be gzipped and in any common encoding. It may have commas, semicolons, tabs or spaces between its columns, a byte-order mark, any line ending, blank
//! rows, and comment lines that start with `#` or `%`. Its header may be in any case and order, have further columns,
//! and stand below a title. Without a header, the columns are taken in the order asked for. Whatever cannot be read
//! in exactly one way is an error that names the file, the line and the cause.

mod column;
mod error;
mod grouping;
mod headings;
mod layout;
mod number;
mod records;
mod rows;
mod sample;
mod split;
mod table;
mod text;
mod writer;

pub use column::{Column, fold};
pub use error::TableError;
pub use grouping::{Grouping, Groupings};
pub use headings::Headings;
pub use records::MISSING_MARKS;
pub use rows::{Row, Rows};
pub use split::{Key, Split};
pub use table::Table;
pub use text::{MAX_FILE_BYTES, read_bytes, read_text};
pub use writer::{Field, TableWriter};
