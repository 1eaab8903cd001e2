//! Seed streams, estimates with intervals, regression, resampling and rank tests.
