use crate::hat::{Hat, Wiring};

/// A change to empty wiring.
type Edit = fn(&mut Wiring);

fn hat(name: &str, edit: Edit) -> Result<Hat, String> {
    let mut wiring = Wiring::default();
    edit(&mut wiring);
    Hat::new(name, &wiring)
}

#[test]
fn bad_wiring_is_refused_by_the_key_at_fault() {
    let cases: [(&str, Edit, &str); 15] = [
        ("waveshare-sx1262", |w| w.reset = Some(20), "reset: GPIO 20 is also busy"),
        ("waveshare-sx1262", |w| w.busy = Some(18), "busy: GPIO 18 is also reset"),
        (
            "waveshare-sx1262",
            |w| w.rf_switch_tx = Some(6),
            "rf_switch_tx: GPIO 6 is also rf_switch_rx",
        ),
        ("waveshare-sx1262", |w| w.spi = Some(1), "cs: GPIO 21 belongs to SPI bus 1"),
        ("waveshare-sx1262", |w| w.dio0 = Some(5), "dio0: this does not apply to an SX1262"),
        ("waveshare-sx1262", |w| w.tx_boost = Some(true), "tx_boost: this does not apply"),
        (
            "waveshare-sx1262",
            |w| w.tcxo_volts = Some(5.0),
            "tcxo_volts: an SX1262 cannot supply 5 V",
        ),
        ("dragino", |w| w.cs = Some(10), "cs: GPIO 10 belongs to SPI bus 0"),
        ("dragino", |w| w.reset = Some(8), "reset: GPIO 8 belongs to SPI bus 0"),
        ("dragino", |w| w.dio1 = Some(28), "dio1: there is no GPIO 28"),
        ("dragino", |w| w.busy = Some(5), "busy: this does not apply to an SX1276"),
        ("dragino", |w| w.spi = Some(2), "spi: bus 2"),
        (
            "sx1262",
            |w| (w.cs, w.reset, w.dio1) = (Some(8), Some(5), Some(6)),
            "busy: an SX1262 needs this pin",
        ),
        (
            "sx1276",
            |w| (w.cs, w.reset, w.dio0) = (Some(8), Some(5), Some(6)),
            "dio1: an SX1276 needs this pin",
        ),
        ("sx1280", |_| {}, "radio: \"sx1280\" is not known"),
    ];
    for (name, edit, start) in cases {
        let message = hat(name, edit).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn two_of_a_presets_pins_can_change_places() {
    let hat = hat("waveshare-sx1262", |w| (w.reset, w.busy) = (Some(20), Some(18))).unwrap();
    assert_eq!((hat.reset, hat.busy), (20, Some(18)));
}

#[test]
fn the_kernel_drives_only_the_chip_selects_of_the_chosen_bus() {
    let select = |edit| hat("dragino", edit).map(|hat| (hat.spi, hat.spi_device, hat.gpio_cs));
    assert_eq!(select(|w| w.cs = Some(18)), Ok((0, 0, Some(18))));
    assert_eq!(select(|w| (w.spi, w.cs) = (Some(1), Some(18))), Ok((1, 0, None)));
}

#[test]
fn at_rest_the_chip_is_deselected_and_out_of_reset_with_its_antenna_switch_off() {
    let hat = hat("waveshare-sx1262", |_| {}).unwrap();
    assert_eq!(hat.outputs_at_rest().collect::<Vec<_>>(), [(21, true), (18, true), (6, false)]);
}
