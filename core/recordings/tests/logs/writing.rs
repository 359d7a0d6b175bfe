//! What is exported, and that it reads back.

use jiff::Timestamp;
use proptest::prelude::*;
use spillwatch_recordings::{Entry, Flags, Writer};

use crate::{Kept, read, seeded};

fn entry(readings: &[f32]) -> Entry<'_> {
    let time = Timestamp::from_second(1_706_187_900).unwrap();
    Entry {
        time,
        node: "inlet",
        boot: 2,
        sequence: 7,
        clock_ms: 900,
        flags: Flags::default(),
        readings,
        label: "",
    }
}

fn written(channels: &[&str], labelled: bool, entries: &[Entry<'_>]) -> String {
    let channels: Vec<String> = channels.iter().map(|&name| name.into()).collect();
    let mut writer = Writer::new(Vec::new(), &channels, labelled).unwrap();
    entries.iter().for_each(|entry| writer.write(entry).unwrap());
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

#[test]
fn an_export_has_short_numbers_empty_gaps_and_flags_as_words() {
    let flags = Flags { simulated: true, time_unsure: true, ..Flags::default() };
    let row = Entry { flags, ..entry(&[0.1, -921.0, f32::NAN, 1e-20]) };
    assert_eq!(
        written(&["a", "b", "c", "d"], false, &[row]),
        "time,node,boot,sequence,clock_ms,flags,a,b,c,d\n\
         2024-01-25T13:05:00.000Z,inlet,2,7,900,simulated time_unsure,0.1,-921,,1e-20\n"
    );
}

#[test]
fn names_and_labels_cannot_become_formulas() {
    let row = Entry { node: "=1+1", label: " @SUM(A1)", ..entry(&[1.0]) };
    assert_eq!(
        written(&["-x"], true, &[row]),
        "time,node,boot,sequence,clock_ms,flags,\"'-x\",label\n\
         2024-01-25T13:05:00.000Z,\"'=1+1\",2,7,900,,1,\"' @SUM(A1)\"\n"
    );
}

#[test]
fn a_row_with_the_wrong_number_of_readings_is_refused() {
    let mut writer = Writer::new(Vec::new(), &["a".into()], false).unwrap();
    assert_eq!(
        writer.write(&entry(&[1.0, 2.0])).unwrap_err().to_string(),
        "2 readings for 1 channels"
    );
}

#[test]
fn an_exports_sample_clock_is_kept_unless_it_steps_back() {
    let rows =
        [5000, 6000, 6000, 7000, 100, 1100].map(|clock_ms| Entry { clock_ms, ..entry(&[1.0]) });
    assert_eq!(read(written(&["a"], false, &rows)).clock(), [5000, 6000, 6000, 7000, 8000, 9000]);
}

const TEXT: &str =
    "time|label|node|t|status|distance|offchip_0000|total|[-=+@'\"#,;|\t\r\n 0-9a.é]{0,8}";

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn what_is_written_reads_back_unchanged(
        channels in prop::collection::btree_set(TEXT, 1..5),
        node in TEXT,
        rows in prop::collection::vec(
            (0..4_000_000_000_000_i64, 0..100_000_u64, any::<[u32; 4]>(), any::<[bool; 4]>(), TEXT),
            1..20,
        ),
    ) {
        let channels: Vec<&str> = channels.iter().map(String::as_str).collect();
        let readings: Vec<_> = rows.iter().map(|(.., bits, [.., gaps], _)| {
            bits.map(|bits| if *gaps { f32::NAN } else { f32::from_bits(bits) })
        }).collect();
        let (mut entries, mut expected, mut clock_ms) = (Vec::new(), Vec::new(), 0);
        for (number, (ms, step, _, [simulated, maintenance, time_unsure, _], label)) in rows.iter().enumerate() {
            clock_ms += step;
            let time = Timestamp::from_millisecond(*ms).unwrap();
            let flags = Flags { simulated: *simulated, maintenance: *maintenance, time_unsure: *time_unsure };
            let readings = &readings[number][..channels.len()];
            entries.push(Entry { time, node: &node, clock_ms, flags, label, ..entry(readings) });
            expected.push(Kept {
                number: number as u64,
                time: Some(time.to_string()),
                clock_ms,
                readings: readings.iter().map(|&value| value.is_finite().then_some(value)).collect(),
                label: Some(label.clone()).filter(|label| !label.is_empty()),
                node: Some(node.clone()).filter(|node| !node.is_empty()),
                flags: (*simulated, *maintenance),
            });
        }
        let log = read(written(&channels, true, &entries));
        prop_assert_eq!(log.channels, channels);
        prop_assert_eq!(log.rows, expected);
    }
}
