//! The spillwatch-gateway command: drives the engine with real devices.
