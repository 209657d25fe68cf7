//! The protocols of Trino and BigQuery, against servers on loopback that misbehave on demand.

mod bigquery;
mod trino;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use weirline::{Error, Project, QueryOptions};

#[derive(Debug, Clone)]
struct Request {
    /// Such as `GET /page`.
    line: String,
    /// In lower case.
    headers: String,
    body: String,
}

/// A status and a body. With none, the server hangs up.
type Answer = Option<(u16, Value)>;

struct Server {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` is also given the requests so far, and the server's address.
    fn start(answer: impl Fn(&Request, &[Request], &str) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let heard = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (request, mut earlier) = (read(&stream), heard.lock().unwrap());
                let answered = answer(&request, &earlier, &format!("http://127.0.0.1:{port}"));
                earlier.push(request);
                if let Some((status, body)) = answered.map(|(status, it)| (status, it.to_string()))
                {
                    let length = body.len();
                    let _ = write!(
                        stream,
                        "HTTP/1.1 {status} \r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
                    );
                }
            }
        });
        Self { port, requests }
    }

    fn requests(&self, start: &str) -> Vec<Request> {
        let all = self.requests.lock().unwrap();
        all.iter()
            .filter(|it| it.line.starts_with(start))
            .cloned()
            .collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut head = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|it| !it.is_empty());
    let line = head.next().unwrap_or_default().replace(" HTTP/1.1", "");
    let headers = Vec::from_iter(head).join("\n").to_lowercase();
    let length = headers
        .lines()
        .find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)
        .unwrap();
    Request {
        line,
        headers,
        body,
    }
}

fn count(earlier: &[Request], start: &str) -> usize {
    earlier
        .iter()
        .filter(|it| it.line.starts_with(start))
        .count()
}

/// How many rows a query gives.
fn fetch(project: &Project, sql: &str) -> Result<usize, Error> {
    let batches = project.query(sql, QueryOptions::default())?;
    batches
        .map(|it| {
            it.map(|it| it.num_rows())
                .map_err(weirline::verbs::rows_error)
        })
        .sum()
}
