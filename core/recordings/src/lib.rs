//! Sensor logs, in and out.
