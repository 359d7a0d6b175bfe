//! No frame, however wrong its fields, stops the engine. Checksums are made right, or nothing would get past them.

#![no_main]

use std::time::Duration;

use spillwatch_engine::{Event, Kind, NodeSettings, Settings, Uplink};
use spillwatch_simulator::site::Site;

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let node = |name: &str, kind| NodeSettings {
        name: name.into(),
        kind,
        period: None,
        wakes_a_day: 8,
        detection: Default::default(),
        model: None,
    };
    let lines = Kind::Lines { channels: vec!["pH".into()], period: None };
    let nodes = vec![
        node("a", Kind::Serial { board: None }),
        node("b", Kind::Serial { board: None }),
        node("c", lines),
    ];
    let minute = Duration::from_mins(1);
    let uplink = Some(Uplink {
        route: 1,
        read_back: true,
        topic_prefix: "fuzz".into(),
        health_every: minute,
        answer_within: minute,
        all_samples: true,
        json_readings: false,
    });
    let settings = Settings {
        site: "fuzz".into(),
        commit_every: minute,
        cap_bytes: 1 << 20,
        nodes,
        uplink,
        cellular: None,
        lora: None,
        power: Default::default(),
        remote: Default::default(),
        config: Default::default(),
    };
    let mut site = Site::new(settings, Vec::new(), 1);
    site.bare_ports.extend(0..3);
    site.power_on();
    // Each piece is a byte that picks the port and the pause, then a frame without its checksum.
    for (&choice, fields) in bytes.split(|&byte| byte == 0xfe).filter_map(<[u8]>::split_first) {
        let sealed = cobs::encode_vec_including_sentinels(
            &[fields, &CRC.checksum(fields).to_le_bytes()].concat(),
        );
        let port = usize::from(choice % 3);
        site.send(Event::Bytes {
            port,
            bytes: if port == 2 || choice > 0xf0 { fields.into() } else { sealed },
        });
        site.run_for(Duration::from_millis(u64::from(choice) * 100));
    }
    site.run_for(2 * minute);
    site.cut_power();
    site.power_on();
});
