#![cfg(test)]

mod lorawan;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spillwatch_messages::block::{Block, Origin, Row};
use spillwatch_messages::*;

fn block(clocks_ms: Vec<u64>, readings: Vec<f32>) -> Block {
    let time_quality = TimeQuality::Logged;
    let origin = Origin {
        boot: 9,
        boot_ms: -4,
        wall_offset_ms: 1_800_000_000_000,
        time_quality,
        maintenance: true,
    };
    Block { origin, first_row: 1 << 33, first_sequence: u32::MAX - 1, clocks_ms, readings }
}

fn any_reading() -> impl Strategy<Value = f32> {
    prop_oneof![
        any::<u32>().prop_map(f32::from_bits),
        Just(f32::NAN),
        Just(-0.0),
        Just(f32::INFINITY)
    ]
}

fn any_block() -> impl Strategy<Value = Block> {
    (1..120usize, 1..4usize).prop_flat_map(|(rows, channels)| {
        let cells = rows * channels;
        let readings = prop_oneof![
            prop::collection::vec(any_reading(), cells),
            prop::collection::vec(any::<i16>().prop_map(f32::from), cells),
            prop::collection::vec(
                (0..9).prop_map(|n| if n == 0 { f32::NAN } else { (700 + n) as f32 / 100.0 }),
                cells
            ),
        ];
        (prop::collection::vec(any::<u64>(), rows), readings)
            .prop_map(|(clocks, readings)| block(clocks, readings))
    })
}

#[test]
fn a_steady_clock_and_a_few_counts_of_noise_take_half_a_byte_a_reading() {
    let counts =
        (0..1880u32).map(|n| (5000 + n % 10 * 900 + n.wrapping_mul(2_654_435_761) % 7) as f32);
    let packed = block((0..188).map(|n| 77 + n * 1600).collect(), counts.collect()).pack();
    assert!(packed.len() < 1880 / 2 + 100, "{} bytes", packed.len());
}

#[test]
fn only_the_next_sample_of_the_same_origin_extends_a_block() {
    let first =
        Row { origin: Origin::default(), row: 5, sequence: 2, clock_ms: 0, readings: &[1.0] };
    let next = Row { row: 6, sequence: 3, ..first };
    let mut block = Block::of(first);
    assert!(!block.extend(Row { sequence: 4, ..next }));
    assert!(!block.extend(Row { origin: Origin { boot: 1, ..next.origin }, ..next }));
    assert!(!block.extend(Row { readings: &[1.0, 2.0], ..next }));
    assert!(block.extend(next));
    assert_eq!(block.span(), 5..7);
}

#[test]
fn a_notice_has_the_json_and_topic_that_the_manual_shows() {
    let notice = Notice {
        time: timestamp(1_500),
        time_quality: TimeQuality::Unsure,
        node: Some("inlet".into()),
        code: "node_silent".into(),
        text: "a \"quote\"".into(),
    };
    let id = Id { counter: 17, epoch: 0x3f9a };
    let message = Message { format: FORMAT, site: "mh-7".into(), id, body: Body::Notice(notice) };
    let expected = concat!(
        r#"{"format":1,"site":"mh-7","id":"00003f9a-17","type":"notice","time":"1970-01-01T00:00:01.5Z","#,
        r#""time_quality":"unsure","node":"inlet","code":"node_silent","text":"a \"quote\""}"#
    );
    assert_eq!(String::from_utf8(message.to_json()).unwrap(), expected);
    assert_eq!(serde_json::from_str::<Message>(expected).unwrap(), message);
    assert_eq!(message.topic("spillwatch"), "spillwatch/mh-7/notice");
}

#[test]
fn a_short_packed_message_cannot_unfold_into_a_huge_one() {
    let sample = |sequence| {
        let (time, time_quality) = (timestamp(0), TimeQuality::Unsure);
        Sample {
            time,
            time_quality,
            boot: 1,
            sequence,
            maintenance: false,
            readings: vec![Some(1.0)],
        }
    };
    for (rows, words, is_read) in [(1024, 100, true), (1025, 1, false), (1, 200, false)] {
        let (channels, samples) =
            (vec![vec!["x".repeat(99); words].join("_")], (0..rows).map(sample).collect());
        let body = Body::Samples(Samples {
            node: "a".into(),
            incident: None,
            simulated: false,
            channels,
            samples,
        });
        let packed =
            Message { format: FORMAT, site: "a".into(), id: Id { counter: 1, epoch: 2 }, body }
                .to_packed();
        assert!(
            packed.len() < 500 && Message::from_bytes(&packed).is_ok() == is_read,
            "{rows} {words}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn packing_loses_no_bit(block in any_block()) {
        let packed = block.pack();
        let back = Block::unpack(&packed).unwrap();
        let bits = |block: &Block| Vec::from_iter(block.readings.iter().map(|r| (!r.is_nan()).then(|| r.to_bits())));
        prop_assert_eq!(bits(&back), bits(&block));
        prop_assert_eq!((back.origin, back.first_sequence), (block.origin, block.first_sequence));
        prop_assert_eq!(Block::packed_span(&packed), Ok(block.span()));
        prop_assert_eq!(back.clocks_ms, block.clocks_ms);
    }

    #[test]
    fn a_block_cut_short_is_refused(block in any_block(), cut: prop::sample::Index) {
        let packed = block.pack();
        prop_assert!(Block::unpack(&packed[..cut.index(packed.len())]).is_err());
    }

    #[test]
    fn a_damaged_block_is_refused_or_whole(block in any_block(), at: prop::sample::Index, byte: u8) {
        let mut packed = block.pack();
        *at.get_mut(&mut packed) = byte;
        if let Ok(block) = Block::unpack(&packed) {
            prop_assert_eq!(block.rows().count(), block.span().count());
        }
    }

    #[test]
    fn any_text_and_reading_reads_back_from_a_message_and_a_part_of_one_is_refused(
        text: String,
        reading in prop::option::of(prop::num::f32::NORMAL),
        ms: i64,
        cut: prop::sample::Index,
    ) {
        let (time, time_quality, readings) = (timestamp(ms), TimeQuality::Unsure, vec![reading]);
        let samples = vec![Sample { time, time_quality, boot: 1, sequence: 2, maintenance: ms % 2 == 0, readings }];
        let samples = Samples { node: text.clone(), incident: None, simulated: true, channels: vec![text], samples };
        let id = Id { counter: 1, epoch: 2 };
        let message = Message { format: FORMAT, site: "a".into(), id, body: Body::Samples(samples) };
        let json = message.to_json();
        prop_assert_eq!(serde_json::from_slice::<Message>(&json).unwrap(), message);
        prop_assert!(serde_json::from_slice::<Message>(&json[..cut.index(json.len())]).is_err());
    }

    #[test]
    fn packed_readings_read_back_and_damaged_ones_do_no_harm(
        blocks in prop::collection::vec(any_block(), 0..3),
        channels: Vec<String>,
        at: prop::sample::Index,
        byte: u8,
    ) {
        let (id, node, simulated) = (Id { counter: 1, epoch: 2 }, String::from("tank"), byte > 99);
        let samples = Vec::from_iter(blocks.iter().flat_map(Block::rows).map(Sample::of).filter(|it| it.time < jiff::Timestamp::MAX));
        let minute = |Sample { time, time_quality, sequence, maintenance, readings: mean, .. }| {
            let (min, max) = (vec![None; Vec::len(&mean)], mean.iter().rev().copied().collect());
            Minute { time, time_quality, samples: sequence % 6000, maintenance, min, mean, max }
        };
        let minutes = samples.iter().cloned().map(minute).collect();
        for body in [
            Body::Summaries(Summaries { node: node.clone(), simulated, channels: channels.clone(), minutes }),
            Body::Samples(Samples { node, incident: Some(id), simulated, channels, samples }),
        ] {
            let message = Message { format: FORMAT, site: "a".into(), id, body };
            let mut packed = message.to_packed();
            prop_assert_eq!(Message::from_bytes(&packed).unwrap(), message);
            *at.get_mut(&mut packed) = byte;
            drop(Message::from_bytes(&packed));
        }
    }

    #[test]
    fn an_id_reads_back_in_any_case(counter: u64, epoch: u32) {
        let id = Id { counter, epoch };
        prop_assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
    }
}
