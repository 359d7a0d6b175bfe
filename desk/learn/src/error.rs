//! Why no model can be made.

use std::io;
use std::path::PathBuf;

use spillwatch_detect::{Model, ModelError};
use spillwatch_watch::MAX_CHANNELS;

use crate::MAX_ROWS;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Path { path: PathBuf, cause: io::Error },
    #[error("{}: the folder holds no .csv, .tsv, .txt or .par file", .0.display())]
    EmptyFolder(PathBuf),
    #[error(transparent)]
    Log(#[from] spillwatch_recordings::Error),
    #[error("the recordings hold more than the limit of {MAX_ROWS} rows")]
    TooManyRows,
    #[error(
        "{}: {count} channels are more than the limit of {MAX_CHANNELS}; choose some with --channels",
        path.display()
    )]
    TooManyChannels { path: PathBuf, count: usize },
    #[error(
        "{} has the channel {channel:?} and {} does not; list the shared ones with --channels",
        with.display(), without.display()
    )]
    OtherChannels { channel: String, with: PathBuf, without: PathBuf },
    #[error(
        "{}: no label; put the substance in a label column, the file's name or the folder's name",
        .0.display()
    )]
    NoLabel(PathBuf),
    #[error(
        "{}: the label \"unknown\" is reserved for spills that match nothing; rename the run or leave it out",
        .0.display()
    )]
    ReservedLabel(PathBuf),
    #[error("{} and {} are the same run under two labels", .0.display(), .1.display())]
    TwoLabels(PathBuf, PathBuf),
    #[error(
        "{}: the run starts far from zero, so its baseline has not been subtracted; leave out --relative",
        .0.display()
    )]
    NotRelative(PathBuf),
    #[error(
        "{}: no steady warm-up before the dose; record some plain water first, or pass --relative \
         if the baseline is already subtracted, or --background if this is plain water",
        .0.display()
    )]
    NoWarmUp(PathBuf),
    #[error("nothing to learn: no run of a substance moves clearly out of its noise")]
    NoSubstance,
    #[error("{0} substances are more than the limit of {limit}", limit = Model::MAX_SUBSTANCES)]
    TooManySubstances(usize),
    #[error("no run passes the state machine's threshold ({0}); lower it with --threshold")]
    UnderThreshold(String),
    #[error(
        "the papers' methods learn plain water as a class; add a run of it, or runs with a warm-up"
    )]
    NoWater,
    #[error("runs whose baseline is already subtracted give no ratio; use --normalise difference")]
    NoRatio,
    #[error("{0}")]
    Baseline(String),
    #[error("--tune holds out runs and substances, so it needs two substances and two runs of one")]
    TooFewToTune,
    #[error(transparent)]
    Fit(#[from] spillwatch_fit::Unfit),
    #[error(transparent)]
    Model(#[from] ModelError),
}
