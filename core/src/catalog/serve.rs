//! Serves a site's folder on loopback, and nothing outside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tiny_http::{Header, Method, Request, Response};

use super::site::is_site;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::Stop;

const TYPES: [(&str, &str); 5] = [
    ("html", "text/html; charset=utf-8"),
    ("js", "text/javascript; charset=utf-8"),
    ("css", "text/css; charset=utf-8"),
    ("json", "application/json"),
    ("txt", "text/plain; charset=utf-8"),
];

pub(crate) struct Server {
    http: tiny_http::Server,
    root: PathBuf,
}

impl Server {
    /// With the port 0, the system chooses one.
    pub(crate) fn bind(folder: &Path, port: u16) -> Result<Self> {
        let Some(root) = fs::canonicalize(folder).ok().filter(|it| is_site(it)) else {
            let problem = Diagnostic::new(
                Code::Io,
                format!("there is no site in {}", folder.display()),
            );
            return Err(problem
                .with_hint("run `weirline docs generate` first")
                .into());
        };
        let http = tiny_http::Server::http(("127.0.0.1", port)).map_err(|cause| {
            Diagnostic::new(
                Code::Io,
                format!("cannot listen on the port {port}: {cause}"),
            )
            .with_hint("choose another with --port")
        })?;
        Ok(Self { http, root })
    }

    pub(crate) fn address(&self) -> String {
        format!("http://{}/", self.http.server_addr())
    }

    pub(crate) fn run(&self, stop: &Stop) -> Result<()> {
        while !stop.is_requested() {
            let request = self.http.recv_timeout(Duration::from_millis(50));
            if let Some(request) =
                request.map_err(|cause| Error::io("serve", &self.root, &cause))?
            {
                let found = self.find(&request);
                // A reader that stalls must hold up no other, and one that hangs up is no fault.
                std::thread::spawn(move || match found {
                    Some((file, kind)) => {
                        request.respond(Response::from_file(file).with_header(kind))
                    }
                    None => {
                        request.respond(Response::from_string("Not found").with_status_code(404))
                    }
                });
            }
        }
        Ok(())
    }

    fn find(&self, request: &Request) -> Option<(File, Header)> {
        // A page from elsewhere could otherwise read the site, by pointing its own name at loopback.
        let host = request
            .headers()
            .iter()
            .find(|it| it.field.equiv("host"))?
            .value
            .as_str();
        let is_local = ["127.0.0.1", "localhost"].contains(&host.split(':').next()?);
        let asked = percent_encoding::percent_decode_str(request.url().split('?').next()?)
            .decode_utf8()
            .ok()?;
        let asked = Some(asked.trim_start_matches('/'))
            .filter(|it| !it.is_empty())
            .unwrap_or("index.html");
        let path = fs::canonicalize(self.root.join(asked))
            .ok()
            .filter(|it| it.starts_with(&self.root) && it.is_file())?;
        let (_, kind) = TYPES
            .iter()
            .find(|it| path.extension().is_some_and(|own| own == it.0))?;
        let is_read = is_local && matches!(request.method(), Method::Get | Method::Head);
        Some((
            File::open(&path).ok().filter(|_| is_read)?,
            Header::from_bytes("content-type", *kind).ok()?,
        ))
    }
}
