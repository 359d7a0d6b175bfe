//! Cuts what the modem sends into lines, and leaves incoming SMS out.

/// Longer than any reply that the driver reads. The rest of a line is dropped.
const LONGEST_LINE: usize = 256;
const LONGEST_SMS: usize = 160;
/// How many fields a `+CMT:` header has when `AT+CSDH=1` makes it end in the body's length.
const FULL_HEADER: usize = 10;

#[derive(Debug, PartialEq)]
pub enum Heard {
    Line(String),
    /// The modem waits for the text of an SMS.
    Prompt,
}

#[derive(Default)]
pub struct Lines {
    line: String,
    after_return: bool,
    /// Within the body of an SMS: how many more bytes belong to it, whatever they look like.
    body: Option<usize>,
}

impl Lines {
    pub fn push(&mut self, byte: u8) -> Option<Heard> {
        if let Some(left @ 1..) = &mut self.body {
            *left -= 1;
            return None;
        }
        let ends = self.after_return && byte == b'\n';
        self.after_return = byte == b'\r';
        if ends {
            return self.end_line();
        }
        if self.body.is_none() && !self.after_return && self.line.len() < LONGEST_LINE {
            self.line.push(if matches!(byte, b' '..=b'~') { byte.into() } else { '?' });
        }
        (self.line == "> ").then(|| {
            self.line.clear();
            Heard::Prompt
        })
    }

    fn end_line(&mut self) -> Option<Heard> {
        let line = std::mem::take(&mut self.line);
        self.body = line.strip_prefix("+CMT:").map(|header| {
            let length = fields(header).get(FULL_HEADER - 1..).and_then(<[_]>::last).copied();
            length.and_then(|length| length.parse().ok()).unwrap_or(0).min(LONGEST_SMS)
        });
        (self.body.is_none() && !line.is_empty()).then_some(Heard::Line(line))
    }
}

/// What stands between commas, without its quotes. A comma within quotes divides nothing.
pub fn fields(values: &str) -> Vec<&str> {
    let mut quoted = false;
    let divides = |character| {
        quoted ^= character == '"';
        character == ',' && !quoted
    };
    values.split(divides).map(|field| field.trim().trim_matches('"')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heard(bytes: &[u8]) -> Vec<Heard> {
        let mut lines = Lines::default();
        bytes.iter().filter_map(|&byte| lines.push(byte)).collect()
    }

    #[test]
    fn no_part_of_an_incoming_sms_is_heard() {
        let header = r#"+CMT: "+15550100","","27/01/02,10:00:00+04""#;
        let bodies = ["", "OK", "> ", "+CPIN: READY", "a\nOK", "+CMT: x"];
        let plain = bodies.map(|body| format!("{header}\r\n{body}"));
        let counted = format!("{header},145,4,0,0,\"+15550199\",145,7\r\n\r\nOK\r\n>");
        for sms in plain.iter().chain([&counted]) {
            let bytes = format!("\r\n{sms}\r\nERROR\r\n");
            assert_eq!(heard(bytes.as_bytes()), [Heard::Line("ERROR".into())], "{sms:?}");
        }
    }

    #[test]
    fn endless_noise_is_cut_short_and_spoils_no_later_line() {
        let bytes = [&[0xff; 100_000][..], b"\r\nOK\r\n"].concat();
        assert_eq!(heard(&bytes), ["?".repeat(LONGEST_LINE), "OK".into()].map(Heard::Line));
    }
}
