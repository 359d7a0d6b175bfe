//! Checks what the user chose, and hands it to the compiler and the linker.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

mod build {
    pub mod analog;
}

const CHIPS: [(&str, &str); 2] =
    [("esp32c3", "riscv32imc-unknown-none-elf"), ("esp32", "xtensa-esp32-none-elf")];
const PROBES: [&str; 3] = ["analog", "bench", "scw"];

fn main() {
    if let Err(message) = configure() {
        message.lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn configure() -> Result<(), String> {
    let (chip, probe) = (chip()?, probe()?);
    println!("cargo::rustc-check-cfg=cfg(probe, values(\"{}\"))", PROBES.join("\", \""));
    println!("cargo::rustc-cfg=probe=\"{probe}\"");
    println!("cargo::rustc-env=FIRMWARE={} {chip} {probe}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-env=BAUD={}", baud()?);
    println!("cargo::rustc-link-arg=-Tlinkall.x");
    if chip == "esp32" {
        // That target links through GCC.
        println!("cargo::rustc-link-arg=-nostartfiles");
    }
    match probe {
        "analog" => write_analog_inputs(chip),
        "scw" => link_scw_libraries(),
        _ => Ok(()),
    }
}

fn chip() -> Result<&'static str, String> {
    let chosen: Vec<_> = CHIPS.into_iter().filter(|(chip, _)| has_feature(chip)).collect();
    match chosen[..] {
        [(chip, target)] if env::var("TARGET").is_ok_and(|it| it == target) => Ok(chip),
        _ => {
            Err("choose one chip, with its own target: `cargo run --release` for the ESP32-C3, or \
                  `cargo +esp run-esp32` for the ESP32. See docs/esp32.md."
                .into())
        }
    }
}

fn probe() -> Result<&'static str, String> {
    let chosen: Vec<_> = PROBES.into_iter().filter(|probe| has_feature(probe)).collect();
    match chosen[..] {
        [] => Ok("analog"),
        [probe] => Ok(probe),
        _ => Err(format!("a node has one probe, but the features name {}", chosen.join(" and "))),
    }
}

fn baud() -> Result<u32, String> {
    let Some(text) = setting("SPILLWATCH_BAUD") else { return Ok(115_200) };
    let baud = text.to_str().and_then(|text| text.parse().ok());
    baud.filter(|baud| (9600..=921_600).contains(baud))
        .ok_or(format!("SPILLWATCH_BAUD is {text:?}, but must be a number from 9600 to 921600"))
}

fn write_analog_inputs(chip: &str) -> Result<(), String> {
    let path = PathBuf::from(setting("SPILLWATCH_ANALOG").unwrap_or("analog.toml".into()));
    println!("cargo::rerun-if-changed={}", path.display());
    let source = std::fs::read_to_string(&path)
        .map_err(|error| error.to_string())
        .and_then(|text| build::analog::inputs(&text, chip))
        .map_err(|error| format!("{}: {error}", path.display()))?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    std::fs::write(folder.join("inputs.rs"), source).map_err(|error| error.to_string())
}

fn link_scw_libraries() -> Result<(), String> {
    let paths = setting("SPILLWATCH_SCW_LIBS").ok_or(
        "the `scw` probe needs Sensichips' SENSIPLUS library, which is not public, and your two functions \
         on top of it. Name the static libraries in SPILLWATCH_SCW_LIBS. See docs/scw.md.",
    )?;
    for path in env::split_paths(&paths) {
        let path = std::path::absolute(&path).unwrap_or(path);
        let (true, Some(folder), Some(name)) = (path.is_file(), path.parent(), path.file_name())
        else {
            return Err(format!(
                "SPILLWATCH_SCW_LIBS names {path:?}, which is no file. See docs/scw.md."
            ));
        };
        println!("cargo::rerun-if-changed={}", path.display());
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static:+verbatim={}", name.display());
    }
    Ok(())
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_some()
}

fn setting(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}
