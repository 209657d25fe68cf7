//! An HTTP server on loopback that answers as a test says.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    /// Such as `GET /page`.
    pub line: String,
    /// In lower case.
    pub headers: String,
    pub body: String,
}

/// A status and a body. With none, the server hangs up.
pub type Answer = Option<(u16, Value)>;

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` is also given the requests so far, and the server's address.
    pub fn start(answer: impl Fn(&Request, &[Request], &str) -> Answer + Send + 'static) -> Self {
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
                    let wait = if status == 429 {
                        "Retry-After: 1\r\n"
                    } else {
                        ""
                    };
                    let _ = write!(
                        stream,
                        "HTTP/1.1 {status} \r\n{wait}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
                    );
                }
            }
        });
        Self { port, requests }
    }

    pub fn requests(&self, start: &str) -> Vec<Request> {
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

pub fn count(earlier: &[Request], start: &str) -> usize {
    earlier
        .iter()
        .filter(|it| it.line.starts_with(start))
        .count()
}
