//! The chip's side of the probes. `bench` needs none.

#[cfg(probe = "analog")]
pub mod analog;
#[cfg(probe = "scw")]
pub mod scw;
