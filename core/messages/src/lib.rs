//! Everything that a gateway sends upstream.
