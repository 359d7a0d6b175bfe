//! Mails each notice to one person, as plain text, with an incident's notices in one thread.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{Message, SmtpTransport, Transport};

use super::{Outlet, TIMEOUT};
use crate::config::{self, Security};
use crate::ledger::Letter;

pub struct Email {
    transport: SmtpTransport,
    from: Mailbox,
    to: Mailbox,
}

impl Email {
    pub fn new(settings: &config::Email, to: &Mailbox) -> Result<Self> {
        let mut transport = match settings.security {
            Security::Starttls => SmtpTransport::starttls_relay(&settings.server)?,
            Security::Tls => SmtpTransport::relay(&settings.server)?,
            Security::None => SmtpTransport::builder_dangerous(&settings.server),
        };
        if let Some(port) = settings.port {
            transport = transport.port(port);
        }
        if let Some((name, password)) = settings.username.clone().zip(settings.password.as_ref()) {
            transport =
                transport.credentials(Credentials::new(name, password.reveal("email.password")?));
        }
        let transport = transport.timeout(Some(TIMEOUT)).build();
        Ok(Self { transport, from: settings.from.clone(), to: to.clone() })
    }
}

impl Outlet for Email {
    fn deliver(&mut self, letters: &[Letter], zone: &TimeZone) -> Result<()> {
        letters.iter().try_for_each(|Letter { notice, .. }| {
            let domain = self.from.email.domain();
            let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
            let message = Message::builder()
                .from(self.from.clone())
                .to(self.to.clone())
                .subject(notice.subject())
                .message_id(Some(format!("<{}@{domain}>", notice.id)))
                .references(format!("<spillwatch-{}@{domain}>", notice.incident.incident.number))
                .raw_header(HeaderValue::new(automatic, "auto-generated".into()))
                .header(ContentType::TEXT_PLAIN)
                .body(notice.text(Timestamp::now(), zone))?;
            self.transport.send(&message).map(drop).map_err(|error| anyhow!("{error}"))
        })
    }
}
