//! A web server on loopback, which answers as a test tells it to.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone)]
pub enum Answer {
    Body(Vec<u8>),
    Status(u16),
    Redirect(String),
    /// Calls this, and holds the connection open without a word.
    Silence(Arc<dyn Fn() + Send + Sync>),
}

#[derive(Default)]
struct State {
    answers: HashMap<String, Vec<Answer>>,
    requests: Vec<String>,
    held: Vec<TcpStream>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming() {
                respond(stream.unwrap(), &shared);
            }
        });
        Self { url, state }
    }

    /// The answers are given in turn, and the last one from then on.
    pub fn answer(&self, path: &str, answers: impl Into<Vec<Answer>>) {
        let mut state = self.state.lock().unwrap();
        state.answers.insert(path.to_owned(), answers.into());
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn respond(mut stream: TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let head = head.join("\n");
    let path = head.split([' ', '?']).nth(1).unwrap_or_default();
    let mut state = state.lock().unwrap();
    let answer = match state.answers.get_mut(path) {
        Some(answers) if answers.len() > 1 => answers.remove(0),
        Some(answers) => answers[0].clone(),
        None => Answer::Status(404),
    };
    state.requests.push(head);
    let (status, header, body) = match answer {
        Answer::Body(body) => (200, String::new(), body),
        Answer::Status(status) => (status, String::new(), Vec::new()),
        Answer::Redirect(to) => (302, format!("Location: {to}\r\n"), Vec::new()),
        Answer::Silence(then) => {
            state.held.push(stream);
            return then();
        }
    };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} \r\n{header}Content-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
}
