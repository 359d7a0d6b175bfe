//! The AT commands that the modem knows.

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::firmware::{Code, Exit, Firmware, PIN_REQUIRED, PUK_REQUIRED, World};
use super::{NetworkTime, Sim};

/// Always a bare `ERROR`.
pub const UNKNOWN: Code = Code(0, "");

/// The line that comes before `OK`, which may be empty.
pub type Answer = Result<String, Code>;

impl Firmware {
    /// `command` is what follows `AT`.
    pub fn execute(&mut self, command: &str, world: &mut World) -> Answer {
        let Some((name, arguments)) = command.split_once('=') else {
            let command = command.to_uppercase();
            return self.act(&command).map_or_else(|| self.tell(&command, world), Ok);
        };
        let mut quoted = false;
        let arguments = arguments.split(|character| {
            quoted ^= character == '"';
            !quoted && character == ','
        });
        let arguments: Vec<_> = arguments.map(|argument| argument.trim_matches('"')).collect();
        match (name.to_uppercase().as_str(), &arguments[..]) {
            ("+CGPADDR", ["1"]) if self.context => Ok("+CGPADDR: 1,10.64.0.7".into()),
            ("+CGPADDR", ["1"]) => Ok("+CGPADDR: 1,0.0.0.0".into()),
            (name @ ("+CMGF" | "+CMGS" | "+CNMI" | "+CSDH" | "+CSMP"), arguments) => {
                // The messaging commands number the SIM's errors from 310.
                self.sim(world).map_err(|Code(number, words)| Code(number + 300, words))?;
                self.set_messaging(name, arguments, world).map(|()| String::new())
            }
            (name, arguments) => self.set(name, arguments, world).map(|()| String::new()),
        }
    }

    fn act(&mut self, command: &str) -> Option<String> {
        match command {
            "" => {}
            "E0" | "E1" => self.echo = command == "E1",
            "+CPOF" => self.exit = Some(Exit::PowerOff),
            "+CRESET" => self.exit = Some(Exit::Restart),
            _ => return None,
        }
        Some(String::new())
    }

    fn tell(&self, query: &str, world: &World) -> Answer {
        let conditions = &world.conditions;
        let registered = self.is_registered(world);
        let values = match query {
            "+CMEE?" => self.verbosity.to_string(),
            "+CFUN?" => self.function.to_string(),
            "+CTZU?" => u8::from(world.takes_network_time).to_string(),
            "+CMGF?" => u8::from(self.text_mode).to_string(),
            "+CPIN?" => match self.sim(world) {
                Err(PIN_REQUIRED) => "SIM PIN".into(),
                Err(PUK_REQUIRED) => "SIM PUK".into(),
                other => other.map(|()| "READY".into())?,
            },
            "+SPIC" if conditions.tells_pin_tries && conditions.sim != Sim::Absent => {
                format!("{},10,3,10", conditions.pin_tries_left)
            }
            "+CEREG?" if !conditions.lte => "0,4".into(),
            "+CEREG?" | "+CGREG?" | "+CREG?" => format!("0,{}", self.registration(world)),
            "+CSQ" => if registered { "17,99" } else { "99,99" }.into(),
            "+COPS?" if registered => {
                format!("0,0,\"Simulated, Ltd\",{}", if conditions.lte { 7 } else { 2 })
            }
            "+COPS?" => "0".into(),
            "+CGATT?" => u8::from(registered).to_string(),
            "+CGDCONT?" => format!(
                "1,\"IP\",\"{}\",\"0.0.0.0\",0,0\r\n+CGDCONT: 2,\"IPV4V6\",\"ims\",\"0.0.0.0\",0,0",
                world.apn
            ),
            "+CGACT?" => format!("1,{}\r\n+CGACT: 2,0", u8::from(self.context)),
            "+CCLK?" => conditions
                .network_time
                .filter(|_| registered && world.takes_network_time)
                .and_then(clock)
                .unwrap_or_else(|| "\"80/01/06,00:00:31+00\"".into()),
            _ => return Err(UNKNOWN),
        };
        Ok(format!("{}: {values}", query.trim_end_matches('?')))
    }

    fn set(&mut self, name: &str, arguments: &[&str], world: &mut World) -> Result<(), Code> {
        let digit = |text: &str| text.parse().map_err(|_| UNKNOWN);
        match (name, arguments) {
            ("+CMEE", [level @ ("0" | "1" | "2")]) => self.verbosity = digit(level)?,
            ("+CFUN", [level @ ("0" | "1" | "4")]) => self.set_function(digit(level)?, world),
            ("+CFUN", ["1", "1"]) => self.exit = Some(Exit::Restart),
            ("+CTZU", [on @ ("0" | "1")]) => world.takes_network_time = *on == "1",
            ("+CPIN", [pin]) => self.enter_pin(pin, world)?,
            ("+CSCS", ["GSM" | "IRA"]) => {}
            ("+CGDCONT", ["1", "IP" | "IPV6" | "IPV4V6", apn, ..]) => world.apn = (*apn).into(),
            ("+CGAUTH", ["1", "0"]) => world.login = None,
            ("+CGAUTH", ["1", "1" | "2" | "3", password, user]) => {
                world.login = Some(((*user).into(), (*password).into()));
            }
            ("+CGACT", ["0", "1"]) => self.context = false,
            ("+CGACT", ["1", "1"]) if !self.is_registered(world) => {
                return Err(Code(30, "no network service"));
            }
            ("+CGACT", ["1", "1"]) if world.accepts_context() => self.context = true,
            ("+CGACT", ["1", "1"]) => {
                return Err(Code(133, "requested service option not subscribed"));
            }
            _ => return Err(UNKNOWN),
        }
        Ok(())
    }

    fn set_messaging(&mut self, name: &str, arguments: &[&str], world: &World) -> Result<(), Code> {
        match (name, arguments) {
            ("+CMGF", [on @ ("0" | "1")]) => self.text_mode = *on == "1",
            ("+CSDH", [on @ ("0" | "1")]) => self.full_headers = *on == "1",
            ("+CNMI", ["0" | "1" | "2", ..]) | ("+CSMP", [_, _, _, _]) => {}
            ("+CMGS", [_]) if !self.text_mode => return Err(Code(304, "invalid PDU parameter")),
            ("+CMGS", [_]) if !self.is_registered(world) => {
                return Err(Code(331, "no network service"));
            }
            ("+CMGS", [number]) => self.recipient = Some((*number).into()),
            _ => return Err(UNKNOWN),
        }
        Ok(())
    }
}

fn clock(NetworkTime { ahead_ms, zone_quarters }: NetworkTime) -> Option<String> {
    let now = Timestamp::now().checked_add(SignedDuration::from_millis(ahead_ms)).ok()?;
    let local = Offset::from_seconds(i32::from(zone_quarters) * 900).ok()?.to_datetime(now);
    let (year, rest) = (local.year() % 100, local.strftime("%m/%d,%H:%M:%S"));
    Some(format!("\"{year:02}/{rest}{zone_quarters:+03}\""))
}
