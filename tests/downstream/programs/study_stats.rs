pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mean = study_stats::mean_interval(&[1.0, 2.0, 3.0])?;
    assert_eq!(mean.to_string(), "2.00 [-0.48, 4.48]");
    Ok(())
}
