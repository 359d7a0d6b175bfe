//! Simulated probes and nodes.
