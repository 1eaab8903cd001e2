use study_report::{Chapter, Report, Section};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut section = Section::new("Is text kept as text?");
    section.finding(None, "Yes: 1 < 2.");
    let report = Report { chapters: vec![Chapter::new("mine", section)], ..Report::default() };
    assert!(report.to_html()?.contains("Yes: 1 &lt; 2."));
    Ok(())
}
