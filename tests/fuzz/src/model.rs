//! Any model file is refused, or names a spill without a panic. Its checksum is made right first.

#![no_main]

use std::sync::Arc;

use spillwatch_detect::{Evidence, Model, Namer};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    if let Some((header, body)) = file.split_at_mut_checked(16) {
        header[12..].copy_from_slice(&CRC.checksum(body).to_le_bytes());
    }
    let Ok(model) = Model::from_bytes(&file) else { return };
    let channels = model.channels().to_vec();
    let namer = Namer::fit(Arc::new(model), &channels).expect("a model fits its own channels");
    let (baseline, noise) = (vec![100.0; channels.len()], vec![1.0; channels.len()]);
    let mut evidence = Evidence::default();
    for step in 1..40 {
        let readings =
            Vec::from_iter((1..=channels.len()).map(|place| 100.0 + (place * step * step) as f32));
        if let Some(verdict) = namer.weigh(&mut evidence, &readings, &baseline, &noise) {
            assert!((0.0..=1.0).contains(&verdict.confidence));
        }
    }
});
