//! A scripted model on loopback, which speaks OpenAI's or Anthropic's protocol as the request's path asks.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

/// Each reply is billed so many tokens.
pub const TOKENS: u64 = 120;

#[derive(Clone)]
pub enum Step {
    Say(String),
    Call(Vec<(&'static str, Value)>),
    /// A call in a reply that reached its length limit.
    CutOff(&'static str, Value),
    /// A status, more header lines, and a body.
    Raw(u16, String, String),
    /// Half a reply, and then the connection ends.
    HangUp,
    /// No reply, until the client leaves.
    Silence,
}

pub struct Heard {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub at: Instant,
}

pub struct Server {
    pub port: u16,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Server {
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        let mut steps = Vec::from_iter(steps).into_iter();
        Self::answering(move |_| {
            steps.next().unwrap_or(Step::Raw(400, String::new(), "the script has ended".into()))
        })
    }

    pub fn answering(mut step_for: impl FnMut(&Heard) -> Step + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let heard = server.heard.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read(&stream) else { continue };
                let is_anthropic = request.head.starts_with("post /v1/messages ");
                let step = step_for(&request);
                heard.lock().unwrap().push(request);
                let _ = answer(&mut stream, step, is_anthropic);
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn heard(&self) -> std::sync::MutexGuard<'_, Vec<Heard>> {
        self.heard.lock().unwrap()
    }

    /// The messages of the last request.
    pub fn transcript(&self) -> String {
        self.heard().last().unwrap().body["messages"].to_string()
    }
}

fn read(stream: &TcpStream) -> Option<Heard> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).ok()? > 2 {}
    let head = head.to_lowercase();
    let mut body =
        vec![0; head.lines().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Heard { head, body: serde_json::from_slice(&body).ok()?, at: Instant::now() })
}

fn answer(stream: &mut TcpStream, step: Step, is_anthropic: bool) -> std::io::Result<()> {
    let reply = |text: &str, calls: &[(&str, Value)], is_cut| {
        let body = if is_anthropic { anthropic(text, calls, is_cut) } else { openai(text, calls, is_cut) };
        (200, String::new(), body.to_string())
    };
    let (status, headers, body) = match step {
        Step::Say(text) => reply(&text, &[], false),
        Step::Call(calls) => reply("", &calls, false),
        Step::CutOff(name, arguments) => reply("", &[(name, arguments)], true),
        Step::Raw(status, headers, body) => (status, headers, body),
        Step::HangUp => return write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{{\"choi"),
        Step::Silence => return stream.read(&mut [0]).map(drop),
    };
    let usual = "content-type: application/json\r\nconnection: close";
    write!(
        stream,
        "HTTP/1.1 {status} Scripted\r\n{headers}{usual}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Arguments that are a string are sent as they are.
fn openai(text: &str, calls: &[(&str, Value)], is_cut: bool) -> Value {
    let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        json!({"id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": arguments}})
    });
    let message = json!({"role": "assistant", "content": text, "tool_calls": Vec::from_iter(calls)});
    json!({
        "choices": [{"index": 0, "message": message, "finish_reason": if is_cut { "length" } else { "stop" }}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": TOKENS},
    })
}

fn anthropic(text: &str, calls: &[(&str, Value)], is_cut: bool) -> Value {
    let calls = calls.iter().enumerate().map(|(index, (name, input))| {
        json!({"type": "tool_use", "id": format!("call_{index}"), "name": name, "input": input})
    });
    let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    json!({
        "type": "message", "role": "assistant", "content": Vec::from_iter(text.into_iter().chain(calls)),
        "stop_reason": if is_cut { "max_tokens" } else { "end_turn" },
        "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20},
    })
}
