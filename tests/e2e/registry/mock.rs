//! A registry of one policy, with a token service, a separate store of blobs, or wrong answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use mendgate::engine::digest;
use serde_json::json;

/// A status with any headers, and a body.
type Response = (String, Vec<u8>);
type Requests = Arc<Mutex<Vec<String>>>;

pub struct Mock {
    pub host: String,
    pub reference: String,
    requests: Requests,
}

impl Mock {
    /// It asks for no login.
    pub fn open(policy: Vec<u8>) -> Self {
        Self::new(policy, Requests::default(), |_| None)
    }

    /// It sends `wrong` for each request with `path`.
    pub fn sending(policy: Vec<u8>, path: &'static str, wrong: Vec<u8>) -> Self {
        Self::new(policy, Requests::default(), move |request| request.contains(path).then(|| ok(&wrong)))
    }

    /// It works as the large public registries do, and is busy at first.
    pub fn with_tokens(policy: Vec<u8>) -> Self {
        let (requests, blob, is_busy) = (Requests::default(), policy.clone(), AtomicBool::new(true));
        let other = serve(requests.clone(), move |request| match request.contains("/token") {
            true => ok(br#"{"access_token": "granted"}"#),
            false => ok(&blob),
        });
        Self::new(policy, requests, move |request| {
            let head = if is_busy.swap(false, Ordering::Relaxed) {
                "503 Busy".to_owned()
            } else if !request.contains("Bearer granted") {
                format!(
                    "401 No\r\nWWW-Authenticate: Bearer realm=\"http://{other}/token\",scope=\"a:pull,push\""
                )
            } else if request.contains("/blobs/") {
                format!("307 Elsewhere\r\nLocation: http://{other}/store")
            } else {
                return None;
            };
            Some((head, Vec::new()))
        })
    }

    fn new(
        policy: Vec<u8>,
        requests: Requests,
        first: impl Fn(&str) -> Option<Response> + Send + 'static,
    ) -> Self {
        let layer = format!("sha256:{}", digest(&policy));
        let layers = json!([{"mediaType": "application/wasm", "digest": layer, "size": policy.len()}]);
        let manifest = json!({"schemaVersion": 2, "layers": layers}).to_string().into_bytes();
        let pin = digest(&manifest);
        let host = serve(requests.clone(), move |request| {
            first(request)
                .unwrap_or_else(|| ok(if request.contains("/blobs/") { &policy } else { &manifest }))
        });
        Self { reference: format!("oci://{host}/acme/policy@sha256:{pin}"), host, requests }
    }

    /// The whole text of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn ok(body: &[u8]) -> Response {
    ("200 OK".to_owned(), body.to_vec())
}

/// Serves until the tests end, and gives its address.
fn serve(requests: Requests, answer: impl Fn(&str) -> Response + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = read_request(&stream);
            let (head, body) = answer(&request);
            requests.lock().unwrap().push(request);
            let head =
                format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            // A client that has had enough hangs up.
            drop(stream.write_all(&[head.as_bytes(), &body].concat()));
        }
    });
    address
}

fn read_request(stream: &TcpStream) -> String {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request).is_ok_and(|read| read > 2) {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
    request
}
