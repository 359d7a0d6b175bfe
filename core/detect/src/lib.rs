//! Incidents, naming and the model file.
