use std::io;
use std::path::{Path, PathBuf};

use crate::SUBSTANCES;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no substance is called {0:?}; there are {names}", names = names())]
    Substance(String),
    #[error("the speed must be a number above zero, not {0}")]
    Speed(f64),
    #[error("{} is in the way: only a symbolic link is replaced by a device's link", .0.display())]
    InTheWay(PathBuf),
    #[error("the channels' names are too long for a node to announce: they make {0}")]
    Hello(spillwatch_wire::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Log(#[from] spillwatch_recordings::Error),
    #[error("{} cannot be played: {cause}", path.display())]
    Unplayable { path: PathBuf, cause: String },
    #[error("{channel} reaches {reading:e}, which is more than a node can send")]
    TooLarge { channel: String, reading: f32 },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: io::Error) -> Self {
        Self::File { path: path.into(), cause }
    }
}

fn names() -> String {
    SUBSTANCES.map(|substance| substance.name).join(", ")
}
