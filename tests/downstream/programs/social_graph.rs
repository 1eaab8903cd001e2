use social_graph::Topology;
use study_stats::Seed;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let lattice = Topology::ring(30, 6)?.generate(Seed::new(0));
    assert!((lattice.clustering() - 0.6).abs() < 1e-12);
    Ok(())
}
