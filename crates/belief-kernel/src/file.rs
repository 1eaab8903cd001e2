//! Kernel files: a plain table, or JSON that also holds the record.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use study_stats::Estimate;
use study_tables::{Column, Field, Row, Table, TableError, TableWriter};

use crate::{Caveat, Chance, Curve, Decision, Kernel, KernelError, MAX_PEERS, Readout, Record, Result, WordingKernel};

/// The newest JSON format that this release reads, and the one that it writes.
const FORMAT: u64 = 2;

const HEADER: [&str; 9] = [
    "k",
    "p_adopt",
    "p_retain",
    "adopt_low",
    "adopt_high",
    "adopt_readout",
    "retain_low",
    "retain_high",
    "retain_readout",
];

/// Where one curve stands in [`HEADER`]. Its `high` and `readout` follow its `low`.
#[derive(Clone, Copy)]
struct CurveColumns {
    probability: usize,
    low: usize,
}

const ADOPT: CurveColumns = CurveColumns { probability: 1, low: 3 };
const RETAIN: CurveColumns = CurveColumns { probability: 2, low: 6 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: u64,
    record: Option<Record>,
    adopt: Curve,
    retain: Option<Curve>,
    #[serde(default)]
    wordings: Vec<WordingKernel>,
    caveats: Option<Vec<(Decision, Caveat)>>,
}

impl Kernel {
    /// Reads a `.json` file written by [`Kernel::save`], or a table with the columns `k`, `p_adopt` and, if known,
    /// `p_retain`. The table needs one row for each k from 0 to the number of peers, in any order.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&Table::read(path)?)
    }

    /// Like [`Kernel::load`], for a file that has been read, as by [`Table::from_bytes`].
    pub fn read(file: &Table) -> Result<Self> {
        let path = Path::new(file.name());
        if is_json(path) || file.text().trim_start().starts_with('{') {
            from_json(file.text()).map_err(|reason| KernelError::File { path: path.into(), reason })
        } else {
            Self::from_table(file)
        }
    }

    /// Writes [`Kernel::to_json`] to a path that ends in `.json`, and [`Kernel::to_csv`] to any other.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = if is_json(path) { self.to_json() } else { self.to_csv() };
        std::fs::write(path, text).map_err(|error| KernelError::File { path: path.into(), reason: error.to_string() })
    }

    /// The curves with their intervals and readouts, each wording's own, the caveats, the record and a format version.
    pub fn to_json(&self) -> String {
        let (adopt, retain) = (self.adopt().clone(), self.retain().cloned());
        let (wordings, caveats) = (self.wordings().to_vec(), Some(self.caveats().to_vec()));
        let stored = Stored { format: FORMAT, record: self.record().cloned(), adopt, retain, wordings, caveats };
        serde_json::to_string_pretty(&stored).expect("a kernel's maps have text keys") + "\n"
    }

    /// The mean curves as `k,p_adopt,p_retain`. Unless every point is exact, more columns give intervals and readouts.
    pub fn to_csv(&self) -> String {
        let width = if self.readout() == Readout::Exact { ADOPT.low } else { HEADER.len() };
        let write = || -> io::Result<Vec<u8>> {
            let mut writer = TableWriter::new(Vec::new(), &HEADER[..width])?;
            for k in 0..=self.peers() {
                let chances = [Some(self.adopt()), self.retain()].map(|curve| curve.map(|curve| curve.chances()[k]));
                let readouts = chances.map(|chance| chance.map(|chance| chance.readout().to_string()));
                let mut cells = vec![Field::from(k)];
                cells.extend(chances.map(|chance| Field::from(chance.map(Chance::estimate))));
                for (chance, readout) in chances.iter().zip(&readouts) {
                    let interval = chance.map(Chance::interval);
                    cells.extend([interval.map(|it| it.low), interval.map(|it| it.high)].map(Field::from));
                    cells.push(readout.as_deref().into());
                }
                writer.row(&cells[..width])?;
            }
            writer.finish()
        };
        String::from_utf8_lossy(&write().expect("whole rows are written to memory")).into_owned()
    }

    /// Reads the table that [`Kernel::load`] describes.
    pub fn from_table(table: &Table) -> Result<Self> {
        let column = |(at, name)| if at < RETAIN.probability { Column::required(name) } else { Column::optional(name) };
        let mut rows = table.rows(&HEADER.into_iter().enumerate().map(column).collect::<Vec<_>>())?;
        let mut points = BTreeMap::new();
        while let Some(row) = rows.next_row()? {
            let k = row.count(0)?;
            if k > MAX_PEERS {
                return Err(row.error(KernelError::PeerCount(k).to_string()).into());
            }
            let has_retention = row.optional_number(RETAIN.probability)?.is_some();
            let retain = has_retention.then(|| read_chance(&row, RETAIN)).transpose()?;
            if points.insert(k, (read_chance(&row, ADOPT)?, retain, row.line())).is_some() {
                return Err(row.error(format!("k = {k} appears twice; a file holds one kernel")).into());
            }
        }
        if let Some(k) = (0..points.len().max(2)).find(|k| !points.contains_key(k)) {
            return Err(table.error(format!("there is no row for k = {k}; give every k from 0 to the peers")).into());
        }
        let retain: Vec<_> = points.values().filter_map(|&(_, retain, _)| retain).collect();
        if let Some(&(.., line)) = points.values().find(|(_, chance, _)| chance.is_none() && !retain.is_empty()) {
            return Err(table.error_at(line, "p_retain is empty; give it in every row or in none").into());
        }
        let adopt: Vec<_> = points.values().map(|&(adopt, ..)| adopt).collect();
        Self::new(adopt.try_into()?, (!retain.is_empty()).then(|| retain.try_into()).transpose()?)
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn from_json(text: &str) -> Result<Kernel, String> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }

    let not_a_kernel = |error| format!("this is not a saved kernel: {error}");
    let Version { format } = serde_json::from_str(text).map_err(not_a_kernel)?;
    if format > FORMAT {
        return Err(format!("this kernel has format {format}, and this release reads up to {FORMAT}; upgrade Doxa"));
    }
    let mut stored: Value = serde_json::from_str(text).map_err(not_a_kernel)?;
    // Format 1 read the first token of a reply that nothing opened.
    if let Some(Value::Object(record)) = stored.get_mut("record").filter(|_| format == 1) {
        record.extend([("readout".into(), "first-token".into()), ("temperature".into(), 1.into())]);
        if let Some(Value::Object(prompts)) = record.get_mut("prompts") {
            prompts.insert("reply_opening".into(), "".into());
        }
    }
    let Stored { record, adopt, retain, wordings, caveats, .. } = Stored::deserialize(stored).map_err(not_a_kernel)?;
    let kernel = Kernel::new(adopt, retain).and_then(|kernel| {
        let caveats = caveats.unwrap_or_else(|| kernel.caveats().to_vec());
        kernel.with_details(wordings, caveats)
    });
    let kernel = kernel.map_err(|error| error.to_string())?;
    Ok(record.into_iter().fold(kernel, Kernel::with_record))
}

fn read_chance(row: &Row<'_, '_>, columns: CurveColumns) -> Result<Chance, TableError> {
    let (name, probability) = (HEADER[columns.probability], row.number(columns.probability)?);
    let chance = match row.optional_text(columns.low + 2) {
        None if (columns.low..columns.low + 2).any(|end| row.optional_text(end).is_some()) => {
            let readout = HEADER[columns.low + 2];
            return Err(row.error(format!("{name} has an interval, so give its {readout}: sampled or bounded")));
        }
        None => Chance::exact(probability),
        Some(word) => {
            let known = [Readout::Exact, Readout::Sampled, Readout::Bounded];
            let readout = known.into_iter().find(|readout| readout.to_string().eq_ignore_ascii_case(word));
            let readout =
                readout.ok_or_else(|| row.error(format!("{name}'s readout is not exact, sampled or bounded")))?;
            Chance::new(Estimate::new(probability, row.number(columns.low)?, row.number(columns.low + 1)?), readout)
        }
    };
    chance.map_err(|error| row.error(format!("{name}: {error}")))
}
