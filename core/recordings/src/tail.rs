//! Follows a log that is still being written.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Fault, Problem};
use crate::layout::Layout;
use crate::parser::{Parser, Progress};
use crate::records::{Position, Records};
use crate::{Options, Reader, Row, table};

/// A growing log's layout is settled once it has this many rows of values.
const ROWS_TO_OPEN: usize = 5;

/// A [`Reader`] that takes the end of the file for a pause.
///
/// It cannot see what is not written yet. A column that is empty when the log is opened is no
/// channel, unless the options name it; if it comes alive, that is reported once, as
/// [`Problem::LateChannel`], and no row is lost.
pub struct Tail {
    reader: Reader,
    options_checksum: u32,
}

/// Where a [`Tail`] has got to, and how it reads the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    position: Position,
    progress: Progress,
    layout: Layout,
    options_checksum: u32,
}

impl Tail {
    /// `None` while too little is written to tell the layout.
    ///
    /// A bookmark counts only if the file still starts with all that was read up to it; any other
    /// file is read from its first row. Its layout counts only if the options are the same.
    pub fn open(
        path: &Path,
        options: &Options,
        resume: Option<&Bookmark>,
    ) -> Result<Option<Self>, Error> {
        Self::start(path, options, resume).map_err(|fault| fault.in_file(path))
    }

    fn start(
        path: &Path,
        options: &Options,
        mut resume: Option<&Bookmark>,
    ) -> Result<Option<Self>, Fault> {
        let options_checksum = crc32fast::hash(format!("{options:?}").as_bytes());
        let mut records = Records::follow(path)?;
        if let Some(bookmark) = resume
            && !records.go_to(bookmark.position)?
        {
            resume = None;
        }
        let layout = match resume {
            Some(bookmark) if bookmark.options_checksum == options_checksum => {
                bookmark.layout.clone()
            }
            _ => {
                records.go_to(Position::default())?;
                let Some(layout) = settle(&mut records, options)? else { return Ok(None) };
                if let Some(bookmark) = resume {
                    records.go_to(bookmark.position)?;
                }
                layout
            }
        };
        let progress = resume.map(|bookmark| bookmark.progress.clone()).unwrap_or_default();
        let parser = Parser::new(layout, progress, options);
        Ok(Some(Self {
            reader: Reader { path: path.to_owned(), records, parser },
            options_checksum,
        }))
    }

    pub fn channels(&self) -> &[String] {
        self.reader.channels()
    }

    /// `None` if there is no whole line yet: ask again later. After an error about one line, the
    /// next call goes on with the next line.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        self.reader.next_row()
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            position: self.reader.records.position(),
            progress: self.reader.parser.progress.clone(),
            layout: self.reader.parser.layout.clone(),
            options_checksum: self.options_checksum,
        }
    }

    /// False once the file at the path was truncated or replaced. Open it again with the bookmark
    /// then: a longer copy, as rsync leaves, is read on from where this one ended.
    pub fn holds(&self) -> bool {
        self.reader.records.is_at(&self.reader.path)
    }
}

fn settle(records: &mut Records, options: &Options) -> Result<Option<Layout>, Fault> {
    let enough = |table: &table::Table| table.sample.len() >= ROWS_TO_OPEN;
    let Some(table) = table::find(records)?.filter(enough) else { return Ok(None) };
    match Layout::settle(table, records, options) {
        Err(Fault(_, Problem::NoChannels)) => Ok(None),
        settled => settled.map(Some),
    }
}
