use study_tables::{Column, Table};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = Table::from_text("survey.csv", "Name;Score\nZoë;37,5\n");
    let mut rows = table.rows(&[Column::required("score"), Column::required("name")])?;
    assert_eq!(rows.next_row()?.ok_or("no row")?.number(0)?, 37.5);
    Ok(())
}
