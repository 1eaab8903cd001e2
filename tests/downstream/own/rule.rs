use netsim::{Rule, Situation};

/// Adopts, for good, as soon as this many neighbours believe.
pub struct Threshold(pub usize);

impl Rule for Threshold {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(if situation.believers >= self.0 { 1.0 } else { 0.0 })
    }
}
