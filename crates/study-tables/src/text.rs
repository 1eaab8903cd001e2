//! Files to bytes, and bytes to text.

use std::{fs::File, io::Read, path::Path};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use flate2::bufread::MultiGzDecoder;

use crate::TableError;

/// The largest file that is read, before and after unpacking: 1 GiB.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// Reads a file's text, as [`Table::from_bytes`](crate::Table::from_bytes) decodes it.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, TableError> {
    let name = path.as_ref().display().to_string();
    let file = File::open(path).map_err(|cause| TableError::Io { file: name.clone(), cause })?;
    if file.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large(&name));
    }
    decode(&name, read_bytes(&name, file)?)
}

/// Reads a file, a pipe or standard input to its end, up to [`MAX_FILE_BYTES`]. Errors carry `name`.
pub fn read_bytes(name: &str, source: impl Read) -> Result<Vec<u8>, TableError> {
    let mut bytes = Vec::new();
    let length = source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    if length.map_err(|cause| TableError::Io { file: name.into(), cause })? as u64 > MAX_FILE_BYTES {
        return Err(too_large(name));
    }
    Ok(bytes)
}

fn too_large(name: &str) -> TableError {
    let problem = format!("the file holds more than the limit of {} GiB", MAX_FILE_BYTES >> 30);
    TableError::File { file: name.into(), problem }
}

pub(crate) fn decode(name: &str, bytes: Vec<u8>) -> Result<String, TableError> {
    let gzip = MultiGzDecoder::new(bytes.as_slice());
    let bytes = if gzip.header().is_some() { read_bytes(name, gzip)? } else { bytes };
    let is_zip = bytes.starts_with(b"PK\x03\x04");
    // The detector would say UTF-8 too, but takes ten seconds for 100 MB.
    let text = String::from_utf8(bytes).or_else(|other| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(other.as_bytes(), true);
        let (text, _, malformed) = detector.guess(None, Utf8Detection::Deny).decode(other.as_bytes());
        if malformed { Err(()) } else { Ok(text.into_owned()) }
    });
    if let Some(mut text) = text.ok().filter(|text| !text.contains('\0')) {
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        return Ok(text);
    }
    let problem = if is_zip {
        "this is an .xlsx workbook or another ZIP archive; save the sheet as \"CSV UTF-8\", or unpack the archive"
    } else {
        "this is not text; unpack it, or save it as UTF-8 (in a spreadsheet, \"CSV UTF-8\")"
    };
    Err(TableError::File { file: name.into(), problem: problem.into() })
}
