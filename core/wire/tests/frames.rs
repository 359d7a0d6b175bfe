#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spillwatch_wire::*;

const ADDRESS: Address = Address { board: 0x00c0_ffee, boot: 7 };

fn encode(message: Message<'_>) -> Vec<u8> {
    Frame { address: ADDRESS, message }.encode().unwrap().to_vec()
}

/// Frames any fields at all, as a faulty or later firmware might.
fn seal(fields: &[u8]) -> Vec<u8> {
    let checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(fields);
    let mut stuffed = vec![0; MAX_ENCODED];
    let length = cobs::encode(&[fields, &checksum.to_le_bytes()].concat(), &mut stuffed);
    stuffed.truncate(length + 1);
    stuffed
}

fn decode(mut bytes: &[u8]) -> Vec<Result<String, Error>> {
    let mut deframer = Deframer::default();
    std::iter::from_fn(|| {
        Some(deframer.next(&mut bytes)?.map(|frame| format!("{:?}", frame.message)))
    })
    .collect()
}

#[test]
fn every_example_in_the_manual_is_a_frame_with_the_fields_that_it_is_said_to_have() {
    let channels = [Channel { name: "pH", unit: "", scale: -2 }].into();
    let (firmware, reset) = ("1.0", Reset::PowerOn);
    let hello = Hello {
        ticks: 5000,
        period_ms: 1600,
        capacity: 4500,
        simulated: false,
        firmware,
        channels,
        reset,
    };
    let mut records = [0; Samples::record_size(1)];
    Samples::write_record(&mut records, 4800, &[725]);
    let samples = Samples { ticks: 5000, oldest: 0, first: 3, channels: 1, records: &records };
    let orders = Orders { id: 9, limits: [500..=1000].into(), ..Orders::default() };
    let status = Status { orders: 9, tripped: true, spill_wakes: 1, ..Status::default() };
    let manual = include_str!("../../../docs/frames.md");
    let manual = Vec::from_iter(manual.split_whitespace()).join(" ");
    for message in [
        Message::Hello(hello),
        Message::Samples(samples),
        Message::Orders(orders),
        Message::Status(status),
        Message::Stored { before: 300 },
    ] {
        let bytes = encode(message.clone());
        let hex = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ");
        assert!(manual.contains(&hex), "{message:?} is {hex}");
        assert_eq!(decode(&bytes), [Ok(format!("{message:?}"))]);
    }
}

#[test]
fn a_hello_with_sixteen_long_names_fits_and_reads_back() {
    let channel = Channel {
        name: "OFFCHIP_PLATINUM_200Hz_QUADRATURE_AND_THEN_SOME",
        unit: "µS/cm",
        scale: -2,
    };
    let channels = [channel; MAX_CHANNELS].into();
    let hello = Hello {
        ticks: 1 << 39,
        period_ms: 1600,
        capacity: 4500,
        simulated: true,
        firmware: "1.2.3",
        channels,
        reset: Reset::Watchdog,
    };
    let message = Message::Hello(hello);
    assert_eq!(decode(&encode(message.clone())), [Ok(format!("{message:?}"))]);
}

#[test]
fn a_sample_keeps_its_time_when_the_low_ticks_wrap() {
    let taken = u64::from(u32::MAX) - 100;
    let mut record = [0; Samples::record_size(2)];
    Samples::write_record(&mut record, taken, &[-5, GAP]);
    let samples =
        Samples { ticks: taken + 5000, oldest: 3, first: 9, channels: 2, records: &record };
    assert_eq!(
        samples.iter().collect::<Vec<_>>(),
        [Sample { sequence: 9, ticks: taken, counts: [-5, GAP].into() }]
    );
}

#[test]
fn counts_become_the_nearest_decimal_and_a_gap_never_becomes_a_number() {
    assert_eq!(Channel::reading(720, -2), 7.2);
    assert_eq!(Channel::reading(-12, 3), -12_000.0);
    assert!(Channel::reading(GAP, 0).is_nan());
}

#[test]
fn new_types_and_trailing_fields_are_skipped_and_a_new_version_is_named() {
    let header = |version, kind| vec![version, kind, 1, 0, 0, 0, 1, 0, 0, 0];
    let longer = [header(VERSION, 0x83), vec![5, 0, 0, 0, 0xaa, 0xbb]].concat();
    let stream = [seal(&header(VERSION, 0x40)), seal(&longer), seal(&header(2, 0x83))].concat();
    let expected =
        [Ok("Unknown(64)".into()), Ok("Stored { before: 5 }".into()), Err(Error::Version(2))];
    assert_eq!(decode(&stream), expected);
}

#[test]
fn no_flipped_bit_passes_for_a_frame() {
    let frame = encode(Message::Resend { from: 77 });
    for bit in 8..(frame.len() - 1) * 8 {
        let mut damaged = frame.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(&damaged).iter().all(Result::is_err), "bit {bit}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_frame_after_any_noise_is_found(noise in prop::collection::vec(any::<u8>(), 0..4000), endless: bool) {
        let noise = noise.iter().map(|&byte| if endless { byte | 1 } else { byte });
        let stream: Vec<u8> = noise.chain(encode(Message::Greet)).collect();
        prop_assert_eq!(decode(&stream).pop(), Some(Ok("Greet".into())));
    }

    #[test]
    fn any_body_is_refused_or_survives_a_round_trip(kind in 1..3u8, body in prop::collection::vec(prop_oneof![3 => Just(0), 1 => 1..4u8], 0..200)) {
        let sealed = seal(&[&[VERSION, kind], &body[..]].concat());
        match Deframer::default().next(&mut &sealed[..]).unwrap() {
            Ok(frame) => prop_assert_eq!(decode(&frame.encode().unwrap()), decode(&sealed)),
            Err(error) => prop_assert_eq!(error, Error::Malformed),
        }
    }
}
