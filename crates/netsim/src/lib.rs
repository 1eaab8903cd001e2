//! Cascades, ignition and hysteresis on networks, for any adoption rule.
