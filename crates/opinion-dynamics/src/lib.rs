//! Societies of agents, and Friedkin-Johnsen, DeGroot, signed and bounded-confidence dynamics.
