//! The spillwatch command.
