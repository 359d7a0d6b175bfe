//! Any model file is refused, or names a spill without a panic. Its checksum is made right first.

#![no_main]

use std::sync::Arc;

use spillwatch_detect::{Detector, Model, Namer, Sample, Settings};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    if let Some((header, body)) = file.split_at_mut_checked(16) {
        header[12..].copy_from_slice(&CRC.checksum(body).to_le_bytes());
    }
    let Ok(model) = Model::from_bytes(&file) else { return };
    let channels = model.channels().to_vec();
    let namer = Namer::fit(Arc::new(model), &channels).expect("a model fits its own channels");
    let mut detector = Detector::new(&channels, &Settings::default(), Some(namer));
    for row in 0..140_u64 {
        let dose = row.saturating_sub(100).pow(2);
        let reading = |place: u64| (1000 + (row * place) % 3 + place * dose) as f32;
        let readings = Vec::from_iter((1..=channels.len() as u64).map(reading));
        let sample = Sample { row, clock_ms: row * 1600, readings: &readings, maintenance: false };
        detector.observe(sample, &mut Vec::new());
    }
    let verdicts = detector.open_incidents().into_iter().filter_map(|incident| incident.verdict);
    verdicts.for_each(|verdict| assert!((0.0..=1.0).contains(&verdict.confidence)));
});
