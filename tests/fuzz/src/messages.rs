//! Whatever reads as a message or as a block can be written and read again, and nothing passes for a push.

#![no_main]

use spillwatch_messages::Message;
use spillwatch_messages::block::Block;
use spillwatch_messages::push::{Key, Kind, Push};

const KEY: &str = "RWQhJNtA+XAwTKWh1m0XANE2RBPlQeSapXFR77T8gWa1Vf4x6OHlPLHj";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(block) = Block::unpack(bytes) {
        let again = Block::unpack(&block.pack()).expect("a packed block unpacks");
        assert_eq!((again.span(), again.clocks_ms), (block.span(), block.clocks_ms));
    }
    let keys = [Key::try_from(KEY.to_owned()).expect("it is a key")];
    assert!(Push::open(bytes, &keys, "test", Kind::Config).is_err(), "nobody has its secret half");
    if let Ok(message) = Message::from_bytes(bytes) {
        let json: serde_json::Value =
            serde_json::from_slice(&message.to_json()).expect("it is JSON");
        assert_eq!(json["id"], message.id.to_string());
    }
});
