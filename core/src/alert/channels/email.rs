//! Mail by SMTP, in plain text.

use std::time::Duration;

use itertools::Itertools;
use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Message};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::{SmtpTransport, Transport};

use super::{Alert, AlertState, Channel, Post, cut};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{MailPolicy, MailSecurity};
use crate::web;

/// A server that says "later" is asked again after each of these, and then in the next run.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

pub(super) struct Email {
    transport: SmtpTransport,
    from: Mailbox,
    to: Vec<Mailbox>,
}

fn wrong(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::InvalidProject,
        format!("the mail cannot be sent: {cause}"),
    )
}

impl Email {
    pub(super) fn new(policy: &MailPolicy, post: &Post<'_>) -> Result<Self> {
        let host = post.loaded.setting(&policy.host, post.invocation)?;
        let secure = || {
            let mut parameters = TlsParameters::builder(host.clone());
            for root in web::own_roots(&post.loaded.setup.host)?.unwrap_or_default() {
                parameters = parameters.add_root_certificate(
                    Certificate::from_der(root.der().to_vec()).map_err(wrong)?,
                );
            }
            parameters.build().map_err(wrong)
        };
        let (port, tls) = match policy.tls {
            MailSecurity::Starttls => (587, Tls::Required(secure()?)),
            MailSecurity::Tls => (465, Tls::Wrapper(secure()?)),
            MailSecurity::None => (25, Tls::None),
        };
        let mut transport = SmtpTransport::builder_dangerous(&host)
            .port(policy.port.unwrap_or(port))
            .tls(tls)
            .timeout(Some(Duration::from_secs(15)));
        if let (Some(user), Some(password)) = (&policy.user, &policy.password) {
            transport = transport.credentials(Credentials::new(
                post.loaded.setting(user, post.invocation)?,
                post.secret(password)?,
            ));
        }
        let mailbox = |text: &String| {
            text.parse::<Mailbox>()
                .map_err(|_| wrong(format!("'{text}' is no address")))
        };
        Ok(Self {
            transport: transport.build(),
            from: mailbox(&policy.from)?,
            to: policy.to.0.iter().map(mailbox).try_collect()?,
        })
    }

    fn message(&self, alert: &Alert) -> Result<Message> {
        let facts = alert
            .facts()
            .into_iter()
            .chain(alert.links().map(|(label, url)| (label, url.clone())));
        let facts = facts
            .map(|(label, text)| format!("{label}: {text}"))
            .join("\n");
        let mut message = Message::builder()
            .from(self.from.clone())
            .subject(cut(&alert.title(), 200))
            .header(ContentType::TEXT_PLAIN);
        for to in &self.to {
            message = message.to(to.clone());
        }
        // The mails of one incident form a thread.
        let [thread, own] = [
            alert.incident_id.clone(),
            uuid::Uuid::new_v4().simple().to_string(),
        ]
        .map(|it| format!("<{it}@{}>", self.from.email.domain()));
        if alert.state != AlertState::Report {
            message = message.references(thread);
        }
        message
            .message_id(Some(own))
            .body(format!(
                "{}\n\n{}\n\n{facts}\n",
                alert.summary, alert.detail
            ))
            .map_err(wrong)
    }
}

impl Channel for Email {
    fn send(&self, alert: &Alert) -> Result<()> {
        let (message, mut pauses) = (self.message(alert)?, PAUSES.into_iter());
        loop {
            let Err(cause) = self.transport.send(&message) else {
                return Ok(());
            };
            match pauses.next() {
                _ if cause.is_permanent() => return Err(wrong(cause)),
                Some(pause) if cause.is_transient() => std::thread::sleep(pause),
                _ => {
                    return Err(Error::new(
                        Code::Connection,
                        format!("the mail server failed: {cause}"),
                    ));
                }
            }
        }
    }
}
