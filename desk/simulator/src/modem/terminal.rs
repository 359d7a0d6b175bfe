//! The bytes on the port: echo, command lines, the text of an SMS, result codes and unsolicited lines.

use std::mem;

use super::Sms;
use super::commands::{Answer, UNKNOWN};
use super::firmware::{Code, Firmware, World};

const CTRL_Z: u8 = 0x1a;
const ESC: u8 = 0x1b;

#[derive(Default)]
pub struct Terminal {
    pub firmware: Firmware,
    typed: String,
    output: Vec<u8>,
    announced: bool,
    announced_sim: bool,
}

impl Terminal {
    /// What the modem says after hearing these bytes, which may be none.
    pub fn respond(&mut self, heard: &[u8], world: &mut World) -> Vec<u8> {
        self.announce(world);
        for &byte in heard {
            if self.firmware.echo {
                self.output.push(byte);
            }
            match (byte, self.firmware.recipient.is_some()) {
                (b'\r', false) => self.end_command(world),
                (CTRL_Z | ESC, true) => self.end_text(byte == CTRL_Z, world),
                _ => self.typed.push(byte.into()),
            }
        }
        self.firmware.follow_network(world);
        let output = mem::take(&mut self.output);
        if world.conditions.hung { Vec::new() } else { output }
    }

    fn announce(&mut self, world: &World) {
        if !mem::replace(&mut self.announced, true) {
            self.say("RDY");
        }
        let ready = self.firmware.sim(world).is_ok();
        if !mem::replace(&mut self.announced_sim, ready) && ready {
            self.say("+CPIN: READY\r\n\r\nSMS DONE\r\n\r\nPB DONE");
        }
    }

    fn end_command(&mut self, world: &mut World) {
        let typed = mem::take(&mut self.typed);
        // Whatever comes before `AT` is ignored.
        let Some(start) = typed.to_ascii_uppercase().find("AT") else { return };
        world.commands.push(typed[start..].into());
        if world.conditions.hung {
            return;
        }
        self.firmware.follow_network(world);
        let answer = self.firmware.execute(&typed[start + 2..], world);
        if self.firmware.recipient.is_none() {
            self.conclude(answer, world);
        } else {
            self.chatter(world);
            if world.conditions.sms != Sms::PromptLost {
                self.output.extend(b"\r\n> ");
            }
        }
    }

    fn end_text(&mut self, submitted: bool, world: &mut World) {
        let text = mem::take(&mut self.typed);
        let Some(number) = self.firmware.recipient.take() else { return };
        let answer = match world.conditions.sms {
            _ if !submitted || world.conditions.hung => Ok(String::new()),
            _ if text.len() > 160 => Err(Code(305, "invalid text mode parameter")),
            Sms::Refused => Err(Code(500, "unknown error")),
            sms => {
                world.texts.push((number, text));
                match sms {
                    Sms::Unconfirmed => Err(Code(332, "Network timeout")),
                    _ => Ok(format!("+CMGS: {}", world.texts.len() % 256)),
                }
            }
        };
        self.conclude(answer, world);
    }

    fn conclude(&mut self, answer: Answer, world: &World) {
        self.chatter(world);
        let result = match answer {
            Ok(line) if line.is_empty() => "OK".into(),
            Ok(line) => {
                self.say(&line);
                self.chatter(world);
                "OK".into()
            }
            Err(code) if code == UNKNOWN || self.firmware.verbosity == 0 => "ERROR".into(),
            Err(Code(number, words)) => {
                let family = if number < 300 { "CME" } else { "CMS" };
                match self.firmware.verbosity {
                    1 => format!("+{family} ERROR: {number}"),
                    _ => format!("+{family} ERROR: {words}"),
                }
            }
        };
        self.say(&result);
    }

    fn chatter(&mut self, world: &World) {
        if !world.conditions.chatter {
            return;
        }
        self.output.extend(b"\r\n\xff\x00\xfe\r\n");
        let state = self.firmware.registration(world);
        self.say(&format!("RING\r\n\r\n+CMTI: \"SM\",1\r\n\r\n+CEREG: {state}"));
        self.say(&format!("+CGREG: {state},0003,00000003"));
        for body in ["OK", "+CPIN: READY", "ERROR", "> ", "+CMGS: 9"] {
            self.deliver(body);
        }
        // Without its length, nobody could tell where this one ends.
        if self.firmware.full_headers {
            self.deliver("hello\r\n\r\nERROR");
        }
    }

    fn deliver(&mut self, body: &str) {
        let mut header = String::from(r#"+CMT: "+15550100","","27/01/02,10:00:00+00""#);
        if self.firmware.full_headers {
            header += &format!(",145,4,0,0,\"+15550199\",145,{}", body.len());
        }
        self.say(&format!("{header}\r\n{body}"));
    }

    fn say(&mut self, line: &str) {
        self.output.extend(format!("\r\n{line}\r\n").bytes());
    }
}
