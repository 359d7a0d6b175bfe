//! What a user should know before trusting a model.

use std::fmt;
use std::path::PathBuf;

use crate::Learned;

#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    Duplicate { copy: PathBuf, original: PathBuf },
    TooShort(PathBuf),
    NoDose(PathBuf),
    UnderThreshold(PathBuf),
    TakenAsRelative,
    NoSuchBackground(String),
    TakenAsBackground(String),
    Faint(String),
    FewRuns { substance: String, runs: usize },
    HardToName(Learned),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Duplicate { copy, original } => {
                write!(
                    f,
                    "{} is a duplicate of {}, and is left out",
                    copy.display(),
                    original.display()
                )
            }
            Self::TooShort(path) => {
                write!(f, "{}: a run with too few complete rows is left out", path.display())
            }
            Self::NoDose(path) => {
                write!(
                    f,
                    "{}: a run that never moves clearly out of its noise is left out",
                    path.display()
                )
            }
            Self::UnderThreshold(path) => {
                write!(
                    f,
                    "{}: a run that is too weak or too slow to stop the state machine is left out",
                    path.display()
                )
            }
            Self::TakenAsRelative => {
                f.write_str("the runs start at zero, so they are read as if --relative were given")
            }
            Self::NoSuchBackground(label) => write!(f, "no run has the background label {label}"),
            Self::TakenAsBackground(label) => write!(
                f,
                "the runs of {label} show no dose, so they are taken as background; say so with --background"
            ),
            Self::Faint(label) => write!(
                f,
                "{label} moves far less than the other substances; if it is plain water, pass it as --background"
            ),
            Self::FewRuns { substance, runs } => write!(
                f,
                "too few runs of {substance} ({runs}) to tell how much it varies, so it may often be called unknown; record at least three"
            ),
            Self::HardToName(Learned { substance, runs, named, nearest, .. }) => {
                write!(f, "only {named} of {runs} held-out runs of {substance} are named right; ")?;
                match nearest {
                    Some(other) => write!(
                        f,
                        "check their labels, and whether these channels can tell it from {other}"
                    ),
                    None => f.write_str("check their labels"),
                }
            }
        }
    }
}
