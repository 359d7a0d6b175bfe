//! Loading, training and naming, on a simulated bench.

mod bench;
mod loading;
mod naming;
mod training;
