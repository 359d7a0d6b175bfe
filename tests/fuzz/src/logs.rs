//! Any file is refused or read, as a whole and as a growing log, with one reading for each channel.

#![no_main]

use std::sync::LazyLock;

use spillwatch_recordings::{Options, Reader, Tail};

static FOLDER: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir_in("/dev/shm").expect("scratch space"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, options) = (FOLDER.path().join("log.csv"), Options::default());
    std::fs::write(&path, bytes).expect("scratch space");
    if let Ok(mut reader) = Reader::open(&path, &options) {
        let (channels, mut clock_ms) = (reader.channels().len(), 0);
        while let Ok(Some(row)) = reader.next_row() {
            assert_eq!(row.readings.len(), channels);
            assert!(row.readings.iter().all(|reading| !reading.is_infinite()));
            assert!(row.node.is_some() || row.clock_ms >= clock_ms);
            clock_ms = row.clock_ms;
        }
    }
    if let Ok(Some(mut tail)) = Tail::open(&path, &options, None) {
        let ends = (0..2 * bytes.len()).any(|_| matches!(tail.next_row(), Ok(None)));
        assert!(ends, "a bad line must not be reported for ever");
        assert!(matches!(Tail::open(&path, &options, Some(&tail.bookmark())), Ok(Some(_))));
    }
});
