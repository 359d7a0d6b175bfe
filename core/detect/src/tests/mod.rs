//! The whole detector, on simulated signals.

mod faults;
mod fouling;
mod gaps;
mod limits;
mod names;
mod published;
mod quiet;
mod resume;
mod rig;
mod spills;
