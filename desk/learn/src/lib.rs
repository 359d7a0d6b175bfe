//! Trains and evaluates models from labelled recordings.
